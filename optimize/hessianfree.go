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
	s, err := Sampling{Share: m.Share, CGSteps: m.MaxSteps}.open(r)
	if err != nil {
		return err
	}
	h := hessianFree{sampler: s, damping: safeDamping(at)}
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

func (h *hessianFree) step(at *Point, precondition linearMap) (*Point, error) {
	// A warm start often meets a loose tolerance by itself, and would then only be repeated.
	solver := CG{Precondition: precondition, Tol: min(h.forcing.next(at), 0.1), MaxIterations: cmp.Or(h.CGSteps, cgSteps(at))}
	curvature, err := h.curvature(at)
	if err != nil {
		return nil, err
	}
	d, predicted, err := h.dampedStep(at, curvature, solver)
	if err != nil {
		return nil, err
	}
	next, err := newtonSearch(h.run, at, d, true)
	if err != nil {
		return nil, err
	}
	h.last = d
	switch agreement := -h.run.f.rise(at, next) / predicted; {
	case !(agreement >= 0.25) || maxAbs(difference(next.X, at.X)) < 0.9*maxAbs(d):
		h.damping = max(3*h.damping, epsilon*safeDamping(at))
	case agreement > 0.75:
		h.damping /= 3
	}
	return next, nil
}

func (h *hessianFree) curvature(at *Point) (_ Operator, err error) {
	r := h.run
	if h.Share > 0 {
		if at, err = h.subsample(at, h.size(r.Terms()), r.Terms()); err != nil {
			return nil, err
		}
	}
	if at.GaussNewton == nil {
		return r.Hessian(at), nil
	}
	return r.f.counted(at, at.GaussNewton), nil
}

// dampedStep returns a step and the fall that the undamped model predicts for it.
// Where the Hessian is not positive it raises the damping until the sum is.
func (h *hessianFree) dampedStep(at *Point, curvature Operator, solver CG) (d []float64, predicted float64, err error) {
	b, product := scaled(-1, at.Grad), make([]float64, len(at.X))
	if solver.Start, err = warmStart(shifted(curvature, h.damping), b, h.last, product); err != nil {
		return nil, 0, err
	}
	for range maxTrials {
		step, err := solver.Solve(shifted(curvature, h.damping), b)
		if err != nil {
			return nil, 0, err
		}
		d = step.X
		if step.Concave == nil {
			break
		}
		h.damping, solver.Start = cmp.Or(2*(h.damping-step.curvature), safeDamping(at)), nil
	}
	err = curvature(product, d)
	return d, dot(b, d) - dot(d, product)/2, err
}

// warmStart returns the multiple of d that best solves Ax = b, which is never worse than zero.
func warmStart(a Operator, b, d, product []float64) ([]float64, error) {
	if d == nil || !allFinite(d) {
		return nil, nil
	}
	if err := a(product, d); err != nil {
		return nil, err
	}
	if multiple := dot(b, d) / math.Max(dot(d, product), 0); isFinite(multiple) {
		return scaled(multiple, d), nil
	}
	return nil, nil
}
