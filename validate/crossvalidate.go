package validate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync/atomic"

	"github.com/nadir/nadir/internal/kernel"
)

// A Learner fits to a split's training rows and predicts its test rows. It is
// called from many goroutines at once. For an honest score, all that it learns,
// scaling and choice of features included, must come from the training rows.
type Learner func(ctx context.Context, split Split) (Predictions, error)

// CrossValidate scores a learner on each split, in parallel.
//
// R² is taken against the variance of all the held-out targets, so that it
// exists for splits of any size. AUC is the mean over the splits that have one.
func CrossValidate(ctx context.Context, learn Learner, splits []Split, metrics ...Metric) (Estimates, error) {
	predict := func(fold int) (Predictions, error) { return learn(ctx, splits[fold]) }
	return Runner{Overlap: Overlap(splits)}.CrossValidate(ctx, len(splits), predict, metrics...)
}

// Tuned returns the learner that cross-validates the candidates on its training
// rows alone, and then uses the first with the best score. Scoring it by
// [CrossValidate] is nested cross-validation. The rows are all of them, from
// which the scheme is given those of each training set.
func Tuned(candidates []Learner, metric Metric, scheme Scheme, rows Rows) Learner {
	return func(ctx context.Context, outer Split) (Predictions, error) {
		splits, err := scheme.Split(rows.Select(outer.Train))
		if err != nil {
			return Predictions{}, err
		}
		for i, inner := range splits {
			splits[i] = Split{kernel.Pick(outer.Train, inner.Train), kernel.Pick(outer.Train, inner.Test)}
		}
		var best Learner
		least := math.Inf(1)
		for _, candidate := range candidates {
			estimates, err := CrossValidate(ctx, candidate, splits, metric)
			if err != nil {
				return Predictions{}, err
			}
			if loss := metric.Loss(estimates[metric].Mean); loss < least {
				best, least = candidate, loss
			}
		}
		if best == nil {
			return Predictions{}, fmt.Errorf("no candidate has a finite %s", metric)
		}
		return best(ctx, outer)
	}
}

// A Runner scores the folds of a cross-validation, in parallel, and combines their scores.
// [CrossValidate] and [Path.Choose] run on it.
type Runner struct {
	// InTurn takes the folds one at a time and in order, as when each is the joint work of several processes.
	InTurn bool
	// Overlap is the splits' [Overlap], by which the standard errors are widened.
	Overlap float64
}

// An Outcome is one fold's scores, and the total weight of its held-out rows.
type Outcome struct {
	Scores Scores
	Weight float64

	pooled         bool    // its R² is to be taken against the variance of all the folds' targets
	mean, variance float64 // of its targets
}

// Run scores so many folds. If some fail, it returns the error of the first.
func (r Runner) Run(ctx context.Context, folds int, score func(fold int) (Outcome, error)) (Estimates, error) {
	if folds < 1 {
		return nil, errors.New("there are no splits")
	}
	outcomes, errs := make([]Outcome, folds), make([]error, folds)
	each(ctx, folds, r.InTurn, func(fold int) {
		if errs[fold] = ctx.Err(); errs[fold] == nil {
			outcomes[fold], errs[fold] = score(fold)
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	if outcomes[0].pooled {
		poolR2(outcomes)
	}
	return combine(outcomes, r.Overlap), nil
}

// CrossValidate is like the function [CrossValidate], for splits that are known by their numbers.
func (r Runner) CrossValidate(
	ctx context.Context, folds int, predict func(fold int) (Predictions, error), metrics ...Metric,
) (Estimates, error) {
	var failed atomic.Int64 // only later folds are skipped, so that the error does not depend on timing
	failed.Store(math.MaxInt64)
	estimates, err := r.Run(ctx, folds, func(fold int) (Outcome, error) {
		if failed.Load() < int64(fold) {
			return Outcome{}, nil
		}
		p, err := predict(fold)
		if err = cmp.Or(err, p.check(metrics)); err != nil {
			failed.Store(int64(fold))
			return Outcome{}, fmt.Errorf("split %d of %d: %w", fold+1, folds, err)
		}
		return p.outcome(ctx, metrics), nil
	})
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	maps.DeleteFunc(estimates, func(m Metric, _ Estimate) bool { return !slices.Contains(metrics, m) })
	return estimates, nil
}

// each runs n tasks, in turn or in parallel.
func each(ctx context.Context, n int, inTurn bool, task func(i int)) {
	if !inTurn {
		kernel.Parallel(ctx, n, task)
		return
	}
	for i := range n {
		task(i)
	}
}

func (p Predictions) outcome(ctx context.Context, metrics []Metric) Outcome {
	o := Outcome{Scores: p.ScoreContext(ctx, append(slices.Clip(metrics), MSE)...), pooled: true}
	for row := range p.Y {
		o.Weight += p.weight(row)
	}
	o.mean, o.variance = p.targetMoments()
	return o
}

func poolR2(outcomes []Outcome) {
	var all Outcome
	for _, o := range outcomes {
		if o.Weight > 0 {
			all.Weight += o.Weight
			share, step := o.Weight/all.Weight, o.mean-all.mean
			all.mean += share * step
			all.variance += share * (o.variance - all.variance + (1-share)*step*step)
		}
	}
	for _, o := range outcomes {
		o.Scores[R2] = explained(o.Scores[MSE], all.variance)
	}
}
