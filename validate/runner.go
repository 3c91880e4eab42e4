package validate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/nadir/nadir/internal/kernel"
)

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

	mean, variance float64 // of the targets
}

// Run scores so many folds. If some fail, it returns the error of the first.
func (r Runner) Run(ctx context.Context, folds int, score func(fold int) (Outcome, error)) (Estimates, error) {
	outcomes, err := r.outcomes(ctx, folds, score)
	if err != nil {
		return nil, err
	}
	return combine(outcomes, r.Overlap), nil
}

// CrossValidate is like the function [CrossValidate], for splits that are known by their numbers.
func (r Runner) CrossValidate(
	ctx context.Context, folds int, predict func(fold int) (Predictions, error), metrics ...Metric,
) (Estimates, error) {
	var failed atomic.Int64 // only later folds are skipped, so that the error does not depend on timing
	failed.Store(math.MaxInt64)
	outcomes, err := r.outcomes(ctx, folds, func(fold int) (Outcome, error) {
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
	poolR2(outcomes)
	combined, estimates := combine(outcomes, r.Overlap), Estimates{}
	for _, metric := range metrics {
		estimates[metric] = combined[metric]
	}
	return estimates, nil
}

func (r Runner) outcomes(ctx context.Context, folds int, score func(fold int) (Outcome, error)) ([]Outcome, error) {
	if folds < 1 {
		return nil, errors.New("there are no splits")
	}
	outcomes, errs := make([]Outcome, folds), make([]error, folds)
	each(ctx, folds, r.InTurn, func(fold int) {
		if errs[fold] = ctx.Err(); errs[fold] == nil {
			outcomes[fold], errs[fold] = score(fold)
		}
	})
	return outcomes, cmp.Or(errs...)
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
	o := Outcome{Scores: p.ScoreContext(ctx, append(slices.Clip(metrics), MSE)...)}
	for row := range p.Y {
		o.Weight += p.weight(row)
	}
	o.mean, o.variance = p.targetMoments()
	return o
}

// poolR2 takes each fold's R² against the variance of all the folds' targets.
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
