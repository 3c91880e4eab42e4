package optimize

import (
	"math"

	"github.com/nadir/nadir/internal/kernel"
)

// NewtonCG is the Hessian-free Newton method with an Armijo search (Nocedal and
// Wright, algorithm 7.1). It solves for each step more exactly as convergence
// quickens. At negative curvature it stops solving, and follows that direction
// too. It keeps few vectors, which suits problems with millions of variables.
type NewtonCG struct{}

// maxInnerSteps bounds the work spent on one quadratic model, which by then has
// usually been solved beyond its own accuracy.
const maxInnerSteps = 250

// Minimize implements [Method].
func (NewtonCG) Minimize(r *Run, at *Point) error {
	var upkeep preconditioning
	var forcing forcingTerm
	for r.Continue(at) {
		precondition, err := upkeep.at(r, at)
		if err != nil {
			return err
		}
		solver := CG{
			Precondition:  precondition,
			Tol:           forcing.next(at),
			MaxIterations: min(2*len(at.X)+10, maxInnerSteps),
		}
		step, err := solver.Solve(r.Hessian(at), scaled(-1, at.Grad))
		if err != nil {
			return err
		}
		at, err = r.newtonSearch(at, step.X, step.Concave == nil)
		if err == nil && step.Concave != nil && step.Iterations > 0 {
			at, err = r.Wolfe(at, scaled(maxAbs(step.X)/maxAbs(step.Concave), step.Concave))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A forcingTerm says how exactly to solve Newton's equation. It follows the rate
// at which the gradient is falling, so no work goes into a quadratic model while
// it is a poor one (the second choice of Eisenstat and Walker, 1996).
type forcingTerm struct{ gradient, last float64 }

func (f *forcingTerm) next(at *Point) float64 {
	size := maxAbs(at.Grad)
	unit := scaled(1/size, at.Grad)
	gradient, eta := size*math.Sqrt(kernel.Dot(unit, unit)), 0.5
	if f.gradient > 0 {
		// It may fall no faster than quadratically, in case one step was lucky.
		rate := gradient / f.gradient
		eta = min(eta, max(0.9*rate*rate, 0.9*f.last*f.last, 1e-6))
	}
	f.gradient, f.last = gradient, eta
	return eta
}

// newtonSearch follows a Newton step. Only a convex model says how far to go,
// so without one the search may lengthen the step. If the step is of no use,
// the gradient takes its place.
func (r *Run) newtonSearch(at *Point, d []float64, convex bool) (*Point, error) {
	search := r.Wolfe
	if convex {
		search = r.Armijo
	}
	if allFinite(d) && kernel.Dot(at.Grad, d) < 0 {
		return search(at, d)
	}
	return r.Wolfe(at, downhill(at))
}
