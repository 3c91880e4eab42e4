package linear

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/spd"
	"github.com/nadir/nadir/linear/internal/hessian"
)

// A covariance holds the information H in one observation, and the variance M
// of its gradient. A combination tᵀw of the coefficients has the variance
// tᵀH⁻¹t if the model is right, and tᵀH⁻¹MH⁻¹t even if it is not.
//
// The matrices have a block of rows and columns for each contrast.
type covariance struct {
	original *design.Design
	// Row j of restore takes the coefficients that H is for to the original design's j-th.
	restore  design.Mat
	factor   design.Mat // of H
	spread   design.Mat // M, or if there are clusters the sum of their gradients' squares
	clusters int
}

// Inverting H loses about as many digits as the largest variance inflation factor has.
const (
	mildInflation   = 1e5  // not worth a QR factorisation
	severeInflation = 1e8  // marks a feature as part of the trouble
	utterInflation  = 1e11 // leaves too few digits
)

// covariance leaves out the features that the fit found to be aliased.
func (f *formulation) covariance(ctx context.Context, rows fitted, aliased []int) (*covariance, error) {
	x := f.objective.Design
	c := &covariance{original: x, restore: identity(x.Width())}
	inflation, err := c.factorInformation(ctx, x, rows)
	if err != nil {
		return nil, err
	}
	suspects := lists.Filter(lists.UpTo(len(x.Scale)), func(j int) bool { return inflation[j] > severeInflation })
	if len(aliased) > 0 || slices.Max(inflation) > mildInflation && suitsQR(new(hessian.Cache).Planner(f.objective)) {
		basis, err := x.Orthogonalize(ctx, rows.Weights)
		if err != nil {
			return nil, err
		}
		if !slices.Equal(basis.Aliased, aliased) || basis.Width() == 0 {
			return nil, &CollinearError{slices.Compact(slices.Sorted(slices.Values(append(suspects, basis.Aliased...))))}
		}
		c.restore = kernel.Wrap(x.Width(), basis.Width(), basis.Restore(identity(basis.Width()).Data, basis.Width()))
		x = basis.Design
		if inflation, err = c.factorInformation(ctx, x, rows); err != nil {
			return nil, err
		}
	}
	switch worst := slices.Max(inflation); {
	case worst <= utterInflation && rows.clustered:
		c.spread, c.clusters, err = rows.clusterProducts(ctx, x)
		return c, err
	case worst <= utterInflation:
		c.spread = rows.outerProducts(ctx, x, rows.slopeProduct)
		return c, ctx.Err()
	case len(suspects) > 0:
		return nil, &CollinearError{suspects}
	default:
		return nil, errors.New("the information matrix is singular")
	}
}

func identity(size int) design.Mat {
	m := kernel.NewMat[float64](size, size)
	for j := range size {
		m.Row(j)[j] = 1
	}
	return m
}

// factorInformation forms H for x, and returns each column's largest variance inflation factor.
func (c *covariance) factorInformation(ctx context.Context, x *design.Design, rows fitted) (inflation []float64, err error) {
	h := rows.outerProducts(ctx, x, rows.curvature)
	if c.factor, _, err = spd.Factor(ctx, h, 0); err != nil {
		return nil, err
	}
	inflation = make([]float64, x.Width())
	for at := 0; at < h.Rows && ctx.Err() == nil; at++ {
		// The inverse's diagonal needs only the part of the factor from there on.
		column, diagonal, j := make([]float64, h.Rows-at), h.Row(at)[at], at%x.Width()
		column[0] = 1
		kernel.CholeskySolve(c.factor.Slice(at, h.Rows, at, h.Rows), column)
		if inflation[j] = max(inflation[j], column[0]*diagonal); diagonal == 0 {
			inflation[j] = math.Inf(1)
		}
	}
	return inflation, ctx.Err()
}

// outerProducts returns the matrix whose block (a, b) is the mean of factor·xxᵀ.
func (f fitted) outerProducts(ctx context.Context, x *design.Design, factor func(row, a, b int) float64) design.Mat {
	width := x.Width()
	sum := kernel.NewMat[float64](f.contrasts()*width, f.contrasts()*width)
	for a := range f.contrasts() {
		for b := a; b < f.contrasts() && ctx.Err() == nil; b++ {
			for _, sign := range []float64{1, -1} { // a Gram matrix takes no negative weight
				gram := x.Gram(ctx, f.sample(func(row int) float64 { return sign * factor(row, a, b) }), false)
				addSymmetric(sum.Slice(a*width, (a+1)*width, b*width, (b+1)*width), sign, gram)
				if a != b {
					addSymmetric(sum.Slice(b*width, (b+1)*width, a*width, (a+1)*width), sign, gram)
				}
			}
		}
	}
	return sum
}

// addSymmetric adds to dst a multiple of the symmetric matrix that has the given upper triangle.
func addSymmetric(dst design.Mat, multiple float64, upper design.Mat) {
	for i := range dst.Rows {
		for j := range dst.Cols {
			dst.Row(i)[j] += multiple * upper.Row(min(i, j))[max(i, j)]
		}
	}
}

// deviations returns the roots of both variances of the coefficients in the
// data's own units, contrast after contrast.
func (c *covariance) deviations(ctx context.Context) (plain, robust []float64) {
	size, kept, width := c.factor.Rows, c.restore.Cols, c.original.Width()
	plain, robust = make([]float64, size/kept*width), make([]float64, size/kept*width)
	kernel.ParallelChunks(ctx, len(plain), 1, func(at, _ int) {
		t, unit := c.combination(at % width)
		u := make([]float64, size)
		block := u[at/width*kept:][:kept]
		copy(block, t)
		kernel.CholeskySolve(c.factor, u)
		sandwich := 0.0
		for i := range u {
			sandwich += u[i] * kernel.Dot(c.spread.Row(i), u)
		}
		plain[at], robust[at] = unit*math.Sqrt(kernel.Dot(t, block)), unit*math.Sqrt(max(sandwich, 0))
	})
	return plain, robust
}

// combination returns the t for which the data's coefficient j is unit·tᵀw.
// The unit is kept apart because its square can overflow.
func (c *covariance) combination(j int) (t []float64, unit float64) {
	x := c.original
	if j < len(x.Scale) {
		return c.restore.Row(j), x.Scale[j]
	}
	t = slices.Clone(c.restore.Row(j)) // the intercept, moved from the centre to zero
	for k, shift := range x.Shift {
		kernel.Axpy(-shift*x.Scale[k], c.restore.Row(k), t)
	}
	return t, 1
}
