package linear

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/optimize"
)

// gap bounds f − f* by duality. Any step d gives a dual point, the slopes
// ℓ′ + ℓ″·Xd, and if that leaves every fitted mean at least half its distance
// from its limit then
//
//	f − f*  ≤  dᵀLd  +  Σ rⱼ²/2λⱼ,    where r = g + Ld and L is the loss's Hessian.
//
// With d = 0 this is the familiar ‖g‖²/2λ. With Newton's step rⱼ = −λⱼdⱼ, so it
// needs no penalty. docs/internals/proofs.md has the derivation.
func (p *point) gap(want float64) (float64, error) {
	if p.unproven && math.IsInf(want, 1) {
		return want, nil
	}
	near := p.nearlyStationary(want)
	if near && !p.penalised {
		if err := p.checkSeparation(); err != nil {
			return 0, err
		}
	}
	loose := p.looseGap()
	switch {
	case p.f <= want && p.f <= epsilon*p.base.Size: // no loss is negative
		return p.f, nil
	case loose == 0 && p.residualTerm(p.grad) == 0:
		return 0, nil
	case near && len(p.design.Scale) > 0:
		return p.gapByNewton(want)
	case p.intercepts() == 0 && loose <= want:
		return loose, nil
	case p.dualScores.Data != nil:
		var err error
		p.dualGap, err = p.gapByScores()
		return p.dualGap, err
	case loose <= want: // with no features, the intercepts' step is Newton's
		c, err := p.certify(make([]float64, len(p.x)), p.grad)
		return c.bound, err
	default:
		return math.Inf(1), nil
	}
}

// looseGap is ‖g‖²/2λ, which is a bound if the intercepts are at their best.
func (p *point) looseGap() float64 { return p.residualTerm(p.grad[:len(p.grad)-p.intercepts()]) }

// nearlyStationary reports whether it is worth solving for Newton's step. With
// a penalty the solver's own steps close the bound as fast, until the gradient
// sinks into its rounding error. Without one nothing else can close it.
func (p *point) nearlyStationary(want float64) bool {
	squared := kernel.Dot(p.grad, p.grad)
	if !p.penalised {
		return squared <= p.base.Curvature*max(want, 1e-12*p.base.Size)
	}
	curvature := p.base.Curvature // turns the scores' rounding into the slopes'
	if p.base.Saturates {
		curvature = min(curvature, p.f)
	}
	return math.Sqrt(squared) <= 1e3*epsilon*(p.slopeSize()+curvature*math.Sqrt(kernel.Dot(p.x, p.x)))
}

func (o *objective) intercepts() int {
	if o.design.Ones {
		return o.outputs
	}
	return 0
}

// residualTerm is Σ rⱼ²/2λⱼ. What is within the gradient's own rounding error
// counts as zero, which is how an unpenalised coordinate can ever pass.
func (p *point) residualTerm(r []float64) float64 {
	noise, sum := 64*epsilon*p.slopeSize(), 0.0
	for j := 0; j*p.outputs < len(r); j++ {
		squares := 0.0
		for _, v := range r[j*p.outputs : (j+1)*p.outputs] {
			excess := max(math.Abs(v)-noise, 0)
			squares += excess * excess
		}
		if squares != 0 {
			sum += squares / (2 * p.penalty[j])
		}
	}
	return sum
}

// A certificate is the bound that one step proves.
type certificate struct {
	bound     float64
	quadratic float64   // the part that a more exact step would not remove
	residual  []float64 // of Newton's equation: g + Hd
}

// certify bounds the gap from a step d whose residual is r. The intercepts have
// no penalty to answer for their residual, so it first corrects their part of d.
func (p *point) certify(d, r []float64) (certificate, error) {
	c := certificate{bound: math.Inf(1), quadratic: math.Inf(1)}
	correction, ok, err := p.interceptStep(r)
	if !ok {
		return c, err
	}
	kernel.Axpy(1, correction, d[len(d)-len(correction):])
	bent, overshoots, err := p.bend(d)
	if err != nil {
		return c, err
	}
	divergence := math.Abs(kernel.Dot(d, bent))
	c.residual = bent
	kernel.Axpy(1, p.grad, c.residual)
	if term := p.residualTerm(c.residual); overshoots == 0 && term >= 0 {
		c.bound = divergence + term
	}
	c.quadratic = divergence + p.addPenalty(c.residual, d)/2
	return c, nil
}

// interceptStep returns the change in the intercepts that cancels their part of
// a residual, and false if there is none.
func (p *point) interceptStep(r []float64) (step []float64, ok bool, err error) {
	if p.intercepts() == 0 {
		return nil, true, nil
	}
	factor, err := p.interceptHessian()
	if err != nil || !kernel.Cholesky(factor) {
		return nil, false, err
	}
	step = slices.Clone(r[len(r)-p.intercepts():])
	kernel.CholeskySolve(factor, step)
	kernel.Scale(-1, step)
	return step, true, nil
}

// gapByNewton refines a Newton step until it proves what is wanted, or shows that it will not.
func (p *point) gapByNewton(want float64) (float64, error) {
	preconditioner, err := p.precondition(proofBudget)
	if err != nil {
		return 0, err
	}
	solver := optimize.CG{Precondition: preconditioner.Apply, Tol: 1e-3, MaxIterations: 100}
	d, product := make([]float64, len(p.x)), make([]float64, len(p.x))
	c := certificate{residual: p.grad}
	for range proofRounds {
		solved, err := solver.Solve(p.hessian, c.residual)
		if err != nil {
			return 0, err
		}
		kernel.Axpy(-1, solved.X, d)
		if err := p.hessian(product, d); err != nil {
			return 0, err
		}
		kernel.Axpy(1, p.grad, product)
		if c, err = p.certify(d, product); err != nil {
			return 0, err
		}
		if c.bound <= min(want, math.MaxFloat64) || c.quadratic > want || c.residual == nil {
			break
		}
	}
	return c.bound, nil
}

// A solve that must be exact gets a preconditioner that costs up to proofBudget
// passes, and up to proofRounds of three digits each.
const (
	proofBudget = 64
	proofRounds = 8
)

// interceptHessian returns the Hessian in the intercepts alone, made invertible for softmax.
func (p *point) interceptHessian() (design.Mat, error) {
	k := p.outputs
	_, sums, err := p.sweep(design.Pass{Totals: k * k}, func(b design.Batch, state design.Mat) {
		if k == 1 {
			p.loss.Curvature(b, state)
			for _, h := range b.Z.Data {
				b.Totals[0] += h
			}
			return
		}
		roots := b.Scratch[0]
		for i, weight := range p.weights[b.First:b.End] {
			roots[i] = math.Sqrt(weight)
		}
		copy(b.Z.Data, state.Data)
		kernel.ScaleRows(b.Z, roots)
		kernel.AddGram(kernel.Wrap(k, k, b.Totals), b.Z)
	})
	if err != nil {
		return design.Mat{}, err
	}
	if k == 1 {
		return kernel.Wrap(1, 1, sums), nil
	}
	h := kernel.NewMat[float64](k, k)
	for _, pair := range classPairs(k) {
		addPair(h, k, pair, kernel.Wrap(1, 1, sums[pair.a*k+pair.b:]))
	}
	liftFlat(h, k)
	return h, nil
}
