// Package nadir fits machine-learning models to their optimum, and says how close it got.
//
// [Fit] takes a table to a self-contained [Model], choosing the kind of model
// and its penalty unless told. [FitRows] and [FitMatrix] do the same for slices
// and gonum matrices. [Load] reads a model that [Model.Save] or the command wrote.
//
// To read a file into a table, see package table/read. To minimise a function
// of your own, see package optimize.
package nadir

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table"
)

// Options say what to fit. Columns are given by name, or by number from 1.
// Only Target is required, and only for a table of named columns.
type Options struct {
	Target  string
	Weights string // a column of row weights, counted as repeats
	Offset  string // a column added to the score as it is

	Features    []string // use only these columns
	Drop        []string // leave these out
	Categorical []string // take these for categories, however they look

	// Model is chosen from the target if it is empty. It may also be one of package neural's autoencoders.
	Model       linear.Family
	NoIntercept bool
	Architecture

	Delta float64 // where Huber's loss turns straight; by default set from the residuals

	// ClassWeights multiply the weights of each class's rows, by its label.
	// Balanced first gives every class the same total weight.
	ClassWeights map[string]float64
	Balanced     bool

	// L1 and L2 fix the penalties, as in new(0.01), and if one is given the other
	// is zero. If both are nil, cross-validation chooses.
	L1, L2 *float64
	// Mix is L1's share of the penalty that is chosen: 0 for ridge, 1 for the
	// lasso, and between them the elastic net.
	Mix float64
	// Factors multiply features' penalties, and 0 leaves one free. Bounds limit
	// their coefficients. A key names a feature, a column for all its features,
	// or is [EveryFeature]; the narrowest applies.
	Factors map[string]float64
	Bounds  map[string]Interval
	// Standardize penalises a numeric coefficient times its column's standard
	// deviation. If nil, it is on for named columns and off for a matrix.
	Standardize *bool

	Validating
	PathLength int     // with PathRatio, replaces the search for the penalty by a fixed grid
	PathRatio  float64 // the grid's smallest penalty over its largest
	// OneStandardError chooses the largest penalty that scores within a standard error of the best.
	OneStandardError bool
	// KeepPath also fits all the rows under every penalty tried, for [Model.Path].
	KeepPath bool

	Solving
	Seed uint64

	// Init, if set, is where the fit starts: a model of the same kind and classes. Features
	// are matched by name, and new ones start at zero. No fold or split starts from it.
	Init *Model
	Checkpointing

	// Ranks, if set, are processes that fit one model together. Each passes the same options
	// and its own share of the rows, as from read.Share, and all get the same model or
	// the same error. Only rank 0's Checkpoint is used.
	Ranks *cluster.Group

	// Progress, if set, is told in a few words what the fit is doing.
	Progress func(doing string)
}

// Fit fits a model to the rows of t. The error is nil only if the fit
// converged, or [optimize.Stopped] as it was told to. If it wraps
// [optimize.ErrNotConverged] or the context's error, there may be a model too:
// the best so far, with its status in [Model.Training].
func Fit(ctx context.Context, t *table.Table, o Options) (*Model, error) {
	return jointly(ctx, o.Ranks, func(ctx context.Context) (*Model, error) { return fitTable(ctx, t, o) })
}

