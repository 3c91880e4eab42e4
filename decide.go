package nadir

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/nadir/nadir/internal/checkpoint"
	"github.com/nadir/nadir/internal/conformal"
	"github.com/nadir/nadir/internal/dataset"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/tune"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/validate"
)

// Deciding says how a model of two classes turns its probabilities into decisions.
type Deciding struct {
	// Positive is the class that the coefficients, the threshold and scores such as F1 are for. By default it is the last.
	Positive string
	// Threshold is the least probability at which that class is predicted. By default the likelier class is.
	Threshold float64
	// ChooseThreshold takes the one that has the best F1 on held-out rows.
	ChooseThreshold bool
}

// Threshold returns the least probability at which the model predicts its second class, or 0 if it predicts the likeliest.
func (m *Model) Threshold() float64 { return m.schema.Threshold }

func (o Options) checkDeciding(r *rules) {
	if !o.ChooseThreshold {
		r.share(option.Threshold, o.Threshold)
		return
	}
	r.require(o.Threshold == 0, "%s and %s cannot go together", option.Threshold, option.ChooseThreshold)
	r.require(o.Metric != validate.F1 && o.Metric != validate.Accuracy || o.fixesPenalty(),
		"%s %s needs its threshold before %s has chosen one; use average_precision", option.Metric, o.Metric, option.ChooseThreshold)
	r.require(!o.Neural() || o.stopsEarly(), "%s needs the rows that stop a network's training; give %s", option.ChooseThreshold, option.EarlyStopping)
}

// applyTo gives some rows their positive class, and any threshold that is known.
func (d Deciding) applyTo(rows *dataset.Set) error {
	rows.Threshold = d.Threshold
	if err := rows.MakePositive(d.Positive); err != nil || d.Threshold == 0 && !d.ChooseThreshold {
		return err
	}
	return rows.CheckThreshold()
}

// calibrates reports whether the model is to have intervals.
func (f *fitting) calibrates() bool {
	return !f.nested && f.rows.Classes == nil && !f.rows.Reconstructs()
}

// wantsHeld reports whether the model has anything to learn from predictions of held-out rows.
func (f *fitting) wantsHeld() bool {
	return f.findings == nil && (f.options.ChooseThreshold || f.calibrates())
}

// heldRows returns how many held-out rows are enough to learn from.
func (f *fitting) heldRows() int {
	if f.options.ChooseThreshold {
		return 500_000 // which hold enough of even a rare class
	}
	return conformal.MostRows
}

// learnFromCollected is [fitting.learnFrom] for a collector, whose features it takes only if they will be used.
func (f *fitting) learnFromCollected(c *dataset.Collector) *checkpoint.Findings {
	return f.learnFrom(c.Held(f.calibrates() && f.rows.Encoding.Len() <= conformal.MostFeatures))
}

// learnFrom finds the intervals or the threshold.
func (f *fitting) learnFrom(held dataset.Held) *checkpoint.Findings {
	if f.calibrates() {
		if f.rows.HasWords() { // which may yet be left out, and the other features numbered anew
			held.X = nil
		}
		return &checkpoint.Findings{Intervals: conformal.Learn(conformal.Rows(held))}
	}
	if held.Threshold = held.BestThreshold(); math.IsNaN(held.Threshold) {
		return &checkpoint.Findings{}
	}
	share, constant := stat.Mean(held.Y, held.Weights), held.Predictions
	constant.Logs, constant.Values = nil, slices.Repeat([]float64{1 - share, share}, len(held.Y))
	return &checkpoint.Findings{
		Threshold: held.Threshold,
		Scores:    held.Score(validate.Accuracy, validate.F1), NoSkill: constant.Score(validate.Accuracy, validate.F1),
	}
}

// decide gives a model that has been trained its threshold or its intervals. Only the threshold is worth an error.
func (f *fitting) decide(ctx context.Context, s solution) (err error) {
	switch {
	case !f.wantsHeld():
	case s.held != nil:
		err = f.learnFromRows(ctx, s.held)
	case !f.options.Neural():
		err = f.refitToHoldOut(ctx)
	}
	if f.findings != nil {
		f.adoptFindings(*f.findings)
	}
	switch {
	case ctx.Err() != nil && f.findings == nil && f.wantsHeld():
		f.model.training.Status, f.model.training.Reason = optimize.Interrupted, "interrupted after the fit, before its threshold or intervals"
		return ctx.Err()
	case f.options.ChooseThreshold && f.model.Threshold() == 0:
		f.model.predictor = nil
		return option.Errorf("no threshold could be chosen, so give one with %s: %w",
			option.Threshold, cmp.Or(err, errors.New("the held-out rows do not have both classes")))
	}
	return nil
}

// learnFromRows learns from the model's own predictions, of rows that it was not fitted to.
func (f *fitting) learnFromRows(ctx context.Context, held *dataset.Set) error {
	scores, err := held.Scores(ctx, f.model.predictor, held.Data.X, held.Data.Offsets)
	if err := held.Agree(err); err != nil {
		return err
	}
	rows := lists.UpTo(held.Share.Rows)
	c := held.Collect(f.heldRows(), rows)
	c.Add(0, rows, scores)
	f.findings = f.learnFromCollected(c)
	return nil
}

// refitToHoldOut serves lines whose penalty was given, and which so have no folds: it fits them again to parts of the rows.
// Nobody has asked for intervals, so those get only a table's worth of work.
func (f *fitting) refitToHoldOut(ctx context.Context) error {
	const mostWork, rowsPerFeature = 5e8, 10 // rows times the square of the features
	most, features := f.heldRows(), float64(f.rows.Encoding.Len()+1)
	if f.calibrates() {
		most = min(most, int(mostWork/features/features))
		if f.rows.Table.Matrix() != nil || f.model.training.Status != optimize.Converged ||
			most < min(f.rows.Share.Total, rowsPerFeature*int(features)) {
			return nil
		}
	}
	splitter, err := f.usualSplitter(ctx, f.rows.Thin(most, f.options.Seed))
	if err != nil {
		return err
	}
	held, err := tune.Predict(ctx, splitter, f.linear, f.model.training.penalty())
	if err == nil {
		f.findings = f.learnFrom(held)
	}
	return err
}

func (f *fitting) adoptFindings(found checkpoint.Findings) {
	m := f.model
	if m.intervals = found.Intervals; found.Threshold == 0 {
		return
	}
	m.schema.Threshold, f.rows.Threshold, m.training.ChoseThreshold = found.Threshold, found.Threshold, true
	if v := m.training.Validation; v != nil && v.Scores != nil {
		v.Scores, v.NoSkill = maps.Clone(v.Scores), maps.Clone(v.NoSkill)
		for metric, score := range found.Scores {
			v.Scores[metric] = validate.Estimate{Mean: score, StdErr: math.NaN()}
			v.NoSkill[metric] = validate.Estimate{Mean: found.NoSkill[metric], StdErr: math.NaN()}
			delete(v.Lines, metric)
		}
	}
}
