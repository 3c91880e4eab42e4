package nadir

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/nadir/nadir/internal/dataset"
	"github.com/nadir/nadir/internal/tune"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

// A CrossValidation is how well [Fit] does on rows that it has not seen.
type CrossValidation struct {
	Family  linear.Family
	Target  string
	Classes []string
	Rows    int // that were split
	Skipped Skipped

	Remarks []Remark // on copies of rows, and columns that give away the target

	Scheme  validate.Scheme // as given, with its column of times found
	Splits  int
	Metrics []validate.Metric // the keys of Scores, in the order to read them
	Scores  validate.Estimates

	// L1 and L2 are the least and the greatest of the splits' penalties.
	L1, L2 [2]float64
	// Chosen says that each split chose its penalty.
	Chosen bool
	// Terms are those that each split searched for, or [Lines].
	Terms TermSet
	// Lacking counts the splits whose training rows lacked a class.
	Lacking int
	// Unfitted counts the splits that predicted their classes' shares, because
	// they had one class, or no way to hold rows out and keep two.
	Unfitted int
}

// CrossValidate estimates how well [Fit] with these options does on new rows.
// It splits t by the options' Scheme and fits each training set as Fit would, so the
// encoding, scales, terms and penalty owe nothing to the rows that score them. Only the
// kind of model, its classes and which columns are categories are the whole table's.
//
// If the scheme is grouped or in time order, so is the choice of the terms and the penalty.
// A class that n training rows lack gets the probability 1/(n + classes).
func CrossValidate(ctx context.Context, t *table.Table, o Options) (*CrossValidation, error) {
	return jointly(ctx, t, o, func(ctx context.Context) (*CrossValidation, error) {
		whole, outer, err := prepareSplits(ctx, t, o)
		if err != nil {
			return nil, err
		}
		if err := whole.settleParameter(ctx); err != nil { // by which every split's deviance is measured
			return nil, err
		}
		outer.Progress = func(done, splits int) { o.report(Event{Stage: CrossValidating, Done: done, Total: splits}) }
		rows := whole.rows
		c := &CrossValidation{
			Family: rows.Family.Base(), Target: rows.Columns.Target, Classes: rows.Classes, Scheme: outer.Splitter.Scheme,
			Rows: outer.Rows, Skipped: Skipped{NoTarget: rows.Skipped.NoTarget, ZeroWeight: rows.Skipped.ZeroWeight},
			Terms: whole.terms, Metrics: outer.Metrics, Remarks: append(whole.leaks(ctx), whole.model.remarks...),
		}
		var tally tune.Tally
		if o.L2 != nil && o.given().L1 == 0 && o.Mix == 0 && o.EarlyStopping == 0 && !o.Neural() {
			c.Scores, tally, err = outer.ScoreRidge(ctx, whole.linear, *o.L2)
		} else {
			c.Scores, tally, err = outer.Score(ctx)
		}
		if err != nil {
			return nil, err
		}
		c.Splits, c.Lacking, c.Unfitted, c.L1, c.L2 = tally.Splits, tally.Lacking, tally.Unfitted, tally.L1, tally.L2
		c.Chosen = o.choosesPenalty() && c.Unfitted < c.Splits
		return c, nil
	})
}

// prepareSplits returns a fitting of the whole table, which is never trained, and what trains one on each split.
func prepareSplits(ctx context.Context, t *table.Table, o Options) (*fitting, *tune.Outer, error) {
	o.Init = nil // a saved model may have seen the rows that a split holds out
	whole, err := prepare(ctx, t, o)
	if err != nil {
		return nil, nil, err
	}
	if _, err := whole.rows.Kinds(o.Monotone); err != nil { // a split passes over a column that it lacks
		return nil, nil, err
	}
	outer, err := tune.NewOuter(ctx, whole.rows, whole.splitting, whole.trainSplit)
	if err != nil {
		return nil, nil, err
	}
	whole.model.remarkOnCopies(outer.Splitter)
	return whole, outer, nil
}

