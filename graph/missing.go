package graph

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// expectedMoments is [sample.moments] with missing cells estimated by the EM algorithm for a normal
// distribution (Little and Rubin, section 11.2). Imputing a column's mean would add noise to that variable,
// which would give false edges between its neighbours. If recentre is set, it estimates centre too.
func (s *sample) expectedMoments(ctx context.Context, rows []int, centre, scale []float64, recentre bool) kernel.Mat[float64] {
	const maxRounds = 50
	m := s.moments(ctx, rows, centre, scale, nil)
	if all, _ := s.x.Dims(); slices.Min(s.present) == all || ctx.Err() != nil {
		return m
	}
	tol := 0.01 / math.Sqrt(float64(len(rows))) // far below a correlation's standard error
	for range maxRounds {
		e := newImputer(ctx, m, len(rows))
		if e == nil {
			return m
		}
		before := m
		m = s.moments(ctx, rows, centre, scale, e)
		if recentre {
			for j, sum := range e.sums {
				centre[j] += sum / float64(len(rows)) / scale[j]
			}
		}
		if largestChange(before, m) <= tol || ctx.Err() != nil {
			break
		}
	}
	s.discountScarce(m)
	return m
}

// discountScarce shrinks the covariances of columns that are mostly missing. They have the sampling error of the few cells
// present, which a penalty chosen for all the rows would take for edges. After shrinking, the error's variance is at most
// twice that of a full column.
func (s *sample) discountScarce(m kernel.Mat[float64]) {
	rows, _ := s.x.Dims()
	factor := lists.Map(s.present, func(present int) float64 { return math.Sqrt(min(2*float64(present)/float64(rows), 1)) })
	for i := range factor {
		for j := i + 1; j < len(factor); j++ {
			m.Row(i)[j] *= factor[i] * factor[j]
		}
	}
}

// largestChange compares two upper triangles, in units of a correlation.
func largestChange(before, after kernel.Mat[float64]) (largest float64) {
	roots := lists.Map(lists.UpTo(after.Rows), func(i int) float64 { return cmp.Or(math.Sqrt(after.Row(i)[i]), 1) })
	for i := range roots {
		for j := i; j < len(roots); j++ {
			largest = max(largest, math.Abs(after.Row(i)[j]-before.Row(i)[j])/roots[i]/roots[j])
		}
	}
	return largest
}

// An imputer is the E step. It gives a row's missing cells their expectations, given its other cells.
type imputer struct {
	precision kernel.Mat[float64]
	sums      []float64 // of the rows that it has seen, after imputation
}

// newImputer takes the upper triangle of a covariance. It shrinks that towards its diagonal,
// the more so the fewer rows there are for each variable. It returns nil if ctx ends first.
func newImputer(ctx context.Context, covariance kernel.Mat[float64], rows int) *imputer {
	const least = 1e-8 // keeps it positive definite if columns are linearly dependent
	n := covariance.Rows
	ratio := float64(n) / float64(rows)
	shrunk := kernel.Wrap(n, n, slices.Clone(covariance.Data))
	kernel.Scale(1-min(max(ratio*ratio, least), 0.5), shrunk.Data)
	for j := range n {
		shrunk.Row(j)[j] = cmp.Or(covariance.Row(j)[j], least)
	}
	if !kernel.Cholesky(ctx, shrunk) {
		return nil
	}
	kernel.CholeskyInvert(ctx, shrunk, kernel.NewMat[float64](n, n))
	return &imputer{precision: shrunk, sums: make([]float64, n)}
}

// impute takes a centred row whose missing cells are 0, and adds their conditional covariance to m.
func (e *imputer) impute(ctx context.Context, row []float64, missing []int, m kernel.Mat[float64]) {
	const maxMissing = 300 // a row costs the cube of their number, so beyond this they stay at their means
	defer kernel.Axpy(1, row, e.sums)
	if len(missing) == 0 || len(missing) > maxMissing {
		return
	}
	block, expected := kernel.NewMat[float64](len(missing), len(missing)), make([]float64, len(missing))
	gather(block, e.precision, missing)
	if !kernel.Cholesky(ctx, block) {
		return
	}
	for k, j := range missing {
		expected[k] = -kernel.Dot(e.precision.Row(j), row)
	}
	kernel.CholeskySolve(block, expected)
	kernel.CholeskyInvert(ctx, block, kernel.NewMat[float64](len(missing), len(missing)))
	for k, i := range missing {
		row[i] = expected[k]
		for l := k; l < len(missing); l++ {
			m.Row(i)[missing[l]] += block.Row(k)[l]
		}
	}
}
