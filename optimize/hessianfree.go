package optimize

import (
	"cmp"
	"math"
)

// HessianFree is Newton-CG as Martens (2010) adapted it to networks. It solves
// (B + λI)d = −g, where B is [Point.GaussNewton] if there is one and otherwise
// the Hessian. The damping λ follows how well each model predicts, as in
// Levenberg-Marquardt, and each solve starts from the last one's answer.
type HessianFree struct {
	// MaxSteps limits the CG steps in one iteration. It defaults to 250.
	MaxSteps int
	// Share, if set, takes B from a fresh sample of that share of the terms in each iteration.
	Share float64
}

// Minimize implements [Method].
func (m HessianFree) Minimize(r *Run, at *Point) error {
	var forcing forcingTerm
	var d []float64 // the latest step
	terms, damping := Sampling{Share: m.Share, CGSteps: m.MaxSteps}.open(r), safeDamping(at)
	return iteratePreconditioned(r, at, func(at *Point, precondition linearMap) *Point {
		sample := at
		if m.Share > 0 {
			sample = terms.subsample(at, terms.size(r.Terms()), r.Terms())
		}
		curvature := r.f.hessian(sample)
		if sample.GaussNewton != nil {
			curvature = r.f.counted(sample, sample.GaussNewton)
		}

		// A warm start often meets a loose tolerance by itself, and would then only be repeated.
		solver := CG{Precondition: precondition, Tol: min(forcing.next(at), 0.1), MaxIterations: cmp.Or(m.MaxSteps, cgSteps(at))}
		b, product := scaled(-1, at.Grad), make([]float64, len(at.X))
		if d != nil && allFinite(d) { // its best multiple is never a worse start than zero
			shifted(curvature, damping)(product, d)
			if multiple := dot(b, d) / math.Max(dot(d, product), 0); isFinite(multiple) {
				solver.Start = scaled(multiple, d)
			}
		}
		for range maxTrials { // where the Hessian is not positive, raise the damping until the sum is
			step := r.f.solve(solver, shifted(curvature, damping), b)
			d = step.X
			if step.Concave == nil {
				break
			}
			damping, solver.Start = cmp.Or(2*(damping-step.curvature), safeDamping(at)), nil
		}

		curvature(product, d)
		predicted := dot(b, d) - dot(d, product)/2 // by the undamped model
		next := newtonSearch(r, at, d, true)
		switch agreement := -r.f.rise(at, next) / predicted; {
		case !(agreement >= 0.25) || maxAbs(difference(next.X, at.X)) < 0.9*maxAbs(d):
			damping = max(3*damping, epsilon*safeDamping(at))
		case agreement > 0.75:
			damping /= 3
		}
		return next
	})
}

// safeDamping is one under which no step is longer than x.
func safeDamping(at *Point) float64 { return norm(at.Grad) / orOne(norm(at.X)) }
