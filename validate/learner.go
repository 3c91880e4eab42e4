package validate

import (
	"context"
	"fmt"
	"math"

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
