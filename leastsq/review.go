package leastsq

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/optimize"
)

// A point that two cameras see along nearly one line may fit best at infinity. There is then no minimum, and a run would
// creep on to its limit. It stops if so many steps gain under so many tolerances, with a gap that is small all the same.
const (
	creepSteps, creepTolerances = 10, 1000
	creepGap                    = 0.01
)

// review may give the run its ending, or return a lower point that no step would find.
func (s *solver) review() (lower *optimize.Point, err error) {
	creeping := s.result.Iterations%creepSteps == 0 && s.fall(creepSteps) <= creepTolerances*s.options.Tol*s.at.F
	// The test may take a factorisation of its own, so it waits for steps that gain little.
	if s.fall(1) > 10*s.negligible() && !creeping {
		return nil, nil
	}
	const settled = "a Gauss-Newton step would gain no more than the tolerance, or than rounding"
	if s.at.F <= s.negligible() { // nothing is lower than zero
		s.result.Gap = 0
		s.end(optimize.Converged, settled)
		return nil, nil
	}
	step, err := s.normal.Solve(s.region.Hold(s.at, s.normal.norms), 0)
	if err != nil {
		return nil, err
	}
	gain := math.Abs(step.Gain)
	if step.Rough {
		gain = math.Inf(1)
	}
	s.result.Gap = gain / s.at.F
	restless := floats.MaxIdx(lists.Map(inUnits(step.Move, s.normal.norms), math.Abs))
	switch {
	case gain <= s.negligible():
		if lower, err = s.offSaddle(); lower == nil && err == nil {
			s.end(optimize.Converged, settled)
		}
	case creeping && gain > s.fall(creepSteps) && s.result.Gap <= creepGap:
		s.end(optimize.Stopped, "the sum has all but stopped falling, though parameter %d has not settled", restless)
	case s.idle > 1: // the second try began with no damping
		s.end(optimize.Stalled, "no step lowers the residuals, though parameter %d has not settled", restless)
	}
	return lower, err
}

func (s *solver) end(status optimize.Status, format string, args ...any) {
	s.result.Status, s.result.Reason = status, fmt.Sprintf(format, args...)
}

// fall returns the gain of the latest steps, or +Inf if there have not been so many.
func (s *solver) fall(steps int) float64 {
	if steps >= len(s.values) {
		return math.Inf(1)
	}
	return s.values[len(s.values)-1-steps] - s.at.F
}

// negligible is a gain that is within the tolerance, the rounding of the sum, or the rounding of the parameters.
func (s *solver) negligible() float64 {
	spacing := epsilon * floats.Norm(floats.MulTo(make([]float64, len(s.at.X)), s.at.X, s.normal.norms), 2)
	return max(s.options.Tol*s.at.F, 4*s.at.Rounding, spacing*spacing)
}

// offSaddle returns a lower point along a direction of negative curvature, or nil. A symmetric start, such as
// zeros for a product of factors, leads to a saddle that the Jacobian cannot show.
func (s *solver) offSaddle() (*optimize.Point, error) {
	const products, tries = 10, 12
	at, scales := s.at, make([]float64, len(s.at.X))
	for j, norm := range s.normal.norms {
		if !s.objective.fixed[j] && !s.region.Presses(at, j) {
			scales[j] = 1 / cmp.Or(norm, 1)
		}
	}
	spectrum, err := optimize.Lanczos{MaxIterations: products}.Extremes(func(dst, v []float64) error {
		s.result.HessianProducts++
		product, err := s.objective.hessianProduct(s.ctx, at.X, floats.MulTo(dst, v, scales))
		if floats.MulTo(dst, product, scales); err == nil && slices.ContainsFunc(dst, kernel.NotFinite) {
			return errJacobian
		}
		return err
	}, len(scales))
	switch least := spectrum.Least; {
	case errors.Is(err, errJacobian): // the residuals have no second derivatives here
		return nil, nil
	case err != nil || least.Value >= 0:
		return nil, err
	}
	floats.Mul(scales, spectrum.Least.Vector)
	// The first length is that at which the curvature alone would bring the sum to zero.
	for length, try := math.Sqrt(-2*at.F/spectrum.Least.Value), 0; try < tries; length, try = -length/3, try+1 {
		to, err := s.evaluate(s.region.Clamp(floats.AddScaledTo(make([]float64, len(scales)), at.X, length, scales)))
		if err != nil {
			return nil, err
		}
		if to.F < at.F-s.negligible() && !slices.ContainsFunc(to.Grad, kernel.NotFinite) {
			return to, nil
		}
	}
	return nil, nil
}
