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
	terms, err := Sampling{Share: m.HessianShare, CGSteps: m.MaxSteps}.open(r)
	if err != nil {
		return err
	}
	var forcing forcingTerm
	// More free variables than terms make the Hessian singular, so CG needs a radius.
	solver, scale := CG{MaxIterations: cmp.Or(m.MaxSteps, cgSteps(at))}, 0.0
	for r.Continue(at) {
		active := r.f.active(at)
		sample, err := terms.subsample(at, m.sampleSize(r.Terms(), len(at.X)-len(active)), r.Terms())
		if err != nil {
			return err
		}
		solver.Tol, solver.Radius = forcing.next(at), cmp.Or(solver.Radius, firstRadius(at, nil))
		d := r.f.twoMetricStep(at, active, scale, func(g []float64, fixed []int) []float64 {
			var step Solution
			step, err = solver.Solve(restrict(r.Hessian(sample), fixed), scaled(-1, g))
			return step.X
		})
		if err != nil {
			return err
		}
		evaluations := r.f.account.evaluations
		next, err := newtonSearch(r, at, d, true)
		if err != nil {
			return err
		}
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
	return nil
}

func (m OrthantNewton) sampleSize(terms, free int) int {
	return int(cmp.Or(m.HessianShare*float64(terms), max(0.05*float64(terms), 20*float64(free)))) + 1
}
