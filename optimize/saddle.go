package optimize

import (
	"errors"
	"math"

	"github.com/nadir/nadir/internal/kernel"
)

// clearCurvature is a share of the greatest eigenvalue that errors in a Hessian do not reach.
const clearCurvature = 1e-4

// offSaddle returns a lower point along the direction of least curvature, if there is one.
func (r *Run) offSaddle(at *Point) (*Point, error) {
	if r.seen.convex {
		return nil, nil
	}
	d, curvature, err := r.flattest(at)
	if _, ours := verdict(err); ours || errors.Is(err, errMatrixNotFinite) {
		return nil, nil // a Hessian that is not finite shows no way down
	}
	if err != nil {
		return nil, err
	}
	for _, sign := range []float64{1, -1} {
		if lower, err := r.probeAlong(at, scaled(sign, d), curvature); lower != nil || err != nil {
			return lower, err
		}
	}
	return nil, nil
}

// pressed lists the coordinates that are on a kink, and cannot leave it for free.
func (r *Run) pressed(at *Point) (list []int) {
	for j, onKink := range r.kinks(at.X) {
		if onKink == 1 && (at.Grad[j] != 0 || r.problem.weight(j) > 0) {
			list = append(list, j)
		}
	}
	return list
}

// flattest returns the direction of least curvature, the size of x, and that curvature as a share of the greatest.
// It is worth trying even if that is positive, as it is just beside the stationary point of x³.
func (r *Run) flattest(at *Point) (d []float64, curvature float64, err error) {
	pressed, random, start := r.pressed(at), r.Rand(), make([]float64, len(at.X))
	for j := range start {
		start[j] = random.NormFloat64()
	}
	zeroAt(start, pressed)
	units, err := r.balanced(at, pressed)
	if err != nil {
		return nil, 0, err
	}
	hessian, inUnits := r.Hessian(at), make([]float64, len(units))
	// A descent that took long shows a wide spectrum, which takes Lanczos's method longer too.
	products := min(max(fewVariables, int(r.account.passes()/8)), lanczosLimit(len(units)))
	solver := Lanczos{Tol: 1e-3, Start: start, MaxIterations: products}
	s, err := solver.Extremes(func(dst, v []float64) error {
		kernel.Times(inUnits, v, units)
		err := hessian(dst, inUnits)
		kernel.Times(dst, dst, units)
		return err
	}, len(units))
	if err != nil {
		return nil, 0, err
	}
	greatest, length := orOne(math.Abs(s.Greatest.Value)), 0.0
	// An entry that is within the vector's error would only add curvature, and hide a fall of the third order.
	doubt := min(100*s.Least.Residual/greatest+1e-8, 1e-3*maxAbs(s.Least.Vector))
	for j, entry := range s.Least.Vector {
		if units[j] *= entry; math.Abs(entry) < doubt {
			units[j] = 0
		}
		length = max(length, math.Abs(units[j])/r.reach(at, j))
	}
	return scaled(1/orOne(length), units), s.Least.Value / greatest, nil
}

// probeAlong takes ever longer steps, and returns the lowest point if it is lower than rounding and the slope can
// account for. Where f is nearly flat a rise may come from an error in d, so only a clear curvature ends the search.
func (r *Run) probeAlong(at *Point, d []float64, curvature float64) (lowest *Point, err error) {
	noise := at.noise() + lostInFall(r.start.F, at.F)
	f, slope := at.F, math.Abs(dot(at.slope, d))
	first := r.firstStep(at, d, 0x1p-16)
	for j, size := range r.sizes(at) {
		first = min(first, 0x1p-16*size/math.Abs(d[j]))
	}
	// A coordinate at zero has no size, so a concave or steepening direction is followed while f stays level.
	concave, last := curvature < -clearCurvature, slope
	for step := max(first, leastShare); step <= 1 || concave && lowest == nil && step < 1/leastShare; step *= 4 {
		x := along(at.X, step, d)
		r.clamp(x)
		next, err := r.visit(x)
		if next == nil || next.F > f+noise && (lowest != nil || curvature > clearCurvature || step > 1) {
			return lowest, err
		}
		if next.F < min(f, at.F-noise-2*step*slope) && !r.negligible(at, next) {
			lowest, f = next, next.F
		}
		steepness := -dot(next.slope, d)
		concave, last = curvature < -clearCurvature || steepness > 2*last, math.Abs(steepness)
	}
	return lowest, nil
}