// trainSplit is a [tune.Trainer]. It leaves out what the options say of the columns, classes and levels that the rows lack.
func (f *fitting) trainSplit(ctx context.Context, t *table.Table, pieces dataset.Pieces, inner validate.Scheme) (tune.Trained, error) {
	o := f.options
	o.Model, o.Scheme, o.Observe, o.Progress, o.Trace = f.rows.Family.Base(), inner, nil, nil, nil
	o.Reference = nil // which changes no prediction, and which a split may lack
	if f.choosesLink() {
		o.Model = Amounts
	}
	if f.rows.Encoding.Numbered == nil {
		// A category stays one even if a split learns only the levels that look like numbers.
		features, categories := f.rows.Inputs()
		o.Categorical, o.Text = categories, f.rows.Filled(t, slices.Concat(o.Text, f.rows.Texts()))
		if len(o.Features) > 0 {
			o.Features = features
		}
	}
	o.Categorical = f.rows.Filled(t, o.Categorical)
	if features := f.rows.Filled(t, o.Features); len(features) > 0 { // none would mean all
		o.Features = features
	}
	choices := o.forDataset()
	choices.Pieces = pieces
	rows, err := dataset.Prepare(t, choices)
	if err != nil {
		return tune.Trained{}, err
	}
	o.Factors, o.Bounds = keep(o.Factors, rows.HasFeature), keep(o.Bounds, rows.HasFeature)
	o.Monotone = keep(o.Monotone, func(name string) bool {
		column, err := t.Find(name)
		return err != nil || rows.HasFeature(column.Name())
	})
	o.ClassWeights = keep(o.ClassWeights, func(label string) bool { return rows.Class(label) >= 0 })
	split, err := newFitting(ctx, rows, o)
	if err != nil {
		return tune.Trained{}, err
	}
	split.nested = true
	_, err = split.train(ctx)
	return tune.Trained{Schema: &split.model.schema, Predictor: split.model.predictor, Penalty: split.model.training.penalty()}, err
}

// keep returns a copy with the entries whose keys are wanted.
func keep[T any](all map[string]T, wanted func(key string) bool) map[string]T {
	kept := maps.Clone(all)
	maps.DeleteFunc(kept, func(key string, _ T) bool { return !wanted(key) })
	return kept
}

// HeldOut is predictions of rows, each by a fit that did not see that row.
type HeldOut struct {
	validate.Predictions
	Metrics []validate.Metric // that they can be scored by, in the order to read them

	// EarlyStop says that the predictions are the model's own, of the rows that
	// chose its weights. The rest is then zero.
	EarlyStop bool

	Scheme validate.Scheme
	Splits int // that the scheme made
	Fitted int // how many of those gave the predictions
	Failed int // how many were left out, because their fit did not converge
}

// HeldOut predicts rows of t by fitting again without them, under the model's own
// penalty. For a model with terms, each of five splits repeats the search for them.
// The table and options must be those that the model was fitted with.
//
// It splits the rows as the options' Scheme does, into ten splits at most and with
// no row held out twice, and stops once it has predicted 20,000 rows.
//
// A network is dear to fit again. If 200 rows or more stopped its training, they are
// used instead, and otherwise one split is, unless the rows are 2,000 or fewer.
func (m *Model) HeldOut(ctx context.Context, t *table.Table, o Options) (*HeldOut, error) {
	return alone(ctx, t, o, func(ctx context.Context) (*HeldOut, error) {
		h, err := m.heldOut(ctx, t, o)
		if err != nil {
			return nil, err
		}
		h.Predictions = h.WithValues()
		h.Threshold, h.Quantile = m.Threshold(), m.schema.Kind().Quantile
		return h, nil
	})
}

func (m *Model) heldOut(ctx context.Context, t *table.Table, o Options) (*HeldOut, error) {
	const enoughStopping, fewForNetwork = 200, 2000
	if m.stoppedBy != nil && len(m.stoppedBy.Y) >= enoughStopping {
		return &HeldOut{Predictions: *m.stoppedBy, Metrics: m.schema.Metrics(), EarlyStop: true}, nil
	}
	folds := o.Folds
	o.Threshold, o.ChooseThreshold = m.Threshold(), false
	if m.Additive() == nil {
		o = m.withoutSearch(o)
		o.L1, o.L2, o.KeepPath = &m.training.L1, &m.training.L2, false
	} else {
		folds = cmp.Or(folds, tune.TermFolds)
	}
	if !o.Neural() {
		o.Tol = max(o.Tol, tune.FoldTol)
	}
	whole, outer, err := prepareSplits(ctx, t, o)
	if err != nil {
		return nil, err
	}
	if m.schema.Kind().Estimated() {
		whole.setFamily(m.schema.Family)
	}
	slow := o.Neural() && m.training.Rows > fewForNetwork || o.MaxTime > 0 && m.training.Status == optimize.Stopped
	s, err := outer.Sample(ctx, folds, slow, func(done int) { o.report(Event{Stage: PredictingHeldOut, Done: done}) })
	return &HeldOut{
		Predictions: s.Predictions, Metrics: outer.Metrics, Scheme: s.Scheme, Splits: s.Splits, Fitted: s.Fitted, Failed: s.Failed,
	}, err
}
