package optimize

import "cmp"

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
