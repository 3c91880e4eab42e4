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
	var (
		upkeep  preconditioning
		forcing forcingTerm
	)
	h := hessianFree{sampler: s, damping: cautious(at)}
	for r.Continue(at) {
		precondition, err := upkeep.at(r, at)
		if err != nil {
			return err
		}
		// A warm start often meets a loose tolerance by itself, and would then only be repeated.
		solver := CG{Precondition: precondition, Tol: min(forcing.next(at), 0.1), MaxIterations: cmp.Or(m.MaxSteps, innerSteps(at))}
		if at, err = h.step(at, solver); err != nil {
			return err
		}
	}
	return nil
}

// cautious is a damping under which no step is longer than x.
func cautious(at *Point) float64 { return norm(at.Grad) / orOne(norm(at.X)) }

type hessianFree struct {
	*sampler
	damping float64
	last    []float64 // the last solve's answer
}

func (h *hessianFree) step(at *Point, solver CG) (*Point, error) {
	curvature, err := h.curvature(at)
	if err != nil {
		return nil, err
	}
	d, promised, err := h.dampedStep(at, curvature, solver)
	if err != nil {
		return nil, err
	}
	next, err := h.run.newtonSearch(at, d, true)
	if err != nil {
		return nil, err
	}
	h.last = d
	switch agreement := -h.run.rise(at, next) / promised; {
	case !(agreement >= 0.25) || maxAbs(difference(next.X, at.X)) < 0.9*maxAbs(d):
		h.damping = max(3*h.damping, epsilon*cautious(at))
	case agreement > 0.75:
		h.damping /= 3
	}
	return next, nil
}

func (h *hessianFree) curvature(at *Point) (_ Operator, err error) {
	r := h.run
	if size := h.size(r.Terms()); h.Share > 0 && size < r.Terms() {
		if at, err = r.AtSample(h.draw(size), at.X); err != nil {
			return nil, err
		}
	}
	if at.GaussNewton == nil {
		return r.Hessian(at), nil
	}
	return r.counted(at, at.GaussNewton), nil
}

// dampedStep returns a step and the fall that the undamped model promises for it.
// Where the Hessian is not positive it raises the damping until the sum is.
func (h *hessianFree) dampedStep(at *Point, curvature Operator, solver CG) (d []float64, promised float64, err error) {
	b, product := scaled(-1, at.Grad), make([]float64, len(at.X))
	if solver.Start, err = warmStart(shifted(curvature, h.damping), b, h.last, product); err != nil {
		return nil, 0, err
	}
	for range maxTrials {
		step, err := solver.Solve(shifted(curvature, h.damping), b)
		if err != nil {
			return nil, 0, err
		}
		if d = step.X; step.Concave == nil {
			break
		}
		h.damping, solver.Start = cmp.Or(2*(h.damping-step.curvature), cautious(at)), nil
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
