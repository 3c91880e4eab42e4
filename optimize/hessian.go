package optimize

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// Hessian returns the product with the second derivatives at a point: the
// problem's own, or else a difference of gradients.
func (r *Run) Hessian(at *Point) Operator {
	if at.Hessian != nil {
		return r.counted(at, at.Hessian)
	}
	var sizes []float64
	return func(dst, v []float64) error {
		if sizes == nil {
			if err := r.measureBends(cmp.Or(r.bends.at, at)); err != nil {
				return err
			}
			sizes = r.sizes(at)
		}
		if r.bends.at == nil { // the gap is proven, or the point is of a sample
			return r.differenceGradient(at, sizes, dst, v)
		}
		return r.differenceInParts(at, sizes, dst, v)
	}
}

// differenceInParts takes the coordinates that are far from their origins apart from the rest.
// A step that is short enough for the rest would not move them at all.
func (r *Run) differenceInParts(at *Point, sizes, dst, v []float64) error {
	var far []float64
	for j, x := range at.X {
		if v[j] != 0 && (sizes[j] < 1e-3*math.Abs(x) || r.far(at, j)) {
			if far == nil {
				far = make([]float64, len(v))
			}
			far[j] = v[j]
		}
	}
	if far == nil {
		return r.differenceGradient(at, sizes, dst, v)
	}
	part := make([]float64, len(v))
	if err := r.differenceGradient(at, sizes, part, far); err != nil {
		return err
	}
	if r.bends.any { // the step cannot be short, so the difference is central
		if err := r.differenceGradient(at, sizes, dst, scaled(-1, far)); err != nil {
			return err
		}
		part = scaled(0.5, difference(part, dst))
	}
	err := r.differenceGradient(at, sizes, dst, difference(v, far))
	axpy(1, part, dst)
	return err
}

// counted returns an operator of a point that is charged to the run, and checked.
func (r *Run) counted(at *Point, product Operator) Operator {
	return func(dst, v []float64) error {
		if err := r.ctx.Err(); err != nil {
			return err
		}
		r.result.HessianProducts++
		r.account.work += at.source.share
		if err := product(dst, v); err != nil {
			return fmt.Errorf("multiplying by the Hessian: %w", err)
		}
		if !allFinite(dst) && allFinite(v) {
			return errHessianNotFinite
		}
		return nil
	}
}

var errHessianNotFinite = &ending{Stalled, "the Hessian is not finite"}

// differenceGradient sets dst to (∇f(x + hv) − ∇f(x))/h, with the h that
// balances truncation against rounding (Nocedal and Wright, section 8.1).
func (r *Run) differenceGradient(at *Point, sizes, dst, v []float64) error {
	reach, rounding := 0.0, epsilon // of x, in sizes
	longest := 0
	for j, size := range sizes {
		if v[j] != 0 {
			rounding = max(rounding, epsilon*math.Abs(at.X[j])/size)
		}
		if share := math.Abs(v[j]) / size; share > reach {
			reach, longest = share, j
		}
	}
	if reach < 1e-300 {
		clear(dst)
		return nil
	}
	h := math.Sqrt(rounding) / reach
	if x := at.X[longest]; rounding > 2*epsilon { // a step that can be written
		h = cmp.Or((x+h*v[longest]-x)/v[longest], h)
	}
	for _, h := range []float64{h, -h} { // the edge of the domain may be on one side
		ahead, behind := r.straddle(at.X, h, v)
		near, err := r.Near(at, ahead)
		from := at
		if err == nil && behind != nil {
			from, err = r.Near(at, behind)
		}
		if err != nil {
			return err
		}
		if near.finite() && from.finite() {
			for j := range dst {
				dst[j] = (near.Grad[j] - from.Grad[j]) / h
			}
			return nil
		}
	}
	return errHessianNotFinite
}

// straddle returns two places within the bounds that are h·v apart. The second is nil if x serves.
func (r *Run) straddle(x []float64, h float64, v []float64) (ahead, behind []float64) {
	ahead = along(x, h, v)
	if !r.bounded() {
		return ahead, nil
	}
	for j, wanted := range ahead {
		if lower, upper := r.bounds(j); wanted < lower || wanted > upper {
			if behind == nil {
				behind = slices.Clone(x)
			}
			ahead[j], behind[j] = x[j], min(max(x[j]-h*v[j], lower), upper)
		}
	}
	return ahead, behind
}

// denseHessian returns a matrix whose upper triangle is the Hessian's.
func (r *Run) denseHessian(at *Point) (kernel.Mat[float64], error) {
	n := len(at.X)
	if at.DenseHessian != nil {
		r.account.work += at.source.share
		values, err := at.DenseHessian()
		switch {
		case err != nil:
			return kernel.Mat[float64]{}, fmt.Errorf("forming the Hessian: %w", err)
		case len(values) != n*n:
			return kernel.Mat[float64]{}, fmt.Errorf("the Hessian of %d variables has %d entries", n, len(values))
		}
		return kernel.Wrap(n, n, values), nil
	}
	h, product, axis := kernel.NewMat[float64](n, n), r.Hessian(at), make([]float64, n)
	for j := range n {
		axis[j] = 1
		if err := product(h.Row(j), axis); err != nil {
			return h, err
		}
		axis[j] = 0
	}
	return h, nil
}
