package graph

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// expectedMoments is [sample.moments] with missing cells estimated by the EM algorithm for a normal
// distribution (Little and Rubin, section 11.2). A column's mean in their place would be noise in that
// variable, and its neighbours would seem to depend on each other.
// If recentre is set, it improves centre too.
func (s *sample) expectedMoments(ctx context.Context, rows []int, centre, scale []float64, recentre bool) (kernel.Mat[float64], error) {
	const maxRounds = 50
	m, err := s.moments(ctx, rows, centre, scale, nil)
	if all, _ := s.x.Dims(); err != nil || slices.Min(s.present) == all {
		return m, err
	}
	settled := 0.01 / math.Sqrt(float64(len(rows))) // far inside a correlation's standard error
	for range maxRounds {
		f := newFiller(ctx, m, len(rows))
		if f == nil {
			return m, ctx.Err()
		}
		before := m
		if m, err = s.moments(ctx, rows, centre, scale, f); err != nil {
			return m, err
		}
		if recentre {
			for j, sum := range f.sums {
				centre[j] += sum / float64(len(rows)) / scale[j]
			}
		}
		if largestChange(before, m) <= settled {
			break
		}
	}
	s.discountScarce(m)
	return m, nil
}

// discountScarce shrinks the covariances of columns that are mostly missing. Their errors are those of the few cells
// present, but a penalty is chosen for all the rows, and would take them for edges. Shrunk so, the variance of an
// error is at most twice that of a full column.
func (s *sample) discountScarce(m kernel.Mat[float64]) {
	rows, _ := s.x.Dims()
	trust := make([]float64, len(s.present))
	for j, present := range s.present {
		trust[j] = math.Sqrt(min(2*float64(present)/float64(rows), 1))
	}
	for i := range trust {
		for j := i + 1; j < len(trust); j++ {
			m.Row(i)[j] *= trust[i] * trust[j]
		}
	}
}

// largestChange compares two upper triangles, in units of a correlation.
func largestChange(before, after kernel.Mat[float64]) (largest float64) {
	roots := make([]float64, after.Rows)
	for i := range roots {
		roots[i] = cmp.Or(math.Sqrt(after.Row(i)[i]), 1)
	}
	for i := range roots {
		for j := i; j < len(roots); j++ {
			largest = max(largest, math.Abs(after.Row(i)[j]-before.Row(i)[j])/roots[i]/roots[j])
		}
	}
	return largest
}

// A filler gives a row's missing cells their expectations, given its other cells.
type filler struct {
	precision kernel.Mat[float64]
	sums      []float64 // of the rows that it has seen, once filled
}

// newFiller takes the upper triangle of a covariance. It shrinks that towards its
// diagonal as far as so few rows call for. It returns nil if ctx ends first.
func newFiller(ctx context.Context, covariance kernel.Mat[float64], rows int) *filler {
	const least = 1e-8 // gives dependent columns a factor
	n := covariance.Rows
	crowding := float64(n) / float64(rows)
	shrunk := kernel.Wrap(n, n, slices.Clone(covariance.Data))
	kernel.Scale(1-min(max(crowding*crowding, least), 0.5), shrunk.Data)
	for j := range n {
		shrunk.Row(j)[j] = cmp.Or(covariance.Row(j)[j], least)
	}
	if !kernel.CholeskyContext(ctx, shrunk) {
		return nil
	}
	kernel.CholeskyInvert(ctx, shrunk, kernel.NewMat[float64](n, n))
	return &filler{precision: shrunk, sums: make([]float64, n)}
}

// fill takes a centred row whose missing cells are 0, and adds their conditional covariance to m.
func (f *filler) fill(ctx context.Context, row []float64, missing []int, m kernel.Mat[float64]) {
	const mostMissing = 300 // a row costs the cube of their number, so beyond this they stay at their means
	defer kernel.Axpy(1, row, f.sums)
	if len(missing) == 0 || len(missing) > mostMissing {
		return
	}
	block, expected := kernel.NewMat[float64](len(missing), len(missing)), make([]float64, len(missing))
	if gather(block, f.precision, missing); !kernel.Cholesky(block) {
		return
	}
	for k, j := range missing {
		expected[k] = -kernel.Dot(f.precision.Row(j), row)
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
