// Package nadir fits machine-learning models to their optimum, and says how close it got.
//
// [Fit] takes a table to a self-contained [Model], choosing the kind of model,
// its terms and its penalty unless told. [FitRows] and [FitMatrix] do the same for slices
// and gonum matrices. [Load] reads a model that [Model.Save] or the command wrote.
//
// To read a file into a table, see package table/read. To minimise a function
// of your own, see package optimize.
package nadir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/nadir/nadir/internal/checkpoint"
	"github.com/nadir/nadir/internal/dataset"
	"github.com/nadir/nadir/internal/holdout"
	"github.com/nadir/nadir/internal/tune"
	"github.com/nadir/nadir/internal/warmstart"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

// Fit fits a model to the rows of t. The error is nil only if the fit
// converged, or [optimize.Stopped] as it was told to. If it wraps
// [optimize.ErrNotConverged] or the context's error, there may be a model too:
// the best so far, with its status in [Model.Training].
func Fit(ctx context.Context, t *table.Table, o Options) (*Model, error) {
	return jointly(ctx, t, o, func(ctx context.Context) (*Model, error) {
		journal, err := o.loadJournal()
		if err != nil {
			return nil, err
		}
		f, err := prepareFit(ctx, t, o, journal)
		if err != nil {
			return nil, err
		}
		f.screen(ctx)
		if err := f.resume(ctx, journal); err != nil {
			return nil, err
		}
		s, err := f.train(ctx)
		if f.model.predictor == nil {
			return nil, err
		}
		return f.review(ctx, s, err)
	})
}

// A fitting is one model in the making. [Fit] takes it through every stage: prepare, screen, resume, train
// and review. Each split of [CrossValidate] has one of its own, which is only prepared and trained.
type fitting struct {
	options   Options
	rows      *dataset.Set
	terms     TermSet // never the default
	splitting holdout.Options
	clusters  []int // each row's, if there are any
	linear    linear.Options
	nested    bool                 // it is one split's, so nothing need score its choices
	start     *warmstart.Start     // nil without [Options.Init]
	journal   *checkpoint.Journal  // nil without [Options.Checkpoint]
	findings  *checkpoint.Findings // nil until held-out rows have taught it something
	model     *Model               // the account so far
}

// prepare checks the options, and makes a table ready to fit.
func prepare(ctx context.Context, t *table.Table, o Options) (*fitting, error) {
	if t == nil {
		return nil, errNoTable
	}
	if err := o.Validate(); err != nil {
		return nil, err
	}
	o.Scheme = o.scheme()
	rows, err := dataset.Prepare(t.WithContext(ctx), o.forDataset())
	if err != nil {
		return nil, err
	}
	f, err := newFitting(ctx, rows, o)
	if err == nil && o.choosesPenalty() && len(f.linear.Factors) > 0 && slices.Max(f.linear.Factors) == 0 {
		return nil, option.Errorf("every penalty factor is 0, so there is no penalty to choose; use %s", option.NoPenalty)
	}
	return f, err
}

// prepareFit is [prepare] for [Fit], which by default keeps to lines if its checkpoint or its splits call for them.
func prepareFit(ctx context.Context, t *table.Table, o Options, journal *checkpoint.Journal) (*fitting, error) {
	const mostSplits = 20 // each goes through the whole search, and stays in memory
	many := o.Scheme.Kind == validate.Exhaustive || cmp.Or(o.Scheme.Count, o.Folds) > mostSplits
	if !o.mayFindTerms() || o.asksForTerms() || !many && !journal.BeforeTerms() {
		return prepare(ctx, t, o)
	}
	lines := o
	lines.Terms = cmp.Or(o.Terms, Lines)
	f, err := prepare(ctx, t, lines)
	if err != nil {
		return nil, err
	}
	switch usual, _ := o.termsFor(f.rows); { // only Monotone can fail
	case usual == Lines:
	case many:
		f.model.remark(LinesAlone, nil,
			"The model has lines alone, since so many splits would make a search for terms slow; %s auto searches all the same.", option.Terms)
	default:
		journal.Notify("the checkpoint is from before Nadir found terms, so this is a fit of lines")
	}
	return f, nil
}

