package proof

import (
	"math"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/linear/internal/glm"
	"github.com/nadir/nadir/linear/internal/hessian"
	"github.com/nadir/nadir/optimize"
)

// A solve that must be exact takes up to so many rounds, of three digits each.
const rounds = 8

// Smooth bounds the gap of an objective with an L2 penalty on every feature or on none. It may save work by
// returning +Inf if the bound would be above want. A solver that keeps dual variables gives their scores, and
// others give nil. The error may be a [SeparationError].
func Smooth(p *glm.Point, hessians *hessian.Cache, dualScores []float64, want float64) (float64, error) {
	near := nearlyStationary(p, want)
	if near && !p.Penalised() {
		if err := checkSeparation(p, p.Penalty, p.X, hessians); err != nil {
			return 0, err
		}
	}
	switch estimate := Estimate(p); {
	case p.F <= want && p.F <= epsilon*p.Base.Size: // no loss is negative
		return p.F, nil
	case estimate == 0 && smoothGap(p, ownSlopes(p)) == 0:
		return 0, nil
	case near && len(p.Design.Scale) > 0:
		return ByNewton(p, hessians, want)
	case p.Intercepts() == 0 && estimate <= want:
		return smoothGap(p, ownSlopes(p)), nil
	case dualScores != nil:
		return ByScores(p, dualScores), p.Ctx.Err()
	case estimate <= want:
		return ByIntercepts(p), p.Ctx.Err()
	default:
		return math.Inf(1), nil
	}
}

// Estimate is ‖g‖²/2λ over the features. It would be a bound if the intercepts were at their best.
func Estimate(p *glm.Point) float64 { return residualTerm(p, p.Grad[:len(p.Grad)-p.Intercepts()]) }

// nearlyStationary reports whether it is worth solving for Newton's step. With
// a penalty the solver's own steps close the bound as fast, until the gradient
// sinks into its rounding error. Without one nothing else can close it.
func nearlyStationary(p *glm.Point, want float64) bool {
	squared := kernel.Dot(p.Grad, p.Grad)
	if !p.Penalised() {
		return squared <= p.Base.Curvature*max(want, 1e-12*p.Base.Size)
	}
	curvature := p.Base.Curvature // turns the scores' rounding into the slopes'
	if p.Base.Saturates {
		curvature = min(curvature, p.F)
	}
	return math.Sqrt(squared) <= 1e3*epsilon*(p.SlopeSize(p.F)+curvature*math.Sqrt(kernel.Dot(p.X, p.X)))
}

// ByIntercepts bounds a smooth objective's gap by Newton's step in the intercepts alone.
func ByIntercepts(p *glm.Point) float64 {
	d := make([]float64, len(p.X))
	if !balanceIntercepts(p, d, p.Grad) {
		return math.Inf(1)
	}
	return smoothGap(p, afterStep(p, d))
}

// ByNewton refines a Newton step until it proves what is wanted of a smooth objective, or shows that it will not.
func ByNewton(p *glm.Point, hessians *hessian.Cache, want float64) (gap float64, err error) {
	preconditioner, err := hessians.Precondition(p, hessian.ProofBudget)
	if err != nil {
		return 0, err
	}
	solver := optimize.CG{Precondition: preconditioner.Apply, Tol: 1e-3, MaxIterations: 100}
	d := make([]float64, len(p.X))
	residual := p.Grad // of Newton's equation, g + Hd
	for range rounds {
		solved, err := solver.Solve(p.HessianTimes, residual)
		if err != nil {
			return 0, err
		}
		kernel.Axpy(-1, solved.X, d)
		product := p.Product(d)
		kernel.Axpy(1, p.Grad, product)
		if !balanceIntercepts(p, d, product) {
			return math.Inf(1), p.Ctx.Err()
		}
		a := afterStep(p, d)
		gap, residual = smoothGap(p, a), a.grad
		floor := a.divergence + p.AddPenalty(residual, d)/2 // which a more exact step would not remove
		if gap <= min(want, math.MaxFloat64) || floor > want {
			break
		}
	}
	return gap, p.Ctx.Err()
}

// ByScores bounds a smooth objective's gap by the change that leads from the point's scores to the given ones. On text
// that is up to 200 times as tight as ‖g‖²/2λ, which the most curved directions dominate.
func ByScores(p *glm.Point, scores []float64) float64 {
	u := make([]float64, len(scores))
	_, residual := p.Sweep(design.Pass{Coef: p.X, Totals: p.Outputs}, func(b design.Batch, state design.Mat) {
		kernel.Scale(-1, b.Z.Data)
		kernel.Axpy(1, p.StateOf(scores, b).Data, b.Z.Data)
		copy(p.StateOf(u, b).Data, b.Z.Data)
		p.Loss.HessianTimes(b, state)
		for i := range b.Z.Rows {
			kernel.Axpy(1, b.Z.Row(i), b.Totals)
		}
	})
	step := make([]float64, p.Intercepts())
	kernel.Axpy(1, p.Grad[len(p.Grad)-len(step):], residual[:len(step)])
	if !balanceIntercepts(p, step, residual) {
		return math.Inf(1)
	}
	for row := 0; row < len(u) && len(step) > 0; row += len(step) {
		for k, change := range step {
			u[row+k] += change
		}
	}
	return smoothGap(p, afterChange(p, u))
}

// balanceIntercepts corrects the intercepts at the end of a step d, so as to cancel their part of the gradient r that
// it leaves. They have no penalty to answer for that. It reports false if no correction can.
func balanceIntercepts(p *glm.Point, d, r []float64) bool {
	if p.Intercepts() == 0 {
		return true
	}
	correction := hessian.SolveIntercepts(p, r[len(r)-p.Intercepts():])
	kernel.Axpy(-1, correction, d[len(d)-len(correction):])
	return correction != nil
}
