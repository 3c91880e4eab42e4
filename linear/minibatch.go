package linear

import (
	"cmp"
	"context"
	"math"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/optimize"
)

// A stepScale gives a column's factor on the step, from its density and its
// penalty relative to the loss's curvature. Standardising makes the square of a
// rare column's values about 1/density, so both would otherwise set the pace for all.
type stepScale func(density, penalty float64) float64

// byCurvature is the inverse of the column's curvature in a batch that has it.
func byCurvature(batchSize int) stepScale {
	return func(density, penalty float64) float64 {
		return 1 / (1 + (1/density-1)/float64(batchSize) + penalty)
	}
}

// byDistance suits Adam, whose steps are distances: each changes a score about as much.
func byDistance(density, penalty float64) float64 { return math.Sqrt(density / (1 + penalty)) }

// sparseTerms gives the mini-batch methods gradients that cost a batch's non-zeros.
func (o *objective) sparseTerms(scale stepScale) func(context.Context) (*optimize.SparseTerms, error) {
	return func(ctx context.Context) (*optimize.SparseTerms, error) {
		density, err := o.design.Density(ctx, o.weights)
		if err != nil {
			return nil, err
		}
		density = append(density, 1) // of the ones
		terms := o.batchGradients()
		for j, penalty := range o.penalty {
			for range o.outputs {
				terms.Ridge = append(terms.Ridge, penalty)
				terms.Scale = append(terms.Scale, scale(cmp.Or(density[j], 1), penalty/o.base.curvature))
			}
		}
		return terms, nil
	}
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
			loss.evaluate(b, kernel.Wrap(b.Z.Rows, k, state))
		})
		return nil
	}
	return terms
}