// withoutSearch returns options that give the features of a model that has no terms. Those that it was fitted with may not,
// if its fit kept to lines for a reason of its own.
func (m *Model) withoutSearch(o Options) Options {
	o.Terms, o.Text = Lines, slices.Concat(o.Text, m.schema.Texts())
	return o
}

var errNoTable = errors.New("there is no table")

// newFitting applies the options that concern the features and classes of some rows.
func newFitting(ctx context.Context, rows *dataset.Set, o Options) (_ *fitting, err error) {
	if err := o.applyTo(rows); err != nil {
		return nil, err
	}
	named, penalty := rows.Table.Matrix() == nil, o.penalty(rows)
	f := &fitting{options: o, rows: rows, model: &Model{schema: *rows.Schema, workspaces: new(sync.Pool), training: Training{
		L1: penalty.L1, L2: penalty.L2, Standardized: *cmp.Or(o.Standardize, &named), NoIntercept: o.NoIntercept,
		Factors: maps.Clone(o.Factors), Bounds: maps.Clone(o.Bounds),
		Rows: rows.Share.Total, Skipped: Skipped(rows.Skipped), Columns: rows.Decisions, Cluster: o.Cluster,
	}}}
	if rows.NoFeatures {
		f.model.remark(InterceptOnly, nil, "The model is the intercept alone, because no column is left to learn from.")
	}
	if f.terms, err = o.termsFor(rows); err != nil {
		return nil, err
	}
	if f.terms != Lines && !o.asksForTerms() && !tune.RoomForTerms(rows) {
		f.terms = Lines
		f.model.remark(LinesAlone, nil, "The model has lines alone, since the limit on memory leaves no room to search for terms.")
	}
	f.splitting = holdout.Options{Scheme: o.Scheme, Seed: o.Seed, Metric: o.Metric}
	if o.Scheme.Kind == validate.TimeOrdered {
		if f.splitting.Scheme.Column, err = rows.Table.TimeColumn(o.Scheme.Column, rows.Columns.Target); err != nil {
			return nil, err
		}
	}
	if o.Cluster != "" {
		if f.clusters, err = rows.Groups(o.Cluster); err != nil {
			return nil, option.Errorf("%s: %w", option.Cluster, err)
		}
	}
	f.linear = linear.Options{
		Family: rows.Family, NoIntercept: o.NoIntercept, Delta: o.Delta, Impute: named,
		Solver: o.Solver, Tuning: o.Tuning, Seed: o.Seed, Settings: o.observedSettings(),
	}
	if f.model.training.Standardized {
		f.linear.Standardize = rows.Encoding.Numeric()
	}
	if err := errors.Join(rows.WeighClasses(o.ClassWeights, o.Balanced), f.constrain()); err != nil {
		return nil, err
	}
	f.model.training.ClassWeights = rows.ClassWeights
	if o.Delta != 0 && !rows.Kind().HasDelta {
		return nil, option.Errorf("%s is for %s huber, and this model is %s", option.Delta, option.Model, rows.Family.Base())
	}
	// One estimate serves every fold and every term, whose deviances could not be compared otherwise.
	estimated, err := linear.Estimate(ctx, rows.Data, f.linear)
	if err != nil {
		return nil, rows.Locate(rows.Table, err)
	}
	f.setFamily(estimated)
	if o.Init != nil {
		if f.start, err = warmstart.New(o.Init.predictor, &o.Init.schema, rows.Schema, o.Neural()); err != nil {
			return nil, err
		}
		f.model.remarkOnStart(f.start, f.terms)
	}
	return f, nil
}

func (f *fitting) setFamily(to linear.Family) {
	f.rows.Family, f.model.schema.Family, f.linear.Family = to, to, to
}

