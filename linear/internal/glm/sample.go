package glm

import (
	"context"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/optimize"
)

// The objective is the mean of a term for each of its n rows: n times the row's
// weighted loss, plus the whole penalty.

// estimate returns the mean of some rows' terms.
func (o *Objective) estimate(rows []int) optimize.Problem {
	part := *o
	part.Design, part.Loss, part.Weights = o.Design.Select(rows), o.lossOf(rows), nil
	evaluator := part.Evaluator(nil)
	return optimize.Problem{At: func(ctx context.Context, x []float64) (*optimize.Point, error) {
		p := evaluator.Known(ctx, x, 0, nil)
		p.measured = true
		if err := p.evaluate(); err != nil {
			return nil, err
		}
		return p.Derivatives(), nil
	}}
}

func (p *Point) gradVariance() (variance float64, err error) {
	if !p.measured {
		p.measured = true
		err = p.evaluate()
	}
	return p.variance, err
}

func (p *Point) hessianVariance(v []float64) (float64, error) {
	product, totals := p.Sweep(design.Pass{Coef: v, Back: true, Totals: 1, Norms: true}, func(b design.Batch, state design.Mat) {
		p.Loss.HessianTimes(b, state)
		b.Totals[0] += squaredSizes(b)
	})
	return p.varianceOf(product, totals[0]), p.Ctx.Err()
}

// squaredSizes sums ‖xᵢ⊗zᵢ‖², the squares of what the rows send back, if their norms are known.
func squaredSizes(b design.Batch) (sum float64) {
	for i, norm := range b.Norms {
		sum += norm * kernel.Dot(b.Z.Row(i), b.Z.Row(i))
	}
	return sum
}

// varianceOf is the sample variance of the terms, from the sum and the squared sizes of the rows' parts.
func (o *Objective) varianceOf(sum []float64, squares float64) float64 {
	n := float64(o.Design.AllRows())
	return max(n*squares-kernel.Dot(sum, sum), 0) * n / max(n-1, 1)
}

// lossOf returns the loss on some rows, weighted to stand for them all.
func (o *Objective) lossOf(rows []int) family.Loss {
	return family.Partial(o.Loss, o.Design.Own(rows), float64(o.Design.AllRows())/float64(len(rows)))
}
