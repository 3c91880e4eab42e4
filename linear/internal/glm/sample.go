package glm

import (
	"cmp"
	"context"
	"math"
	"slices"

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
	evaluator := &Evaluator{Objective: &part}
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

// A ColumnSize is what a column's step must allow for, lest one that is rare,
// uncentred or heavily penalised set the pace for all.
type ColumnSize struct {
	square  float64 // the mean of its squares
	density float64 // the share of the rows that they lie in
	penalty float64 // relative to the loss's curvature
}

// ByCurvature scales a column's step by the inverse of its curvature in a batch that has it.
func ByCurvature(batchSize int) func(ColumnSize) float64 {
	return func(c ColumnSize) float64 {
		return 1 / (c.square*(1+(1/c.density-1)/float64(batchSize)) + c.penalty)
	}
}

// ByDistance suits Adam, whose steps are distances: each changes a score about as much.
func ByDistance(c ColumnSize) float64 { return math.Sqrt(c.density / (c.square + c.penalty)) }

// SparseTerms gives the mini-batch methods gradients that cost a batch's non-zeros.
func (o *Objective) SparseTerms(scale func(ColumnSize) float64) func(context.Context) (*optimize.SparseTerms, error) {
	return func(ctx context.Context) (*optimize.SparseTerms, error) {
		squares, _ := o.Design.Sweep(ctx, design.Pass{Outputs: 1, Back: true, Squared: true, Visit: func(b design.Batch) {
			copy(b.Z.Data, o.Weights[b.First:b.End])
		}})
		density := append(o.Design.Density(ctx, o.Weights), 1) // with the ones
		terms := o.batchGradients()
		for j, square := range squares {
			step := scale(ColumnSize{square, cmp.Or(density[j], 1), o.L2[j] / o.Base.Curvature})
			for range o.Outputs {
				terms.Ridge, terms.Scale = append(terms.Ridge, o.L2[j]), append(terms.Scale, step)
			}
		}
		return terms, ctx.Err()
	}
}

func (o *Objective) batchGradients() *optimize.SparseTerms {
	k, batch := o.Outputs, o.Design.NewMinibatch(o.Outputs)
	terms := &optimize.SparseTerms{}
	var (
		loss        family.Loss
		coordinates []int
		state       []float64
	)
	terms.Load = func(rows []int) []int {
		loss, coordinates = o.lossOf(rows), coordinates[:0]
		for _, j := range batch.Load(rows) {
			for output := range k {
				coordinates = append(coordinates, j*k+output)
			}
		}
		return coordinates
	}
	terms.Gradient = func(grad, x []float64) error {
		batch.Sweep(grad, x, func(b design.Batch) {
			state = slices.Grow(state[:0], len(b.Z.Data))
			loss.Evaluate(b, kernel.Wrap(b.Z.Rows, k, state))
		})
		return nil
	}
	return terms
}
