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
	var forcing forcingTerm
	var radius float64 // zero at the start, and after a failure
	var guess float64  // the radius before any step had tested it
	// Each iteration shrinks the region until a step gains enough of what its model predicts.
	return iteratePreconditioned(r, at, func(at *Point, precondition linearMap) *Point {
		if radius == 0 {
			radius = firstRadius(at, precondition)
			guess = radius
		}
		// A radius that has never been tested may span the whole valley, and a level place beyond it still gains a little.
		enough := sufficientDecrease
		if radius == guess && r.scales.start.Gap == nil {
			enough = 0.25
		}
		solver := CG{Precondition: precondition, Tol: forcing.next(at), MaxIterations: cgSteps(at)}
		hessian, b := r.f.hessian(at), scaled(-1, at.Grad)
		for range maxTrials {
			solver.Radius = radius
			step := r.f.solve(solver, hessian, b)
			x := along(at.X, 1, step.X)
			if slices.Equal(x, at.X) || !allFinite(x) || r.f.err != nil {
				break
			}
			next := r.f.at(x)
			agreement := -r.f.rise(at, next) / step.gain
			switch {
			case agreement > 0.75:
				radius = max(radius, 2*step.length)
			case !(agreement >= 0.25):
				radius = cmp.Or(step.length, radius) / 4
			}
			if agreement >= enough {
				return next
			}
		}
		radius = 0
		return at
	})
}

// firstRadius is the length of the preconditioner's step, or else of x.
func firstRadius(at *Point, precondition linearMap) float64 {
	if precondition == nil {
		return orOne(norm(at.X))
	}
	step := make([]float64, len(at.X))
	precondition(step, at.Grad)
	return orOne(math.Sqrt(max(dot(step, at.Grad), 0)))
}
