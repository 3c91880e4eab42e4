package additive

import (
	"context"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// A cell far from the rest of its column may be a slip, or the long tail of something like an income.
// A line is limited before it reaches such cells, unless their targets bear it out.

// followTails widens the range of each line that fits much better so, and reports whether there was one.
func (f *fit) followTails(ctx context.Context) (widened bool) {
	const clearGain = 10 // in the log of the likelihood
	for _, t := range f.lineTerms() {
		if t.line.wider == nil {
			continue
		}
		wide := &basis{group: lineGroup, size: 1, columns: t.columns, line: t.line.wider, direction: t.direction}
		f.frame.load(ctx, []*basis{wide})
		coef, dropped, scores := f.slopeInPlaceOf(t, wide), slices.Clone(t.coef), cloneOf(f.scores)
		kernel.Scale(-1, dropped)
		f.frame.addScores(scores, t.basis, t.values(dropped))
		f.frame.addScores(scores, wide, wide.values(coef))
		value := f.evaluate(0, cloneOf(scores), cloneOf(scores))
		if (f.value-value)*f.cases/f.dispersion > clearGain {
			t.basis, t.coef, f.scores, widened = wide, coef, scores, true
			f.differentiate()
		} else {
			delete(f.frame.lines, wide)
		}
	}
	return widened
}

// slopeInPlaceOf returns the best coefficients, by the quadratic model, of a line that replaces another.
func (f *fit) slopeInPlaceOf(t *term, other *basis) []float64 {
	coef := f.frame.back(other, f.slopes)
	for k, slope := range coef {
		shared, own := f.curvature.gram(other, t.basis, k, false), f.curvature.gram(other, other, k, false)
		coef[k] = (shared.Data[0]*t.coef[k] - slope) / (own.Data[0] + f.ridge(t))
	}
	return coef
}
