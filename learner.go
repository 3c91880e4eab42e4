package nadir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/validate"
)

// A learner is one fold at work. It sees only its training rows until it is scored.
type learner struct {
	fold
	data    linear.Data
	options linear.Options
	metrics []validate.Metric
	penalty func(size float64) linear.Penalty
	memory  int         // bytes
	closed  *closedForm // which may spare it any fit
	fitter  *linear.Fitter
	test    linear.Data // the judges
	heldOut *linear.HeldOut

	reached float64 // the penalty whose fit [advance] last proved, or 0
	scored  float64 // the penalty of the fitter's last fit, if that was scored
	kept    float64 // the penalty of the fit that heldOut keeps
	watched bool    // it keeps the result of its last fit
	last    linear.Result
}

func (t *task) learners(data linear.Data, o linear.Options, folds []fold) []*learner {
	o.Settings = optimize.Settings{Tol: max(o.Settings.Tol, t.options.foldTolerance())}
	var closed *closedForm
	if t.closedLeaveOneOut(folds) {
		closed = &closedForm{data: data, options: o}
	}
	metrics := t.metrics()
	return convert(folds, func(f fold) *learner {
		return &learner{fold: f, data: data, options: o, metrics: metrics, penalty: t.penalty, memory: foldMemory() / len(folds), closed: closed}
	})
}

// judging returns the learners whose scores choose the penalty.
func judging(learners []*learner) []*learner {
	return slices.DeleteFunc(slices.Clone(learners), func(l *learner) bool { return !l.judged })
}

// onPath returns some learners as a path takes them.
func (t *task) onPath(learners []*learner) []validate.Fold {
	rough := t.large() && t.options.Mix == 0 && cmp.Or(t.options.Solver, linear.Auto) == linear.Auto
	return convert(learners, func(l *learner) validate.Fold {
		fold := validate.Fold{Score: l.scorer(0), Weight: float64(len(l.judges)), InTurn: l.data.Ranks != nil}
		if rough && l.closed == nil {
			fold.Score, fold.Glance = l.scorer(foldChange), l.scorer(glanceChange)
		}
		if l.data.Weights != nil {
			fold.Weight = floats.Sum(kernel.Pick(l.data.Weights, l.judges))
		}
		fold.Weight = l.data.Ranks.Total(fold.Weight)
		return fold
	})
}

// scorer's fits end when the objective changes by less than this share, or if that is 0, when they are proven.
func (l *learner) scorer(change float64) func(context.Context, float64) (validate.Scores, error) {
	return func(ctx context.Context, penalty float64) (validate.Scores, error) {
		if l.closed != nil {
			score, err := l.leftOut(ctx, penalty)
			if err != nil {
				return nil, err
			}
			return validate.Predictions{Values: score, Y: kernel.Pick(l.data.Y, l.judges)}.Score(l.metrics...), nil
		}
		return l.score(ctx, penalty, change)
	}
}

func (l *learner) score(ctx context.Context, penalty, change float64) (validate.Scores, error) {
	if err := l.fit(ctx, penalty, change); err != nil {
		return nil, err
	}
	test := l.test
	scores, err := l.heldOut.Scores(ctx)
	if test.Ranks.Any(errors.As(err, new(*linear.RowError))) {
		return nil, fmt.Errorf("%w: at %.3g a held-out prediction overflows", validate.ErrOutOfReach, penalty)
	} else if err := test.Ranks.Agree(err); err != nil {
		return nil, err
	}
	l.scored = penalty
	return scoreAcross(test.Ranks, family.Of(l.options.Family).Predictions(scores, test.Y, test.Weights), l.metrics...), nil
}

func (l *learner) fit(ctx context.Context, penalty, change float64) (err error) {
	// A fit that is already proven is run only for its result, or for a checkpoint to record it.
	if l.scored = 0; l.reached > 0 && l.reached == penalty && !l.watched && l.options.Settings.Journal == nil {
		return nil
	}
	if l.fitter == nil {
		if l.fitter, err = linear.NewFitter(ctx, l.rows(l.Train), l.options); err != nil {
			return err
		}
		l.test = l.rows(l.judges)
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
		cell.Row = l.Train[cell.Row]
	}
	if l.fitter.Trim(l.memory); l.watched {
		l.last = result
	}
	// If a fold diverges, the step is at fault and not the penalty.
	if errors.Is(err, optimize.ErrNotConverged) && result.Status != optimize.Diverged {
		return fmt.Errorf("%w: at %.3g a fold %s", validate.ErrOutOfReach, penalty, result.Status)
	}
	return err
}

// rows returns some of the data, with the classes numbered as the fold knows them.
func (l *learner) rows(rows []int) linear.Data {
	data := l.data.Select(rows)
	for row := 0; row < len(rows) && l.classes != nil; row++ {
		place, _ := slices.BinarySearch(l.classes, int(data.Y[row]))
		data.Y[row] = float64(place)
	}
	return data
}

// keep remembers the fit that was just scored, if it was under this penalty, and reports whether it was.
func (l *learner) keep(penalty float64) bool {
	if l.scored != penalty {
		return false
	}
	l.heldOut.Keep()
	l.kept = penalty
	return true
}

// predict returns the scores of some held-out rows under a penalty. It fits again unless it has kept that fit.
func (l *learner) predict(ctx context.Context, penalty float64, rows []int) ([]float64, error) {
	if l.closed != nil {
		return l.leftOut(ctx, penalty)
	}
	if l.kept != penalty {
		if err := l.fit(ctx, penalty, 0); err != nil {
			return nil, err
		}
		l.heldOut.Keep()
		l.kept = penalty
	}
	test := l.data.Select(rows)
	scores, err := l.heldOut.Kept().Scores(ctx, test.X, test.Offsets)
	return scores, test.Ranks.Agree(err)
}

// advance lets the folds that have begun, and have every class, share their passes.
func advance(ctx context.Context, learners []*learner, size float64) error {
	begun := slices.DeleteFunc(slices.Clone(learners), func(l *learner) bool { return l.fitter == nil || l.classes != nil })
	arrived, err := linear.Advance(ctx, convert(begun, func(l *learner) *linear.Fitter { return l.fitter }), learners[0].penalty(size), foldMemory())
	for at, there := range arrived {
		if begun[at].reached = 0; there {
			begun[at].reached = size
		}
	}
	return err
}
