package nadir

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/nadir/nadir/internal/checkpoint"
)

// Checkpointing lets a long fit go on after its process was killed.
type Checkpointing struct {
	// Checkpoint, if set, is where [Fit] keeps its progress, and where it looks for
	// some to resume. It refuses that of other data or other options. It leaves the
	// last checkpoint, for the caller to remove once the model is safe.
	Checkpoint CheckpointStore
	// CheckpointEvery is the time between saves. By default it is ten
	// seconds, or more if saving would take over a fiftieth of the time.
	CheckpointEvery time.Duration
	// Notify, if set, is told when a fit resumes, and when a save fails, which does not end the fit.
	Notify func(note string)
}

// A CheckpointStore holds one checkpoint. [CheckpointFile] is the usual one.
type CheckpointStore interface {
	// Load returns what was last saved, or nothing. A fit calls it once, before it starts.
	Load() ([]byte, error)
	// Save replaces it whole, or not at all. A fit calls it by the clock, one call at a time.
	Save(checkpoint []byte) error
}

// ErrOtherFit is wrapped by the error for a checkpoint of other data or other options.
var ErrOtherFit = checkpoint.ErrOtherFit

// A CheckpointFile is the path of a checkpoint, and a [CheckpointStore]. Its method Remove deletes the checkpoint, if
// there is one. It never replaces or removes a file that holds something else, and its method Check says if it does.
type CheckpointFile = checkpoint.File

// loadJournal reads any checkpoint. It comes before the rows are encoded, since an old one decides the terms.
func (o Options) loadJournal() (*checkpoint.Journal, error) {
	return checkpoint.Load(o.Ranks, checkpoint.Options{Store: o.Checkpoint, Every: o.CheckpointEvery, Notify: o.Notify})
}

// resume takes up the journal's progress, and has the solvers record theirs.
func (f *fitting) resume(ctx context.Context, journal *checkpoint.Journal) error {
	o := f.options
	if o.Terms = f.terms; f.terms != Lines {
		o.Init = nil // which changes nothing
	}
	if o.Neural() { // its weight decay counts, whether it was given or is the default
		o.L1, o.L2 = nil, new(f.model.training.L2)
	}
	f.journal, f.linear.Settings.Journal = journal, journal.Final()
	return journal.Open(ctx, f.rows, o.Scheme, o.identity)
}

// identity lists the options that a fit must keep if it is to resume. The others say when to
// end, what to report, or who does the work. Checkpoints hold these keys, so none may change.
func (o Options) identity() map[string]any {
	t, start := o.Tuning, ""
	if o.Init != nil {
		sum := sha256.New()
		_ = o.Init.Write(sum) // a model's numbers are finite, and a hash takes any bytes
		start = fmt.Sprintf("the model %.6x", sum.Sum(nil))
	}
	return map[string]any{
		"Target": o.Target, "Offset": o.Offset, "Weights": o.Weights, "Counts": o.Counts,
		"Features": o.Features, "Drop": o.Drop, "Categorical": o.Categorical, "Text": o.Text, "Add": o.Add,
		"Model": o.Model, "NoIntercept": o.NoIntercept, "Delta": o.Delta, "ClassWeights": o.ClassWeights, "Balanced": o.Balanced,
		"Exposure": o.Exposure, "Power": o.Power, "Quantile": o.Quantile, "Cluster": o.Cluster, "Reference": o.Reference,
		"Positive": o.Positive, "Threshold": o.Threshold, "ChooseThreshold": o.ChooseThreshold,
		"Terms": o.Terms, "Monotone": o.Monotone,
		"Hidden": o.Hidden, "Activation": o.Activation, "AllRows": o.AllRows,
		"Sparsity": o.Sparsity, "SparsityWeight": o.SparsityWeight, "SparsityRate": o.SparsityRate,
		"L1": o.L1, "L2": o.L2, "Mix": o.Mix, "Factors": o.Factors, "Bounds": o.Bounds, "Standardize": o.Standardize,
		"Scheme": o.Scheme, "Folds": o.Folds, "Metric": o.Metric,
		"PathLength": o.PathLength, "PathRatio": o.PathRatio, "OneStandardError": o.OneStandardError,
		"Solver": o.Solver, "Tol": o.Tol, "Plain": o.Plain, "MinChange": o.MinChange, "MinGradient": o.MinGradient,
		"EarlyStopping": o.EarlyStopping, "Patience": o.Patience, "Seed": o.Seed, "Init": start,
		"Step": t.Step, "BatchSize": t.BatchSize, "Epochs": t.Epochs, "Schedule": t.Schedule, "Average": t.Average,
		"Share": t.Share, "CGSteps": t.CGSteps, "VarianceStop": t.VarianceStop,
		"Forcing": t.Forcing, "Nonconvex": t.Nonconvex, "Momentum": t.Momentum, "Memory": t.Memory,
	}
}
