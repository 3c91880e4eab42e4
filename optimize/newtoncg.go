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

// cgSteps is the default limit on the CG steps for one quadratic model, which
// by then has usually been solved beyond its own accuracy.
func cgSteps(at *Point) int { return min(2*len(at.X)+10, 250) }

// Minimize implements [Method].
func (m NewtonCG) Minimize(r *Run, at *Point) error {
	switch {
	case m.MaxSteps < 0:
		return fmt.Errorf("a Newton step cannot take %d CG steps", m.MaxSteps)
	case m.Nonconvex == GaussNewton && at.GaussNewton == nil:
		return errors.New("the problem has no Gauss-Newton product")
	}
	forcing := forcingTerm{rule: m.Forcing}
	return iteratePreconditioned(r, at, func(at *Point, precondition linearMap) *Point {
		solver := CG{Precondition: precondition, Tol: forcing.next(at), MaxIterations: cmp.Or(m.MaxSteps, cgSteps(at))}
		hessian, b := r.f.hessian(at), scaled(-1, at.Grad)
		if m.Nonconvex == GaussNewton {
			hessian = r.f.counted(at, at.GaussNewton)
		}
		step := r.f.solve(solver, hessian, b)
		convex := step.Concave == nil
		for gamma := 0.0; m.Nonconvex == Shift && step.Concave != nil && isFinite(gamma); {
			// Twice what that direction lacks, or if it is flat, enough for a step the size of x.
			gamma = cmp.Or(2*(gamma-step.curvature), maxAbs(b)/orOne(maxAbs(at.X)), math.Inf(1))
			step = r.f.solve(solver, shifted(hessian, gamma), b)
		}
		at = newtonSearch(r, at, step.X, convex)
		if step.Concave != nil && step.Iterations > 0 {
			return wolfe(r.f, at, scaled(maxAbs(step.X)/maxAbs(step.Concave), step.Concave), looseSearch)
		}
		return at
	})
}

// Forcing says how exactly [NewtonCG] solves Newton's equation: until the
// residual is η times the gradient g. That sets its rate of convergence.
type Forcing int

// The forcing sequences. No η is above ½.
const (
	// Adaptive follows the rate at which g is falling, so no work goes into a
	// quadratic model while it is a poor one (the second choice of Eisenstat and Walker, 1996).
	Adaptive    Forcing = iota
	Linear              // η = ½
	Superlinear         // η = √(‖g‖/‖g₀‖)
	Quadratic           // η = ‖g‖/‖g₀‖
)

// A forcingTerm gives η at each iterate.
type forcingTerm struct {
	rule              Forcing
	first             float64 // the first gradient's norm
	gradient, last, f float64 // the gradient's norm, η and the function at the previous iterate
}

func (f *forcingTerm) next(at *Point) float64 {
	gradient, eta := norm(at.slope), 0.5
	f.first = cmp.Or(f.first, gradient)
	switch {
	case f.gradient > 0 && at.Gap == nil && f.f-at.F <= at.noise():
		// A loose solve sees only the steep directions, and they have nothing left to give.
		eta = 1e-8
	case f.rule == Superlinear:
		eta = min(eta, math.Sqrt(gradient/f.first))
	case f.rule == Quadratic:
		eta = min(eta, max(gradient/f.first, epsilon))
	case f.rule == Adaptive && f.gradient > 0:
		// It may fall no faster than quadratically, in case one step was lucky.
		rate := gradient / f.gradient
		eta = min(eta, max(0.9*rate*rate, 0.9*f.last*f.last, 1e-6))
	}
	f.gradient, f.last, f.f = gradient, eta, at.F
	return eta
}

// OrthantNewton is Newton-CG on the free variables of one orthant at a time, for
// a problem with an L1 term or bounds (Byrd, Chin, Nocedal and Wu, 2012).
type OrthantNewton struct {
	// HessianShare is the share of the terms that the Hessian is taken from, if the
	// problem has terms. It defaults to 5%, or 20 for each free variable if that is more.
	HessianShare float64
	// MaxSteps limits the CG steps in one iteration. It defaults to 250.
	MaxSteps int
}

// Traits says that it takes an L1 term and bounds.
func (OrthantNewton) Traits() Traits { return Traits{L1: true, Bounds: true} }

// Minimize implements [Method].
func (m OrthantNewton) Minimize(r *Run, at *Point) error {
	terms := Sampling{Share: m.HessianShare, CGSteps: m.MaxSteps}.open(r)
	var forcing forcingTerm
	// More free variables than terms make the Hessian singular, so CG needs a radius.
	solver, scale := CG{MaxIterations: cmp.Or(m.MaxSteps, cgSteps(at))}, 0.0
	for r.Continue(at) {
		active := r.f.active(at)
		size := cmp.Or(m.HessianShare*float64(r.Terms()), max(0.05*float64(r.Terms()), 20*float64(len(at.X)-len(active))))
		hessian := r.f.hessian(terms.subsample(at, int(size)+1, r.Terms()))
		solver.Tol, solver.Radius = forcing.next(at), cmp.Or(solver.Radius, firstRadius(at, nil))
		d := r.f.twoMetricStep(at, active, scale, func(g []float64, fixed []int) []float64 {
			return r.f.solve(solver, restrict(hessian, fixed), scaled(-1, g)).X
		})
		evaluations := r.f.account.evaluations
		next := newtonSearch(r, at, d, true)
		s, y := difference(next.X, at.X), difference(next.Grad, at.Grad)
		if r.f.account.evaluations == evaluations+1 { // the whole step was taken
			solver.Radius = max(solver.Radius, 2*norm(d))
		} else {
			solver.Radius = 2 * norm(s)
		}
		if sy := dot(s, y); sy > 0 {
			scale = sy / dot(y, y)
		}
		at = next
	}
	return r.f.takeErr()
}
