package optimize

import (
	"cmp"
	"errors"
	"fmt"
	"math"
)

// NewtonCG is the Hessian-free Newton method with an Armijo search (Nocedal and
// Wright, algorithm 7.1). It keeps few vectors, which suits problems with millions of variables.
type NewtonCG struct {
	Forcing   Forcing
	Nonconvex Nonconvex
	// MaxSteps limits the CG steps in one iteration. It defaults to 250.
	MaxSteps int
}

// Nonconvex says what [NewtonCG] does about negative curvature. [TrustRegion] is a fourth way.
type Nonconvex int

// The treatments of negative curvature.
const (
	Truncate    Nonconvex = iota // stop solving there, and follow that direction too
	Shift                        // solve with H + γI, raising γ until none is met
	GaussNewton                  // solve with [Point.GaussNewton], which has none
)

// maxInnerSteps bounds the work spent on one quadratic model, which by then has
// usually been solved beyond its own accuracy.
const maxInnerSteps = 250

func innerSteps(at *Point) int { return min(2*len(at.X)+10, maxInnerSteps) }

// Minimize implements [Method].
func (m NewtonCG) Minimize(r *Run, at *Point) error {
	switch {
	case m.MaxSteps < 0:
		return fmt.Errorf("a Newton step cannot take %d CG steps", m.MaxSteps)
	case m.Nonconvex == GaussNewton && at.GaussNewton == nil:
		return errors.New("the problem has no Gauss-Newton product")
	}
	var upkeep preconditioning
	forcing := forcingTerm{rule: m.Forcing}
	for r.Continue(at) {
		precondition, err := upkeep.at(r, at)
		if err != nil {
			return err
		}
		solver := CG{Precondition: precondition, Tol: forcing.next(at), MaxIterations: cmp.Or(m.MaxSteps, innerSteps(at))}
		if at, err = m.step(r, at, solver); err != nil {
			return err
		}
	}
	return nil
}

func (m NewtonCG) step(r *Run, at *Point, solver CG) (*Point, error) {
	hessian, b := r.Hessian(at), scaled(-1, at.Grad)
	if m.Nonconvex == GaussNewton {
		hessian = r.counted(at, at.GaussNewton)
	}
	step, err := solver.Solve(hessian, b)
	convex := step.Concave == nil
	for gamma := 0.0; m.Nonconvex == Shift && err == nil && step.Concave != nil && isFinite(gamma); {
		// Twice what that direction lacks, or if it is flat, enough for a step the size of x.
		gamma = cmp.Or(2*(gamma-step.curvature), maxAbs(b)/orOne(maxAbs(at.X)), math.Inf(1))
		step, err = solver.Solve(shifted(hessian, gamma), b)
	}
	if err != nil {
		return nil, err
	}
	at, err = r.newtonSearch(at, step.X, convex)
	if err == nil && step.Concave != nil && step.Iterations > 0 {
		return r.Wolfe(at, scaled(maxAbs(step.X)/maxAbs(step.Concave), step.Concave))
	}
	return at, err
}

// shifted returns a + γI.
func shifted(a Operator, gamma float64) Operator {
	return func(dst, v []float64) error {
		err := a(dst, v)
		axpy(gamma, v, dst)
		return err
	}
}

// newtonSearch follows a Newton step. Only a convex model says how far to go,
// so without one the search may lengthen the step. If the step is of no use,
// the gradient takes its place.
func (r *Run) newtonSearch(at *Point, d []float64, convex bool) (*Point, error) {
	search := r.Wolfe
	if convex {
		search = r.Armijo
	}
	if allFinite(d) && dot(at.slope, d) < 0 {
		return search(at, d)
	}
	return r.Wolfe(at, r.downhill(at))
}
