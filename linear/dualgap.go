package linear

import (
	"math"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
)

// gapByScores takes the dual point ℓ′ + ℓ″·u, where u leads from the point's scores to
// the dual ones. The bound is as for a step, with u in place of Xd. On text it is up to
// 200 times as tight as ‖g‖²/2λ, which is at the mercy of the most curved directions.
func (p *point) gapByScores() (float64, error) {
	u := make([]float64, len(p.dualScores.Data))
	_, pull, err := p.sweep(design.Pass{Coef: p.x, Totals: p.outputs}, func(b design.Batch, state design.Mat) {
		kernel.Scale(-1, b.Z.Data)
		kernel.Axpy(1, p.stateOf(p.dualScores.Data, b).Data, b.Z.Data)
		copy(p.stateOf(u, b).Data, b.Z.Data)
		p.loss.HessianTimes(b, state)
		for i := range b.Z.Rows {
			kernel.Axpy(1, b.Z.Row(i), b.Totals)
		}
	})
	if err != nil {
		return 0, err
	}
	kernel.Axpy(1, p.grad[len(p.grad)-p.intercepts():], pull[:p.intercepts()])
	correction, ok, err := p.interceptStep(pull)
	if !ok {
		return math.Inf(1), err
	}
	residual, totals, err := p.sweep(design.Pass{Back: true, Totals: 2}, func(b design.Batch, state design.Mat) {
		own := p.stateOf(u, b)
		for i := range own.Rows {
			kernel.Axpy(1, correction, own.Row(i)[:len(correction)])
		}
		copy(b.Z.Data, own.Data)
		b.Totals[0] += float64(p.loss.HessianTimes(b, state))
		b.Totals[1] += kernel.Dot(own.Data, b.Z.Data)
	})
	if err != nil {
		return 0, err
	}
	kernel.Axpy(1, p.grad, residual)
	if term := p.residualTerm(residual); totals[0] == 0 && term >= 0 {
		return math.Abs(totals[1]) + term, nil
	}
	return math.Inf(1), nil
}
