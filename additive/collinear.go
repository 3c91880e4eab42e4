package additive

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// The signal may lie in a small difference of columns, as a duration does in a start and an end. Only huge coefficients
// find it, and MacKay's update never climbs to their variance from below. So it is also started from above.
// It climbs too slowly also on a handful of rows.

// freeVariance, in units of [likelihood.unit], leaves a line all but unpenalised.
const freeVariance = 1e8

// tryFreeLines returns the state with its lines fitted again from [freeVariance], if there is cause and that helps.
func (s *search) tryFreeLines(ctx context.Context, lines state) (state, error) {
	if f := lines.fits[0]; !f.hasFewRows() && !f.nearlyCollinear(ctx) {
		return lines, nil
	}
	best, _, err := s.keepIfBetter(ctx, lines, step{WithLines, freeVariance})
	return best, err
}

func (f *fit) hasFewRows() bool {
	const few = 10
	return f.frame.rows < few && f.frame.rows > len(f.lineTerms())
}

// withLineVariance returns a clone whose lines have a variance.
func (f *fit) withLineVariance(variance float64) *fit {
	next := f.with()
	for _, t := range next.lineTerms() {
		t.variance = variance * f.unit()
	}
	return next
}

func (f *fit) lineTerms() []*term {
	return lists.Filter(f.terms, func(t *term) bool { return t.line != nil })
}

// nearlyCollinear reports whether, in a few of the rows, other lines leave a little of some line's variance unexplained.
func (f *fit) nearlyCollinear(ctx context.Context) bool {
	const mostRows, rounding, little = 512, 1e-12, 1e-3
	lines, rows := f.lineTerms(), min(f.frame.rows, mostRows)
	width := len(lines) + 1
	if len(lines) < 2 || 2*width > rows {
		return false
	}
	x := mat.NewDense(width, rows, nil)
	for i := range rows {
		x.Set(0, i, 1)
		for j, t := range lines {
			x.Set(j+1, i, t.line.feature(f.frame.cells[t.columns[0]][i*f.frame.rows/rows]))
		}
	}
	var gram mat.SymDense
	gram.SymOuterK(1/float64(rows), x)
	for j := range width {
		gram.SetSym(j, j, gram.At(j, j)+rounding)
	}
	factor := kernel.Wrap(width, width, gram.RawSymmetric().Data)
	if !kernel.Cholesky(ctx, factor) {
		return false
	}
	for j := range width {
		if left := factor.Row(j)[j] * factor.Row(j)[j]; left > 100*rounding && left < little {
			return true
		}
	}
	return false
}
