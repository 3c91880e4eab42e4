package optimize

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

var errHessianNotFinite = endAs(Stalled, "the Hessian is not finite")

// hessian returns the Hessian product at a point: the problem's own, or else a difference of gradients.
func (f *evaluator) hessian(at *Point) linearMap {
	if at.Hessian != nil {
		return f.counted(at, at.Hessian)
	}
	return (&differences{f: f, at: at}).product
}

// counted returns an operator of a point that is charged to the run, and checked.
func (f *evaluator) counted(at *Point, product Operator) linearMap {
	return func(dst, v []float64) {
		if !f.ready() {
			return
		}
		f.account.products++
		f.account.work += at.source.share
		if err := product(dst, v); err != nil {
			f.fail(fmt.Errorf("multiplying by the Hessian: %w", err))
		} else if !allFinite(dst) && allFinite(v) {
			f.fail(errHessianNotFinite)
		}
	}
}

// operator returns a product that reports the evaluator's error.
func (f *evaluator) operator(a linearMap) Operator {
	return func(dst, v []float64) error {
		a(dst, v)
		return f.takeErr()
	}
}

// solve and extremes run the Krylov methods, and keep any error.
func (f *evaluator) solve(solver CG, a linearMap, b []float64) Solution {
	s, err := solver.Solve(f.operator(a), b)
	f.fail(err)
	return s
}

func (f *evaluator) extremes(method Lanczos, a linearMap, n int) Spectrum {
	s, err := method.Extremes(f.operator(a), n)
	f.fail(err)
	return s
}

// differences find Hessian products at a point from the gradients near it.
type differences struct {
	f     *evaluator
	at    *Point
	sizes []float64 // of the coordinates; nil until the first product
}

// product takes the coordinates that are far from their origins apart from the
// rest, because a step that is short enough for the rest would not move them at all.
func (d *differences) product(dst, v []float64) {
	scales := d.f.scales
	if d.sizes == nil {
		measureLinearity(d.f, cmp.Or(scales.linearity.at, d.at)) // an earlier measurement serves
		d.sizes = scales.sizes(d.at)
	}
	far := d.farPart(v)
	if far == nil {
		d.forward(dst, v)
		return
	}
	part := make([]float64, len(v))
	d.forward(part, far)
	if scales.linearity.shortened { // the step cannot be short, so the difference is central
		d.forward(dst, scaled(-1, far))
		part = scaled(0.5, difference(part, dst))
	}
	d.forward(dst, difference(v, far))
	axpy(1, part, dst)
}

// farPart returns v in the coordinates that are far from their origins, or nil if it moves none of them.
func (d *differences) farPart(v []float64) (far []float64) {
	if d.f.scales.linearity.at == nil { // the gap is proven, or the point is of a sample
		return nil
	}
	for j, x := range d.at.X {
		if v[j] != 0 && (d.sizes[j] < 1e-3*math.Abs(x) || d.f.scales.farFromOrigin(d.at, j)) {
			if far == nil {
				far = make([]float64, len(v))
			}
			far[j] = v[j]
		}
	}
	return far
}

// forward sets dst to (∇f(x + hv) − ∇f(x))/h, with the h that
// balances truncation against rounding (Nocedal and Wright, section 8.1).
func (d *differences) forward(dst, v []float64) {
	length, rounding := 0.0, d.at.gradientError() // of v and of x, in sizes
	at, longest := d.at, 0
	for j, size := range d.sizes {
		if v[j] != 0 {
			rounding = max(rounding, epsilon*math.Abs(at.X[j])/size)
		}
		if share := math.Abs(v[j]) / size; share > length {
			length, longest = share, j
		}
	}
	if length < 1e-300 {
		clear(dst)
		return
	}
	h := math.Sqrt(rounding) / length
	if x := at.X[longest]; rounding > 2*epsilon { // a step that can be written
		h = cmp.Or((x+h*v[longest]-x)/v[longest], h)
	}
	for _, h := range []float64{h, -h} { // the edge of the domain may be on one side
		ahead, behind := d.straddle(h, v)
		near, from := d.f.evaluate(at.source, ahead), at
		if behind != nil {
			from = d.f.evaluate(at.source, behind)
		}
		if near.finite() && from.finite() {
			for j := range dst {
				dst[j] = (near.Grad[j] - from.Grad[j]) / h
			}
			return
		}
	}
	d.f.fail(errHessianNotFinite)
}

// straddle returns two places within the bounds that are h·v apart. The second is nil if the point itself serves.
func (d *differences) straddle(h float64, v []float64) (ahead, behind []float64) {
	x := d.at.X
	ahead = along(x, h, v)
	if !d.f.bounded() {
		return ahead, nil
	}
	for j, wanted := range ahead {
		if lower, upper := d.f.bounds(j); wanted < lower || wanted > upper {
			if behind == nil {
				behind = slices.Clone(x)
			}
			ahead[j], behind[j] = x[j], min(max(x[j]-h*v[j], lower), upper)
		}
	}
	return ahead, behind
}
