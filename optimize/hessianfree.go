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
	h := hessianFree{sampler: Sampling{Share: m.Share, CGSteps: m.MaxSteps}.open(r), damping: safeDamping(at)}
	return iteratePreconditioned(r, at, h.step)
}

// safeDamping is one under which no step is longer than x.
func safeDamping(at *Point) float64 { return norm(at.Grad) / orOne(norm(at.X)) }

type hessianFree struct {
	*sampler
	forcing forcingTerm
	damping float64
	last    []float64 // the last solve's answer
}

func (h *hessianFree) step(at *Point, precondition linearMap) *Point {
	// A warm start often meets a loose tolerance by itself, and would then only be repeated.
	solver := CG{Precondition: precondition, Tol: min(h.forcing.next(at), 0.1), MaxIterations: cmp.Or(h.CGSteps, cgSteps(at))}
	d, predicted := h.dampedStep(at, h.curvature(at), solver)
	next := newtonSearch(h.run, at, d, true)
	h.last = d
	switch agreement := -h.run.f.rise(at, next) / predicted; {
	case !(agreement >= 0.25) || maxAbs(difference(next.X, at.X)) < 0.9*maxAbs(d):
		h.damping = max(3*h.damping, epsilon*safeDamping(at))
	case agreement > 0.75:
		h.damping /= 3
	}
	return next
}

func (h *hessianFree) curvature(at *Point) linearMap {
	r := h.run
	if h.Share > 0 {
		at = h.subsample(at, h.size(r.Terms()), r.Terms())
	}
	if at.GaussNewton == nil {
		return r.f.hessian(at)
	}
	return r.f.counted(at, at.GaussNewton)
}

// dampedStep returns a step and the fall that the undamped model predicts for it.
// Where the Hessian is not positive it raises the damping until the sum is.
func (h *hessianFree) dampedStep(at *Point, curvature linearMap, solver CG) (d []float64, predicted float64) {
	b, product := scaled(-1, at.Grad), make([]float64, len(at.X))
	if h.last != nil && allFinite(h.last) { // the best multiple of the last answer is never a worse start than zero
		shifted(curvature, h.damping)(product, h.last)
		if multiple := dot(b, h.last) / math.Max(dot(h.last, product), 0); isFinite(multiple) {
			solver.Start = scaled(multiple, h.last)
		}
	}
	for range maxTrials {
		step := h.run.f.solve(solver, shifted(curvature, h.damping), b)
		d = step.X
		if step.Concave == nil {
			break
		}
		h.damping, solver.Start = cmp.Or(2*(h.damping-step.curvature), safeDamping(at)), nil
	}
	curvature(product, d)
	return d, dot(b, d) - dot(d, product)/2
}
