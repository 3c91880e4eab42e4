package optimize

import (
	"errors"
	"math"

	"github.com/nadir/nadir/internal/kernel"
)

// offSaddle returns a lower point along the direction of least curvature, if there is one.
func (r *Run) offSaddle(at *Point) (*Point, error) {
	d, err := r.flattest(at)
	if _, ours := verdict(err); ours || errors.Is(err, errMatrixNotFinite) {
		return nil, nil // a Hessian that is not finite shows no way down
	}
	if err != nil {
		return nil, err
	}
	for _, sign := range []float64{1, -1} {
		if lower, err := r.probeAlong(at, scaled(sign, d)); lower != nil || err != nil {
			return lower, err
		}
	}
	return nil, nil
}

// flattest returns the direction of least curvature, the size of x. It is worth
// trying even if that is positive, as it is just beside the stationary point of x³.
func (r *Run) flattest(at *Point) ([]float64, error) {
	// A coordinate that is pressed against a kink gets no unit, and so does not move.
	units, start := r.sizes(at), make([]float64, len(at.X))
	for j, onKink := range r.kinks(at.X) {
		start[j] = r.Rand().NormFloat64()
		if onKink == 1 && (at.Grad[j] != 0 || r.problem.weight(j) > 0) {
			units[j], start[j] = 0, 0
		}
	}
	hessian, inUnits := r.Hessian(at), make([]float64, len(units))
	s, err := Lanczos{Tol: 1e-3, Start: start}.Extremes(func(dst, v []float64) error {
		kernel.Times(inUnits, v, units)
		err := hessian(dst, inUnits)
		kernel.Times(dst, dst, units)
		return err
	}, len(units))
	if err != nil {
		return nil, err
	}
	kernel.Times(units, units, s.Least.Vector)
	return units, nil
}

// probeAlong takes ever longer steps until f rises, and returns the lowest point
// if it is lower than rounding and the slope can account for.
func (r *Run) probeAlong(at *Point, d []float64) (lowest *Point, err error) {
	noise := at.noise() + lostInFall(r.start.F, at.F)
	f, slope := at.F, math.Abs(dot(at.slope, d))
	for step := 0x1p-16; step <= 1; step *= 4 {
		x := along(at.X, step, d)
		r.clamp(x)
		next, err := r.At(x)
		if err != nil || !next.finite() || next.F > f+noise {
			return lowest, err
		}
		if f = next.F; f < at.F-noise-2*step*slope {
			lowest = next
		}
	}
	return lowest, nil
}
