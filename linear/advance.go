package linear

import (
	"context"

	"github.com/nadir/nadir/linear/internal/proxnewton"
)

// Advance takes several fitters towards their fits under a penalty, and mostly all the way.
// It changes no answer, but folds of one wide, dense matrix get there sooner,
// because one pass checks all the features for them all. Together they
// keep about so many bytes, as in [Fitter.Trim].
//
// Unless it fails, it reports which have arrived: their gap is proven within the tolerance,
// and [HeldOut] predicts by that fit. The others still need [Fitter.FitPenalty].
func Advance(ctx context.Context, fitters []*Fitter, p Penalty, bytes int) (arrived []bool, err error) {
	arrived = make([]bool, len(fitters))
	if err := p.check(); err != nil || !suitsSharedPass(fitters, p) {
		return arrived, err
	}
	folds := make([]proxnewton.Fold, len(fitters))
	for m, f := range fitters {
		folds[m] = proxnewton.Fold{Solver: f.problem(p, f.work).workingSets(), X: f.start, Tol: f.options.Settings.Tol}
	}
	if err := proxnewton.Advance(ctx, folds, bytes/len(fitters)); err != nil {
		return nil, err
	}
	for m, f := range fitters {
		f.start = folds[m].X
		if arrived[m] = folds[m].Proven && f.farCells.check(ctx, f.formulation, p) == nil; arrived[m] {
			f.fitted = f.start
		}
	}
	return arrived, nil
}