func fitTable(ctx context.Context, t *table.Table, o Options) (*Model, error) {
	task, err := newTask(t.WithContext(ctx), o)
	if err != nil {
		return nil, err
	}
	task.model.training.Remarks = append(task.remarks(), task.model.training.Remarks...)
	if task.journal, err = task.openJournal(ctx); err != nil {
		return nil, err
	}
	if task.journal != nil {
		task.linear.Settings.Journal = task.journal
	}
	defer task.journal.close()
	if o.Neural() {
		return task.fitNetwork(ctx)
	}
	if o.EarlyStopping != 0 {
		return task.finish(task.fitEarly(ctx))
	}
	fitter, err := linear.NewFitter(ctx, task.data, task.linear)
	if err != nil {
		return nil, task.model.locate(task.table, err)
	}
	training := &task.model.training
	if o.L1 == nil && o.L2 == nil {
		if partial, err := task.inPieces().choosePenalty(ctx, fitter); err != nil {
			return task.finish(partial, err)
		}
	}
	if err := task.warmStart(fitter); err != nil {
		return nil, err
	}
	result, err := fitter.FitPenalty(ctx, training.penalty())
	task.journal.close()
	if err == nil && result.Status == optimize.Converged {
		training.Inference, err = task.infer(ctx, result)
	}
	if err == nil && o.KeepPath && training.Validation != nil {
		task.model.path, err = task.tracePath(ctx, fitter)
	}
	if finished := result.Status == optimize.Converged || result.Status == optimize.Stopped; finished && err != nil {
		if ctx.Err() == nil {
			return nil, err
		}
		result.Status, result.Reason = optimize.Interrupted, "interrupted after the fit, before its standard errors or path"
	}
	return task.finish(result, err)
}

// finish completes the model with the outcome of a fit.
func (t *task) finish(result linear.Result, err error) (*Model, error) {
	if result.Model == nil {
		return nil, t.model.locate(t.table, err)
	}
	m, training := t.model, &t.model.training
	m.predictor, m.linear, m.deviation = result.Model, result.Model, result.Deviation
	if training.Delta = result.Delta; training.L1 > 0 {
		m.forgetUnused()
	}
	training.Status, training.Reason, training.Solver = result.Status, result.Reason, result.Solver
	training.Objective, training.Iterations = result.Objective, result.Iterations
	if t.journal != nil {
		result.Passes += t.journal.passes
	}
	training.Passes = math.Round(10*result.Passes) / 10
	if !math.IsInf(result.Gap, 1) {
		training.Gap = &result.Gap
	}
	training.Aliased = m.name(result.Aliased)
	if result.Status == linear.Separated {
		training.Reason = fmt.Sprintf("%s can predict some rows perfectly, so without a penalty the coefficients grow without end; "+
			"use a penalty, or drop the columns", listSome(m.name(result.Separating)))
		err = fmt.Errorf("%w (%s): %s", optimize.ErrNotConverged, result.Status, training.Reason)
	}
	return m, err
}

// forgetUnused zeroes what is known of the features that have no coefficient, which would be most of a sparse model's file.
func (m *Model) forgetUnused() {
	used := m.Used()
	for _, list := range []*[]float64{&m.deviation, &m.linear.Center, &m.linear.Fill} {
		if *list == nil {
			continue
		}
		kept := make([]float64, len(*list))
		for _, j := range used {
			kept[j] = (*list)[j]
		}
		*list = kept
	}
}

// name returns the names of some features.
func (m *Model) name(features []int) []string {
	if len(features) == 0 {
		return nil
	}
	all, names := m.Features(), make([]string, len(features))
	for i, j := range features {
		if names[i] = all[j]; m.encoding.Numbered != nil {
			names[i] = "feature " + all[j]
		}
	}
	return names
}

// listSome keeps a list short enough for a message.
func listSome(items []string) string {
	const most = 6
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

// locate restates an error about a row or cell of t's features in the table's own terms.
func (m *Model) locate(t *table.Table, err error) error {
	if cell, ok := errors.AsType[*linear.CellError](err); ok {
		return fmt.Errorf("%s, column %s: %s", t.Where(cell.Row), m.Features()[cell.Col], cell.Cause())
	}
	if row, ok := errors.AsType[*linear.RowError](err); ok {
		if column := map[string]string{"target": m.target, "weight": m.weights, "offset": m.offset}[row.Of]; column != "" {
			return fmt.Errorf("%s, column %s: %s", t.Where(row.Row), column, row.Cause)
		}
		return fmt.Errorf("%s: %s", t.Where(row.Row), row.Cause)
	}
	return err
}
