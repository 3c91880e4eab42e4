// Package proof bounds the distance f − f* from a point of a linear model's objective to its optimum.
//
// Every bound is a duality gap, and is worked out in gap.go. It holds whichever dual point it is given, so the other
// files, which search for a good one, cannot make it wrong. docs/internals/proofs.md has the derivations.
package proof

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lasso"
	"github.com/nadir/nadir/linear/internal/glm"
)

const epsilon = 0x1p-52

// A dualPoint is the rows' slopes α = ℓ′ + ℓ″·u, for some change u in their scores.
type dualPoint struct {
	// grad is the gradient with α in place of ℓ′.
	grad []float64
	// divergence is uᵀℓ″u. If α is feasible, that bounds the loss's Bregman divergence between α and ℓ′.
	divergence float64
	// feasible says that α leaves every fitted mean at least half its distance from its limit.
	// It is false if the pass that checks this was cut short.
	feasible bool
}

// ownSlopes is the dual point ℓ′, for which u is zero.
func ownSlopes(p *glm.Point) dualPoint { return dualPoint{grad: p.Grad, feasible: true} }

// afterStep is the dual point with u = Xd, for any step d in the coefficients.
func afterStep(p *glm.Point, d []float64) dualPoint {
	product, feasible := p.LossHessianTimes(d)
	divergence := math.Abs(kernel.Dot(d, product))
	kernel.Axpy(1, p.Grad, product)
	return dualPoint{product, divergence, feasible && !slices.ContainsFunc(product, kernel.NotFinite) && p.Ctx.Err() == nil}
}

// afterChange is the dual point for any u, which has a value for each row and output.
func afterChange(p *glm.Point, u []float64) dualPoint {
	grad, totals := p.Sweep(design.Pass{Back: true, Totals: 2}, func(b design.Batch, state design.Mat) {
		own := p.StateOf(u, b).Data
		copy(b.Z.Data, own)
		b.Totals[0] += float64(p.Loss.HessianTimes(b, state))
		b.Totals[1] += kernel.Dot(own, b.Z.Data)
	})
	kernel.Axpy(1, p.Grad, grad)
	return dualPoint{grad, math.Abs(totals[1]), totals[0] == 0 && p.Ctx.Err() == nil}
}

// smoothGap is the bound under an L2 penalty λ, or none. With r for the dual point's gradient,
//
//	f − f*  ≤  divergence  +  Σ rⱼ²/2λⱼ.
//
// With u = 0 this is the familiar ‖g‖²/2λ. After Newton's step d, rⱼ = −λⱼdⱼ, so it needs no penalty.
func smoothGap(p *glm.Point, a dualPoint) float64 {
	if term := residualTerm(p, a.grad); a.feasible && term >= 0 {
		return a.divergence + term
	}
	return math.Inf(1)
}

// residualTerm is Σ rⱼ²/2λⱼ. What is within the gradient's own rounding error
// counts as zero, which is how an unpenalised coordinate can ever pass.
func residualTerm(p *glm.Point, r []float64) float64 {
	noise, sum := p.SlopeNoise(p.F), 0.0
	for j := 0; j*p.Outputs < len(r); j++ {
		squares := 0.0
		for _, v := range r[j*p.Outputs : (j+1)*p.Outputs] {
			excess := max(math.Abs(v)-noise, 0)
			squares += excess * excess
		}
		if squares != 0 {
			sum += squares / (2 * p.L2[j])
		}
	}
	return sum
}

// A Bound is what a dual point proves of an objective with an L1 penalty or bounds.
type Bound struct {
	Gap       float64
	Objective float64 // f, with the L1 penalty
	Estimate  float64 // of the gap, from the violations of optimality. It proves nothing, but is nearer the truth.
}

// nonsmoothGap is the bound under any penalty. The dual point α is shrunk to sα, so that no coefficient's slope is
// beyond its L1 penalty. With f for the smooth part, that proves
//
//	f − f*  ≤  s·divergence  +  (1 − s)·f  +  Σ gainⱼ,
//
// where a coefficient's gain is the most that it could lower its own penalty plus the linear term that sα gives it.
func nonsmoothGap(p *glm.Point, a dualPoint) Bound {
	if !a.feasible {
		return Bound{Gap: math.Inf(1)}
	}
	x, live := p.X, p.Candidates(1, p.X, a.grad) // the others gain nothing
	b := Bound{Objective: p.F}
	for _, id := range live {
		b.Objective += p.L1(id/p.Outputs) * math.Abs(x[id])
	}
	noise, shrink := p.SlopeNoise(b.Objective), 1.0
	for _, id := range live {
		t := p.Term(id / p.Outputs)
		violation := t.Violation(x[id], a.grad[id])
		b.Estimate += violation * violation / (p.Base.Curvature + t.L2) / 2
		slope := a.grad[id] - t.L2*x[id]
		if unbounded := slope > 0 && x[id] > t.Lower || slope < 0 && x[id] < t.Upper; t.L1 > 0 && unbounded {
			shrink = min(shrink, (t.L1+noise*0.75)/math.Abs(slope))
		}
	}
	b.Gap = b.Objective // no loss is negative
	for _, s := range []float64{1, shrink} {
		sum := s*a.divergence + (1-s)*p.F
		for at := 0; at < len(live) && sum < b.Gap; at++ {
			id := live[at]
			t := p.Term(id / p.Outputs)
			sum += gain(t.From(x[id]), s*a.grad[id]+(1-s)*t.L2*x[id], noise)
		}
		if sum < b.Gap {
			b.Gap = sum
		}
	}
	return b
}

// gain is how far a coefficient's penalty plus a linear term can fall in a step, where their smooth part has the given slope.
func gain(t lasso.Term, slope, noise float64) float64 {
	violation := t.Violation(0, slope)
	if math.Abs(violation) <= noise {
		return 0
	}
	slope -= math.Copysign(noise, violation)
	step := t.Minimizer(0, slope, t.L2) // with no curvature, as far as zero, a bound or infinity
	if math.IsInf(step, 0) {
		return math.Inf(1)
	}
	return max(-step*(slope+t.L2*step/2)-t.L1Change(step), 0)
}
