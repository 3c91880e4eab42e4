package optimize

import (
	"math"

	"github.com/nadir/nadir/internal/kernel"
)

// stationarity is the criterion for a problem that proves nothing. A short
// step or a small gradient shows only that a method is slow or that the units
// are small. So when the steps have become short it works out Newton's step,
// the distance to the stationary point in the units of x, and judges by that.
type stationarity struct {
	run     *Run
	trigger float64 // a step this short is worth a check
}

var errWithinTolerance = &ending{Converged, "Newton's step is within the tolerance"}

func (c *stationarity) check(previous, at *Point) error {
	if maxAbs(at.slope) == 0 {
		c.run.result.Gap = 0
		return &ending{Converged, "the gradient is zero"}
	}
	if previous == nil {
		return nil
	}
	moved := c.relative(at, difference(at.X, previous.X))
	if moved > c.trigger {
		return nil
	}
	if err := c.measure(at); err != nil {
		return err
	}
	if c.run.result.Gap <= c.run.settings.Tol {
		return errWithinTolerance
	}
	c.trigger = moved / 10
	return nil
}

func (c *stationarity) checkStalled(at *Point) error {
	step, err := c.newtonStep(at)
	if step == nil || !c.lostInRounding(at, step) {
		return err
	}
	if wrong, err := c.run.findWrongDerivative(at); wrong != "" || err != nil {
		return err
	}
	// The gradient may still resolve what f cannot. Newton's steps stop
	// shrinking only when it, too, is rounding error.
	result := &c.run.result
	for result.Gap > c.run.settings.Tol {
		gap := result.Gap
		next, err := c.run.At(c.run.project(at, 1, step))
		if err == nil && next.finite() {
			step, err = c.newtonStep(next)
		}
		if err != nil {
			return err
		}
		if !(result.Gap < gap/2) {
			result.Gap = gap
			return &ending{Converged, "the point is as near to stationary as float64 allows"}
		}
		at, result.X, result.F = next, next.X, next.F
	}
	return errWithinTolerance
}

// lostInRounding reports whether the gain that step promises is hidden by the
// rounding of f, of x, or of the fall so far.
func (c *stationarity) lostInRounding(at *Point, step []float64) bool {
	size := math.Abs(at.F) + epsilon*(c.run.start.F-at.F)
	for j, g := range at.Grad {
		size += math.Abs(g * at.X[j])
	}
	return -kernel.Dot(at.slope, step) <= unprovable*size
}

func (c *stationarity) measure(at *Point) error {
	_, err := c.newtonStep(at)
	return err
}

// newtonStep solves for the step and records its relative size as the gap. It
// returns nil if the curvature shows no minimum nearby.
func (c *stationarity) newtonStep(at *Point) ([]float64, error) {
	// Solving in units of each coordinate's size makes the answer independent of the user's.
	units := c.run.sizes(at)
	solver := CG{
		Precondition: func(dst, v []float64) {
			kernel.Times(dst, v, units)
			kernel.Times(dst, dst, units)
		},
		Tol:           1e-6,
		MaxIterations: min(4*len(at.X)+10, 1000),
	}
	solved, err := solver.Solve(restrict(c.run.Hessian(at), c.run.held(at)), scaled(-1, at.slope))
	c.run.result.Gap = math.Inf(1)
	// What a solve leaves of the gradient may hide a long step.
	if err != nil || !(solved.Residual <= 1e-2) {
		return nil, err
	}
	c.run.result.Gap = c.relative(at, solved.X)
	return solved.X, nil
}

// relative returns the largest change that step makes in a coordinate, as a
// share of its size. A coordinate on its way to zero has no size of its own, so
// it is given a small part of the largest it has been.
func (c *stationarity) relative(at *Point, step []float64) float64 {
	largest := 0.0
	for j, d := range step {
		if d != 0 {
			largest = max(largest, math.Abs(d)/max(math.Abs(at.X[j]), c.run.settings.Tol*c.run.extent[j]))
		}
	}
	return largest
}
