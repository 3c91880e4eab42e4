package tune

import (
	"cmp"
	"context"

	"github.com/nadir/nadir/internal/dataset"
	"github.com/nadir/nadir/internal/holdout"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/validate"
)

// Predict holds out the splitter's rows as a search for terms would, and predicts them by lines under one penalty.
// It leaves out a split whose fit fails. Every rank gathers the rows, so they must be few.
func Predict(ctx context.Context, splitter *holdout.Splitter, o linear.Options, penalty linear.Penalty) (dataset.Held, error) {
	set := splitter.Set
	splits, err := splitsForTerms(splitter, 0)
	if err != nil {
		return dataset.Held{}, err
	}
	sample, splits := set.Sample(set.Share.Total, splits, splitter.Seed)
	o.Solver, o.Settings = linear.Auto, optimize.Settings{Tol: FoldTol}
	predict := func(split validate.Split) (p validate.Predictions, err error) {
		fitter, err := linear.NewFitter(ctx, sample.Data.Select(split.Train), o)
		if err != nil {
			return p, err
		}
		fit, err := fitter.Approach(ctx, penalty, FoldTol)
		if err != nil {
			return p, err
		}
		test := sample.Data.Select(split.Test)
		scores, err := fit.Model.Scores(ctx, test.X, test.Offsets)
		return set.Kind().Predictions(scores, test.Y, nil), err
	}
	predictions, errs := make([]validate.Predictions, len(splits)), make([]error, len(splits))
	kernel.Parallel(ctx, len(splits), func(i int) { predictions[i], errs[i] = predict(splits[i]) })
	for i, err := range errs {
		if err != nil {
			splits[i], predictions[i] = validate.Split{}, validate.Predictions{}
		}
	}
	held := sample.Held(splits, predictions)
	if len(held.Y) == 0 {
		return held, set.Agree(cmp.Or(ctx.Err(), cmp.Or(errs...), errNothingToChooseBy))
	}
	return held, set.Agree(ctx.Err())
}
