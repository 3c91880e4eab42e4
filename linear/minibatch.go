package linear

import (
	"cmp"
	"context"
	"math"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/optimize"
)

// A columnSize is what a column's step must allow for, lest one that is rare,
// uncentred or heavily penalised set the pace for all.
type columnSize struct {
	square  float64 // the mean of its squares
	density float64 // the share of the rows that they lie in
	penalty float64 // relative to the loss's curvature
}

// byCurvature scales a column's step by the inverse of its curvature in a batch that has it.
func byCurvature(batchSize int) func(columnSize) float64 {
	return func(c columnSize) float64 {
		return 1 / (c.square*(1+(1/c.density-1)/float64(batchSize)) + c.penalty)
	}
}

// byDistance suits Adam, whose steps are distances: each changes a score about as much.
func byDistance(c columnSize) float64 { return math.Sqrt(c.density / (c.square + c.penalty)) }

// sparseTerms gives the mini-batch methods gradients that cost a batch's non-zeros.
func (o *objective) sparseTerms(scale func(columnSize) float64) func(context.Context) (*optimize.SparseTerms, error) {
	return func(ctx context.Context) (*optimize.SparseTerms, error) {
		sizes, err := o.columnSizes(ctx)
		if err != nil {
			return nil, err
		}
		terms := o.batchGradients()
		for j, size := range sizes {
			for range o.outputs {
				terms.Ridge, terms.Scale = append(terms.Ridge, o.penalty[j]), append(terms.Scale, scale(size))
			}
		}
		return terms, nil
	}
}

func (o *objective) columnSizes(ctx context.Context) ([]columnSize, error) {
	squares, _, err := o.design.Sweep(ctx, design.Pass{Outputs: 1, Back: true, Squared: true, Visit: func(b design.Batch) {
		copy(b.Z.Data, o.weights[b.First:b.End])
	}})
	if err != nil {
		return nil, err
	}
	density, err := o.design.Density(ctx, o.weights)
	density = append(density, 1) // of the ones
	sizes := make([]columnSize, len(squares))
	for j, square := range squares {
		sizes[j] = columnSize{square, cmp.Or(density[j], 1), o.penalty[j] / o.base.Curvature}
	}
	return sizes, err
}

func (o *objective) batchGradients() *optimize.SparseTerms {
	k, batch := o.outputs, o.design.NewMinibatch(o.outputs)
	terms := &optimize.SparseTerms{}
	var (
		loss        partialLoss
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
			if len(state) < len(b.Z.Data) {
				state = make([]float64, len(b.Z.Data))
			}
			loss.Evaluate(b, kernel.Wrap(b.Z.Rows, k, state))
		})
		return nil
	}
	return terms
}