// constrain passes on the penalty factors and the bounds, feature by feature.
func (f *fitting) constrain() (err error) {
	if f.linear.Factors, err = dataset.ByFeature(f.rows.Encoding, f.options.Factors, 1); err != nil {
		return fmt.Errorf("penalty factors: %w", err)
	}
	bounds, err := dataset.ByFeature(f.rows.Encoding, f.options.Bounds, Interval{math.Inf(-1), math.Inf(1)})
	if err != nil {
		return fmt.Errorf("bounds: %w", err)
	}
	for _, b := range bounds {
		f.linear.Lower, f.linear.Upper = append(f.linear.Lower, b.Lower), append(f.linear.Upper, b.Upper)
	}
	return nil
}

// A solution is what training leaves for the review.
type solution struct {
	fitter *linear.Fitter // of a linear fit to all the rows
	result linear.Result
	held   *dataset.Set // the rows that stopped a network, unless it may have seen them
}

// train makes every choice that depends on the rows, and gives the model its predictor if it gets that far.
func (f *fitting) train(ctx context.Context) (s solution, err error) {
	defer f.journal.Close()
	switch {
	case f.options.Neural():
		s, err = f.trainNetwork(ctx)
	case f.terms != Lines:
		err = f.trainTerms(ctx)
	case f.options.EarlyStopping != 0:
		err = f.adopt(f.trainEarly(ctx))
	default:
		s, err = f.trainLinear(ctx)
	}
	if err != nil {
		return s, err
	}
	return s, f.decide(ctx, s)
}

// review adds what a model does not need to predict: its standard errors, its path, or the scores of the rows that stopped it.
func (f *fitting) review(ctx context.Context, s solution, err error) (*Model, error) {
	m, status := f.model, s.result.Status
	if s.held != nil {
		f.scoreHeld(ctx, s.held)
	}
	if status != optimize.Converged && status != optimize.Stopped {
		return m, err
	}
	if err == nil && status == optimize.Converged {
		m.training.Inference, err = f.infer(ctx, s.result)
	}
	if err == nil && f.options.KeepPath && m.training.Validation != nil {
		m.path, err = f.tracePath(ctx, s.fitter)
	}
	switch {
	case err == nil:
	case ctx.Err() == nil:
		return nil, err
	default:
		m.training.Status, m.training.Reason = optimize.Interrupted, "interrupted after the fit, before its standard errors or path"
	}
	return m, err
}

// splitter prepares to hold out some of the rows, which may be in pieces.
func (f *fitting) splitter(ctx context.Context, rows *dataset.Set) (*holdout.Splitter, error) {
	s, err := holdout.New(ctx, rows, f.splitting)
	if err != nil {
		return nil, err
	}
	f.model.remarkOnCopies(s)
	if s.Revised {
		f.journal.DropOldSplits()
	}
	return s, nil
}

// usualSplitter keeps to any groups or time order, and otherwise splits as if no scheme had been given.
func (f *fitting) usualSplitter(ctx context.Context, rows *dataset.Set) (*holdout.Splitter, error) {
	rows, err := rows.InPieces(ctx, f.splitting.Scheme)
	if err != nil {
		return nil, err
	}
	splitting := f.splitting
	if splitting.Scheme.Count = 0; splitting.Scheme.Deals() {
		splitting.Scheme = validate.Scheme{}
	}
	return holdout.New(ctx, rows, splitting)
}

// holdOut returns a split that holds out about a share of the rows.
func (f *fitting) holdOut(s *holdout.Splitter, share float64) (validate.Split, error) {
	if s.Scheme.Kind == validate.TimeOrdered {
		f.model.remarkOnTimeOrder(s.Scheme.Column)
	}
	return s.Share(share)
}

// stoppedEarly records how many rows were held out to stop the training, and reports whether the model cannot have seen them.
func (f *fitting) stoppedEarly(held *dataset.Set, draw *Draw) (unseen bool) {
	training := &f.model.training
	training.EarlyStop = &EarlyStop{Rows: held.Share.Total, Draw: draw}
	if held.Pieces == 0 { // or else other pieces of those rows were used
		training.Rows -= held.Share.Total
	}
	if f.start == nil || draw != nil {
		return true
	}
	f.model.remark(SeenRows, nil,
		"The saved model may have seen the rows that are held out, so they give no score, and may have stopped the training too soon.")
	return false
}
