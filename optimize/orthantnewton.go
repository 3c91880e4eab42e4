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
	solver, scale := CG{MaxIterations: cmp.Or(m.MaxSteps, innerSteps(at))}, 0.0
	for r.Continue(at) {
		held := r.held(at)
		hessian, err := m.hessian(terms, at, len(at.X)-len(held))
		if err != nil {
			return err
		}
		solver.Tol, solver.Radius = forcing.next(at), cmp.Or(solver.Radius, firstRadius(at, nil))
		d, err := r.stepFree(at, held, scale, func(g []float64, fixed []int) ([]float64, error) {
			step, err := solver.Solve(restrict(hessian, fixed), scaled(-1, g))
			return step.X, err
		})
		if err != nil {
			return err
		}
		evaluations := r.result.Evaluations
		next, err := r.newtonSearch(at, d, true)
		if err != nil {
			return err
		}
		s, y := difference(next.X, at.X), difference(next.Grad, at.Grad)
		if r.result.Evaluations == evaluations+1 { // the whole step was taken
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

func (m OrthantNewton) hessian(s *sampler, at *Point, free int) (Operator, error) {
	r := s.run
	terms := float64(r.Terms())
	size := int(cmp.Or(m.HessianShare*terms, max(0.05*terms, 20*float64(free)))) + 1
	if size >= r.Terms() {
		return r.Hessian(at), nil
	}
	sample, err := r.AtSample(s.draw(size), at.X)
	if err != nil {
		return nil, err
	}
	return r.Hessian(sample), nil
}
