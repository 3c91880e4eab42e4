package nadir

import (
	"context"
	"fmt"
	"math"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/tune"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/validate"
)

// trainLinear chooses the penalty, unless it is given, and fits all the rows under it.
func (f *fitting) trainLinear(ctx context.Context) (s solution, err error) {
	if s.fitter, err = linear.NewFitter(ctx, f.rows.Data, f.linear); err != nil {
		return s, f.rows.Locate(f.rows.Table, err)
	}
	if f.options.choosesPenalty() {
		if partial, err := f.choosePenalty(ctx, s.fitter); err != nil {
			return s, f.adopt(partial, err)
		}
	}
	penalty := f.model.training.penalty()
	if err := f.start.Apply(s.fitter, penalty); err != nil {
		return s, err
	}
	s.result, err = s.fitter.FitPenalty(ctx, penalty)
	return s, f.adopt(s.result, err)
}

// choosePenalty records a search in the model. If that fails, it may return a [tune.Choice.Partial].
func (f *fitting) choosePenalty(ctx context.Context, whole *linear.Fitter) (partial linear.Result, err error) {
	rows, err := f.rows.InPieces(ctx, f.splitting.Scheme)
	if err != nil {
		return partial, err
	}
	splitter, err := f.splitter(ctx, rows)
	if err != nil {
		return partial, err
	}
	o, m := f.options, f.model
	search := tune.Options{
		Linear: f.linear, Folds: o.Folds, Mix: o.Mix, Nested: f.nested, Journal: f.journal,
		Length: o.PathLength, Ratio: o.PathRatio, OneStandardError: o.OneStandardError,
		Progress: func(c validate.Curve) {
			o.report(Event{Stage: ChoosingPenalty, Done: len(c.Points), Penalty: c.Points[c.Best].Penalty})
		},
	}
	if f.wantsHeld() {
		search.Learn, search.LearnRows = f.learnFromCollected, f.heldRows()
	}
	choice, err := tune.Search(ctx, splitter, whole, search)
	m.training.L1, m.training.L2, f.findings = choice.Penalty.L1, choice.Penalty.L2, choice.Findings
	m.remarkOnOutliers(choice.Outliers, Lines)
	if err != nil {
		return choice.Partial, err
	}
	m.training.Validation = &Validation{
		Scheme: splitter.Scheme, Folds: choice.Folds, Metric: choice.Metric, Mix: o.Mix, OneStandardError: o.OneStandardError,
		Curve: choice.Curve, Baseline: choice.Baseline, Scores: choice.Scores, NoSkill: choice.NoSkill,
	}
	if choice.Scores == nil {
		m.remark(PartlyScored, nil,
			"The held-out score is only of the rows that chose the penalty, since a fold could not be fitted again to score the rest.")
	}
	if reason := choice.Curve.CutShort; reason != "" {
		m.remark(SearchCutShort, nil, "A smaller penalty might do better, but the search ended early: %s.", reason)
	}
	return partial, nil
}

// trainEarly fits to most of the rows, for as long as the rest are predicted better.
func (f *fitting) trainEarly(ctx context.Context) (linear.Result, error) {
	pieces, err := f.rows.InPieces(ctx, f.splitting.Scheme)
	if err != nil {
		return linear.Result{}, err
	}
	rows, err := f.divide(ctx, pieces, f.options.EarlyStopping)
	if err != nil {
		return linear.Result{}, fmt.Errorf("early stopping: %w", err)
	}
	function, err := f.linearFunction(ctx, rows.Train)
	if err != nil {
		return linear.Result{}, fmt.Errorf("early stopping: %w", err)
	}
	f.stoppedEarly(rows.Held, nil)
	return function.FitEarly(ctx, func(x []float64) (float64, error) {
		return rows.Held.Loss(ctx, function.Model(x), rows.Metric)
	}, f.options.Patience)
}

// adopt completes the model with the outcome of a linear fit, if that got as far as coefficients.
func (f *fitting) adopt(result linear.Result, err error) error {
	if result.Model == nil {
		return f.rows.Locate(f.rows.Table, err)
	}
	m, training := f.model, &f.model.training
	m.predictor, m.deviation = result.Model, result.Deviation
	if training.L1 > 0 {
		m.forgetUnused()
	}
	f.record(result)
	if result.Status == linear.Separated {
		training.Reason = fmt.Sprintf("%s can predict some rows perfectly, so without a penalty the coefficients grow without end; "+
			"use a penalty, or drop the columns", lists.Brief(f.rows.Describe(result.Separating...)))
		return fmt.Errorf("%w (%s): %s", optimize.ErrNotConverged, result.Status, training.Reason)
	}
	return err
}

// record gives an account of how a fit ended.
func (f *fitting) record(result linear.Result) {
	training := &f.model.training
	training.Status, training.Reason, training.Solver, training.Delta = result.Status, result.Reason, result.Solver, result.Delta
	if !f.rows.Kind().HasDelta { // a quantile's was only a means to its terms
		training.Delta = 0
	}
	training.Objective, training.Iterations = result.Objective, result.Iterations
	training.Passes = toTenths(result.Passes + f.journal.EarlierPasses())
	training.Aliased = f.rows.Describe(result.Aliased...)
	if !math.IsInf(result.Gap, 1) {
		training.Gap = &result.Gap
	}
}

func toTenths(passes float64) float64 { return math.Round(10*passes) / 10 }

// forgetUnused zeroes what is known of the features that have no coefficient, which would be most of a sparse model's file.
func (m *Model) forgetUnused() {
	used := m.Used()
	for _, list := range []*[]float64{&m.deviation, &m.linear().Center, &m.linear().Fill} {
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
