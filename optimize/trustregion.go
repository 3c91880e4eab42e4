package optimize

import (
	"cmp"
	"math"
	"slices"
)

// TrustRegion is the Hessian-free Newton method that minimises each quadratic
// model within a radius, and learns the radius from how well the models predict
// (Nocedal and Wright, algorithms 4.1 and 7.2). It suits functions that are far from convex.
type TrustRegion struct{}

// Minimize implements [Method].
func (TrustRegion) Minimize(r *Run, at *Point) error {
	var (
		upkeep  preconditioning
		forcing forcingTerm
		solver  = CG{MaxIterations: innerSteps(at)}
		guess   float64
		err     error
	)
	for r.Continue(at) {
		if solver.Precondition, err = upkeep.at(r, at); err != nil {
			return err
		}
		solver.Tol = forcing.next(at)
		if solver.Radius == 0 {
			solver.Radius = firstRadius(at, solver.Precondition)
			guess = solver.Radius
		}
		// A radius that has never been tested may span the whole valley, and a level place beyond it still gains a little.
		share := sufficientDecrease
		if solver.Radius == guess && r.start.Gap == nil {
			share = 0.25
		}
		if at, solver.Radius, err = r.trustedStep(at, solver, share); err != nil {
			return err
		}
	}
	return nil
}

// firstRadius is the length of the preconditioner's step, or else of x.
func firstRadius(at *Point, precondition func(dst, v []float64)) float64 {
	if precondition == nil {
		return orOne(norm(at.X))
	}
	step := make([]float64, len(at.X))
	precondition(step, at.Grad)
	return orOne(math.Sqrt(max(dot(step, at.Grad), 0)))
}

// trustedStep shrinks the region until a step gains a share of what its model
// promises. It returns the radius to go on with, which is zero if there is no such step.
func (r *Run) trustedStep(at *Point, solver CG, share float64) (*Point, float64, error) {
	hessian, b := r.Hessian(at), scaled(-1, at.Grad)
	for range maxTrials {
		step, err := solver.Solve(hessian, b)
		x := along(at.X, 1, step.X)
		if err != nil || slices.Equal(x, at.X) || !allFinite(x) {
			return at, 0, err
		}
		next, err := r.At(x)
		if err != nil {
			return nil, 0, err
		}
		agreement := -r.rise(at, next) / step.gain
		switch {
		case agreement > 0.75:
			solver.Radius = max(solver.Radius, 2*step.length)
		case !(agreement >= 0.25):
			solver.Radius = cmp.Or(step.length, solver.Radius) / 4
		}
		if agreement >= share {
			return next, solver.Radius, nil
		}
	}
	return at, 0, nil
}
