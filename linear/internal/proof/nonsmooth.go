package proof

import (
	"math"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/linear/internal/glm"
	"github.com/nadir/nadir/linear/internal/hessian"
	"github.com/nadir/nadir/optimize"
)

// Nonsmooth is [Smooth] for an objective with an L1 penalty, bounds, or features that its L2 penalty leaves free.
//
// The loss's own slopes are the first dual point to try. They fail if a free coefficient's gradient is not zero, and are
// loose when others' are not quite right. Then it calls tighten, with the [Bound.Estimate]. That returns what
// [ByStep] or [ByProducts] proves, or +Inf if the point is not yet worth the work.
func Nonsmooth(p *glm.Point, want float64, tighten func(estimate float64) (float64, error)) (float64, error) {
	b := BySlopes(p)
	if math.IsInf(want, 1) || b.Gap > want {
		tighter, err := tighten(b.Estimate)
		if err != nil {
			return 0, err
		}
		b.Gap = min(b.Gap, tighter)
	}
	if b.Gap <= want && b.Gap < b.Objective { // a gap of f says only that no loss is negative
		return b.Gap, CheckFreeFeatures(p)
	}
	return b.Gap, nil
}

// BySlopes bounds the gap by the loss's own slopes, with no pass.
func BySlopes(p *glm.Point) Bound { return nonsmoothGap(p, ownSlopes(p)) }

// ByStep bounds the gap by any step. The proximal Newton step gives a tight bound.
func ByStep(p *glm.Point, d []float64) float64 { return nonsmoothGap(p, afterStep(p, d)).Gap }

// ByProducts is [ByStep] for when no column can be read by itself. It finds Newton's step by Hessian products alone,
// in the coefficients that are outside the active set.
func ByProducts(p *glm.Point, hessians *hessian.Cache, want float64) (float64, error) {
	solverOn, best := hessians.Restricted(p), math.Inf(1)
	d, slope := make([]float64, len(p.X)), p.Grad // of the quadratic model, after the step d
	for range rounds {
		free, violations := freeVariables(p, slope)
		solve, err := solverOn(free)
		if err != nil {
			return 0, err
		}
		solver := optimize.CG{Tol: 1e-8, MaxIterations: 500, Stop: closeEnough(p, free, violations, want)}
		solver.Precondition = func(dst, v []float64) { solve(dst[:copy(dst, v)]) }
		solved, err := solver.Solve(hessianOn(p, free), violations)
		if err != nil {
			return 0, err
		}
		for at, id := range free {
			d[id] -= solved.X[at]
		}
		a := afterStep(p, d)
		if p.Intercepts() > 0 && balanceIntercepts(p, d, a.grad) {
			a = afterStep(p, d)
		}
		best = min(best, nonsmoothGap(p, a).Gap)
		if !a.feasible || best <= want || a.divergence > want {
			break
		}
		slope = a.grad
		p.AddPenalty(slope, d)
	}
	return best, p.Ctx.Err()
}

// freeVariables lists the coefficients that are off zero and their bounds, or that their slopes push off, with their violations.
func freeVariables(p *glm.Point, slope []float64) (ids []int, violations []float64) {
	for id, x := range p.X {
		t := p.Term(id / p.Outputs)
		if v := t.Violation(x, slope[id]); v != 0 || x != 0 && x > t.Lower && x < t.Upper {
			ids, violations = append(ids, id), append(violations, v)
		}
	}
	return ids, violations
}

// closeEnough returns the test that ends a solve in the free variables: their slopes are as close
// as the proof needs, or it has found more to gain than the proof could allow.
func closeEnough(p *glm.Point, free []int, violations []float64, want float64) func(step, left []float64) bool {
	return func(step, left []float64) bool {
		if kernel.Dot(step, violations) > 2*want {
			return true
		}
		for at, id := range free {
			t := p.Term(id / p.Outputs)
			slack := want/p.F*t.L1/4 + math.Sqrt(t.L2*want/float64(len(free)))/2 + p.SlopeNoise(p.F)/2
			if id < p.Variables()-p.Intercepts() && math.Abs(left[at]) > slack {
				return false
			}
		}
		return true
	}
}

// hessianOn is the Hessian in some coordinates, with the rest held still.
func hessianOn(p *glm.Point, ids []int) optimize.Operator {
	whole := make([]float64, len(p.X))
	return func(dst, v []float64) error {
		for at, id := range ids {
			whole[id] = v[at]
		}
		copy(dst, kernel.Pick(p.Product(whole), ids))
		return p.Ctx.Err()
	}
}
