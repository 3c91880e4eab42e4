package nadir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/validate"
)

// A learner is one fold. It sees only its training rows until it is scored.
type learner struct {
	data    linear.Data
	options linear.Options
	split   validate.Split
	metrics []validate.Metric
	penalty func(size float64) linear.Penalty
	memory  int // bytes
	fitter  *linear.Fitter
	test    linear.Data
	heldOut *linear.HeldOut

	reached float64 // the penalty whose fit [advance] last proved, or 0
	watched bool    // it keeps its last fit, and the size of that penalty
	size    float64
	last    linear.Result
}

func (t *task) learners(data linear.Data, o linear.Options, splits []validate.Split) ([]*learner, []validate.Fold) {
	o.Settings = optimize.Settings{Tol: max(o.Settings.Tol, t.options.foldTolerance())}
	rough := t.large() && t.options.Mix == 0 && cmp.Or(o.Solver, linear.Auto) == linear.Auto
	learners, folds := make([]*learner, len(splits)), make([]validate.Fold, len(splits))
	for i, split := range splits {
		learners[i] = &learner{data: data, options: o, split: split, metrics: t.metrics(), penalty: t.penalty, memory: foldMemory / len(splits)}
		folds[i] = validate.Fold{Score: learners[i].scorer(0), Weight: float64(len(split.Test)), InTurn: data.Ranks != nil}
		if rough {
			folds[i].Score, folds[i].Glance = learners[i].scorer(foldChange), learners[i].scorer(glanceChange)
		}
		if data.Weights != nil {
			folds[i].Weight = 0
			for _, row := range split.Test {
				folds[i].Weight += data.Weights[row]
			}
		}
		folds[i].Weight = data.Ranks.Total(folds[i].Weight)
	}
	return learners, t.specialize(folds, data, o, splits)
}

// scorer's fits end when the objective changes by less than this share, or if that is 0, when they are proven.
func (l *learner) scorer(change float64) func(context.Context, float64) (validate.Scores, error) {
	return func(ctx context.Context, penalty float64) (validate.Scores, error) {
		return l.score(ctx, penalty, change)
	}
}

func (l *learner) score(ctx context.Context, penalty, change float64) (validate.Scores, error) {
	if err := l.fit(ctx, penalty, change); err != nil {
		return nil, err
	}
	test := l.test
	values, err := l.heldOut.Predict(ctx)
	if test.Ranks.Any(errors.As(err, new(*linear.RowError))) {
		return nil, fmt.Errorf("%w: at %.3g a held-out prediction overflows", validate.ErrOutOfReach, penalty)
	} else if err := test.Ranks.Agree(err); err != nil {
		return nil, err
	}
	return scoreAcross(test.Ranks, validate.Predictions{Values: values, Y: test.Y, Weights: test.Weights}, l.metrics...), nil
}

func (l *learner) fit(ctx context.Context, penalty, change float64) (err error) {
	// A fit that is already proven is run only for its result, or for a checkpoint to record it.
	if l.reached > 0 && l.reached == penalty && !l.watched && l.options.Settings.Journal == nil {
		return nil
	}
	if l.fitter == nil {
		if l.fitter, err = linear.NewFitter(ctx, l.data.Select(l.split.Train), l.options); err != nil {
			return err
		}
		l.test = l.data.Select(l.split.Test)
		l.heldOut = l.fitter.HeldOut(l.test.X, l.test.Offsets, l.memory/4)
	}
	var result linear.Result
	l.reached = 0
	if change > 0 {
		result, err = l.fitter.Approach(ctx, l.penalty(penalty), change)
	} else {
		result, err = l.fitter.FitPenalty(ctx, l.penalty(penalty))
	}
	if cell, ok := errors.AsType[*linear.CellError](err); ok {
		cell.Row = l.split.Train[cell.Row]
	}
	if l.fitter.Trim(l.memory); l.watched {
		l.size, l.last = penalty, result
	}
	// If a fold diverges, the step is at fault and not the penalty.
	if errors.Is(err, optimize.ErrNotConverged) && result.Status != optimize.Diverged {
		return fmt.Errorf("%w: at %.3g a fold %s", validate.ErrOutOfReach, penalty, result.Status)
	}
	return err
}

// advance lets the folds that have begun share their passes.
func advance(ctx context.Context, learners []*learner, size float64) error {
	begun := slices.DeleteFunc(slices.Clone(learners), func(l *learner) bool { return l.fitter == nil })
	arrived, err := linear.Advance(ctx, convert(begun, func(l *learner) *linear.Fitter { return l.fitter }), learners[0].penalty(size), foldMemory)
	for at, there := range arrived {
		if begun[at].reached = 0; there {
			begun[at].reached = size
		}
	}
	return err
}
