package linear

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
func (o *objective) estimate(rows []int) optimize.Problem {
	part := &objective{
		design: o.design.Select(rows), loss: o.lossOf(rows), base: o.base,
		outputs: o.outputs, penalty: o.penalty, penalised: o.penalised,
	}
	return optimize.Problem{At: func(ctx context.Context, x []float64) (*optimize.Point, error) {
		p := &point{objective: part, ctx: ctx, x: x, measured: true}
		if err := p.evaluate(); err != nil {
			return nil, err
		}
		return &optimize.Point{
			F: p.f, Grad: p.grad, Rounding: p.rounding(),
			Hessian: p.hessian, GradVariance: p.gradVariance, HessianVariance: p.hessianVariance,
		}, nil
	}}
}

func (p *point) gradVariance() (variance float64, err error) {
	if !p.measured {
		p.measured = true
		err = p.evaluate()
	}
	return p.variance, err
}

func (p *point) hessianVariance(v []float64) (float64, error) {
	product, totals, err := p.sweep(design.Pass{Coef: v, Back: true, Totals: 1, Norms: true}, func(b design.Batch, state design.Mat) {
		p.loss.HessianTimes(b, state)
		b.Totals[0] += squaredSizes(b)
	})
	if err != nil {
		return 0, err
	}
	return p.varianceOf(product, totals[0]), nil
}

// squaredSizes sums ‖xᵢ⊗zᵢ‖², the squares of what the rows send back, if their norms are known.
func squaredSizes(b design.Batch) (sum float64) {
	for i, norm := range b.Norms {
		sum += norm * kernel.Dot(b.Z.Row(i), b.Z.Row(i))
	}
	return sum
}

// varianceOf is the sample variance of the terms, from the sum and the squared sizes of the rows' parts.
func (o *objective) varianceOf(sum []float64, squares float64) float64 {
	n := float64(o.design.AllRows())
	return max(n*squares-kernel.Dot(sum, sum), 0) * n / max(n-1, 1)
}

// A partialLoss is a loss on some of its rows, weighted to stand for them all.
type partialLoss struct {
	family.Loss
	rows   []int
	factor float64
}

func (o *objective) lossOf(rows []int) partialLoss {
	return partialLoss{o.loss, o.design.Share().Own(rows), float64(o.design.AllRows()) / float64(len(rows))}
}

func (l partialLoss) Evaluate(b design.Batch, state design.Mat) (sum float64) {
	l.each(b, state, func(run design.Batch, state design.Mat) { sum += l.Loss.Evaluate(run, state) })
	return l.factor * sum
}

func (l partialLoss) HessianTimes(b design.Batch, state design.Mat) (overshoots int) {
	l.each(b, state, func(run design.Batch, state design.Mat) { overshoots += l.Loss.HessianTimes(run, state) })
	return overshoots
}

func (l partialLoss) Curvature(b design.Batch, state design.Mat) { l.each(b, state, l.Loss.Curvature) }

// each visits the batch in runs of rows that are neighbours in the whole, as a loss expects them.
func (l partialLoss) each(b design.Batch, state design.Mat, visit func(run design.Batch, state design.Mat)) {
	rows, k := l.rows[b.First:b.End], b.Z.Cols
	for first := 0; first < len(rows); {
		n := 1
		for first+n < len(rows) && rows[first+n] == rows[first]+n {
			n++
		}
		visit(design.Batch{
			First: rows[first], End: rows[first] + n, Z: kernel.Wrap(n, k, b.Z.Data[first*k:]),
			Scratch: [2][]float64{b.Scratch[0][:n], b.Scratch[1][:n]},
		}, kernel.Wrap(n, k, state.Data[first*k:]))
		first += n
	}
	kernel.Scale(l.factor, b.Z.Data)
}
