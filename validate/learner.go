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

// A Learner fits to a split's training rows and predicts its test rows. It is
// called from many goroutines at once. For an honest score, all that it learns,
// scaling and choice of features included, must come from the training rows.
type Learner func(ctx context.Context, split Split) (Predictions, error)

// CrossValidate scores a learner on each split, in parallel.
//
// R² is taken against the variance of all the held-out targets, so that it
// exists for splits of any size. AUC is the mean over the splits that have one.
func CrossValidate(ctx context.Context, learn Learner, splits []Split, metrics ...Metric) (Estimates, error) {
	return crossValidate(ctx, kernel.Parallel, learn, splits, metrics)
}

// CrossValidateInTurn is [CrossValidate] with one split at a time, in order.
func CrossValidateInTurn(ctx context.Context, learn Learner, splits []Split, metrics ...Metric) (Estimates, error) {
	return crossValidate(ctx, inTurn, learn, splits, metrics)
}

func crossValidate(ctx context.Context, each func(context.Context, int, func(int)), learn Learner, splits []Split, metrics []Metric) (Estimates, error) {
	if len(splits) == 0 {
		return nil, errors.New("there are no splits")
	}
	outcomes, errs := make([]outcome, len(splits)), make([]error, len(splits))
	var failed atomic.Int64 // the earliest split known to have failed; the error must not depend on timing
	failed.Store(int64(len(splits)))
	each(ctx, len(splits), func(i int) {
		if ctx.Err() != nil || failed.Load() < int64(i) {
			return
		}
		p, err := learn(ctx, splits[i])
		if err = cmp.Or(err, p.check(metrics)); err != nil {
			errs[i] = fmt.Errorf("split %d of %d: %w", i+1, len(splits), err)
			failed.Store(int64(i))
			return
		}
		outcomes[i] = p.outcome(metrics)
	})
	if err := cmp.Or(ctx.Err(), cmp.Or(errs...)); err != nil {
		return nil, err
	}
	return summarize(outcomes, metrics).Widen(Overlap(splits)), nil
}

// An outcome is all that is kept of a split's predictions.
type outcome struct {
	scores                 Scores
	weight, mean, variance float64 // of the targets
}

func (p Predictions) outcome(metrics []Metric) outcome {
	o := outcome{scores: p.Score(append(slices.Clip(metrics), MSE)...)}
	for row := range p.Y {
		o.weight += p.weight(row)
	}
	if o.weight > 0 {
		o.mean, o.variance = p.targetMoments()
	}
	return o
}

func summarize(outcomes []outcome, metrics []Metric) Estimates {
	var all outcome
	for _, o := range outcomes {
		if all.weight += o.weight; o.weight > 0 {
			share, step := o.weight/all.weight, o.mean-all.mean
			all.mean += share * step
			all.variance += share * (o.variance - all.variance + (1-share)*step*step)
		}
	}
	scores, weights := make([]Scores, len(outcomes)), make([]float64, len(outcomes))
	for i, o := range outcomes {
		o.scores[R2] = explained(o.scores[MSE], all.variance)
		scores[i], weights[i] = o.scores, o.weight
	}
	combined, estimates := combine(scores, weights), Estimates{}
	for _, metric := range metrics {
		estimates[metric] = combined[metric]
	}
	return estimates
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
