package neural

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/optimize"
)

// The mini-batch methods can take every batch from the problem's Sample. These are
// two quicker ways to the same gradients: in single precision, whose error is far below
// a batch's sampling error, and for sparse rows by touching only the batch's columns.

// touchesFewColumns reports whether a batch is likely to leave many of the first layer's weights alone.
func (p *subset) touchesFewColumns(batchSize int) bool {
	return p.design.Sparse() && !p.tied && p.design.PerRow()*float64(batchSize) < 2*float64(p.sizes[0])
}

// newTerms has the weight decay, and spans that never cross from weights to biases.
// The first layer's weights come first, in spans of the given length.
func (p *subset) newTerms(length int) (terms *optimize.SparseTerms) {
	terms = &optimize.SparseTerms{Spans: []int{0}, Ridge: make([]float64, 0, p.variables())}
	cut := func(count, length int, ridge float64) {
		for ; count > 0; count -= length {
			terms.Ridge = append(terms.Ridge, slices.Repeat([]float64{ridge}, min(count, length))...)
			terms.Spans = append(terms.Spans, len(terms.Ridge))
		}
	}
	for l := range p.sizes[1:] {
		weights, biases := p.counts(l)
		cut(weights, length, p.l2)
		length = longSpan
		cut(biases, length, 0)
	}
	return terms
}

const longSpan = 1 << 12

// A runningCost adds up the costs of an epoch's batches, each of which stands for all the rows.
// Their mean spares a closing pass, which would take a quarter of the epoch's time.
type runningCost struct {
	*subset
	own, shared float64 // the costs of the rows, and the sparsity penalty, which is already of them all
}

func (r *runningCost) add(batch *subset, own, shared float64) {
	share := r.factor / batch.factor
	r.own, r.shared = r.own+share*own, r.shared+share*shared
}

// take returns the objective, with the mean for its cost, and starts again.
func (r *runningCost) take(x []float64) float64 {
	sum := []float64{r.own}
	r.design.AllReduce(sum)
	mean := sum[0] + r.shared
	r.own, r.shared = 0, 0
	return mean + r.decay(x)
}

// singleTerms work out the batches' gradients in single precision.
func (p *subset) singleTerms(ctx context.Context, followCost bool) *optimize.SparseTerms {
	terms, layers := p.newTerms(longSpan), split(p.shape, make([]float32, p.variables()))
	for l := range layers {
		// Pad the rows, since a stride that is a multiple of a large power of two causes cache conflicts.
		if w := &layers[l].w; w.Cols%64 == 0 && w.Rows > 0 {
			*w = kernel.NewMat[float32](w.Rows, w.Cols+16).Slice(0, w.Rows, 0, w.Cols)
		}
	}
	var (
		batch  *subset
		kl     klPenalty
		known  *snapshot[float32] // under KL, where the epoch began
		unseen int                // rows of this epoch
		costs  []float64          // of the batch's blocks, each at its first row, to be added in a fixed order
	)
	all, running := lists.UpTo(len(terms.Spans)-1), runningCost{subset: p}
	terms.Load = func(rows []int) []int {
		batch, costs = p.sample(rows), make([]float64, len(rows))
		return all
	}
	sum := design.SingleSum{RowCost: p.rowCost(p.design), Add: func(first, end int, sum []float32) {
		withBlock(batch, first, end, func(b *block[float32]) { costs[first] = b.addGradient(sum, layers, kl) })
	}}
	terms.Gradient = func(grad, x []float64) error {
		p.toSingle(ctx, layers, x)
		if p.sparsity == KL {
			if unseen == 0 {
				known, unseen = newSnapshot(ctx, p, layers[0]), p.design.AllRows()
			}
			kl, unseen = known.estimate(ctx, batch, layers[0]), unseen-batch.design.AllRows()
		}
		sum.Into(ctx, grad, batch.design)
		p.addMeanBiasTerm(grad, x)
		running.add(batch, floats.Sum(costs), kl.value)
		return ctx.Err()
	}
	if followCost {
		terms.Running = running.take
	}
	terms.Value = func(x []float64) (float64, error) {
		return withoutDecay(ctx, p, p.toSingle(ctx, layers, x)) + p.decay(x), ctx.Err()
	}
	return terms
}

// toSingle is [shape.layersAt] into layers of single precision.
func (s shape) toSingle(ctx context.Context, layers []layer[float32], x []float64) []layer[float32] {
	for l, double := range split(s, x) {
		kernel.ToSingle(layers[l].bias, double.bias)
		kernel.Divide(ctx, double.w.Rows, len(double.w.Data), func(from, to int) {
			for i := from; i < to; i++ {
				kernel.ToSingle(layers[l].w.Row(i), double.w.Row(i))
			}
		})
	}
	return transpose(ctx, s, layers)
}

// sparseTerms have a span for each feature's weights, so that a batch updates only those of its own columns.
func (p *subset) sparseTerms(ctx context.Context, followCost bool) *optimize.SparseTerms {
	features, units := p.sizes[0], p.sizes[1]
	terms, columns := p.newTerms(units), p.design.NewMinibatch(units)
	var (
		batch *subset
		spans []int
		b     block[float64]
	)
	rest, running := lists.UpTo(len(terms.Spans) - 1)[features:], runningCost{subset: p}
	terms.Load = func(rows []int) []int {
		batch, spans = p.sample(rows), append(append(spans[:0], columns.Load(rows)...), rest...)
		return spans
	}
	terms.Gradient = func(grad, x []float64) error {
		layers, sums, first := p.layersAt(ctx, x), split(p.shape, grad), features*units
		clear(grad[first:])
		columns.Sweep(grad[:first], x[:first], func(rows design.Batch) {
			b.choose(batch, rows.First, rows.End)
			copy(b.a[0].Data, rows.Z.Data)
			propagate(layers, b.a)
			running.add(batch, b.cost(), 0)
			b.backpropagate(layers, sums, klPenalty{})
			copy(rows.Z.Data, b.delta[0].Data)
		})
		p.design.AllReduce(grad[first:])
		p.addMeanBiasTerm(grad, x)
		return nil
	}
	if followCost {
		terms.Running = running.take
	}
	terms.Value = func(x []float64) (float64, error) {
		return withoutDecay(ctx, p, p.layersAt(ctx, x)) + p.decay(x), ctx.Err()
	}
	return terms
}
