package neural

import (
	"context"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/optimize"
)

// The mini-batch methods can take every batch from the problem's Sample. These are
// two quicker ways to the same gradients: in float32, whose error is far below a
// batch's own, and for wide sparse rows by touching only the batch's columns.

// wide reports whether a batch has values in few of the columns.
func (p *part) wide(batchSize int) bool {
	return p.design.Sparse() && !p.tied && p.design.PerRow()*float64(batchSize) < 2*float64(p.sizes[0])
}

// newTerms has the weight decay, and spans that never cross from weights to biases.
// The first layer's weights come first, in spans of the given length.
func (p *part) newTerms(length int) (terms *optimize.SparseTerms) {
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

func count(from, to int) (numbers []int) {
	for i := from; i < to; i++ {
		numbers = append(numbers, i)
	}
	return numbers
}

// narrowBatches works out batches' gradients in float32.
type narrowBatches struct {
	ctx          context.Context
	whole, batch *part
	layers       []layer[float32]
	sum          design.NarrowSum

	// Under KL the anchor is where the epoch began.
	means   *meanPenalty
	known   []float64      // the means at the anchor
	encoder layer[float32] // at the anchor
	unseen  int            // rows of this epoch
}

func (p *part) narrowTerms(ctx context.Context) (*optimize.SparseTerms, error) {
	n := &narrowBatches{ctx: ctx, whole: p}
	n.layers, n.sum = split(p.shape, make([]float32, p.variables())), design.NarrowSum{RowCost: p.rowCost(p.design), Add: n.add}
	for l := range n.layers {
		// Rows a power of two apart would share a few of the cache's sets.
		if w := &n.layers[l].w; w.Cols%64 == 0 && w.Rows > 0 {
			*w = kernel.NewMat[float32](w.Rows, w.Cols+16).Slice(0, w.Rows, 0, w.Cols)
		}
	}
	terms := p.newTerms(longSpan)
	all := count(0, len(terms.Spans)-1)
	terms.Load = func(rows []int) []int {
		n.batch = p.sample(rows)
		return all
	}
	terms.Gradient, terms.Value = n.gradient, n.value
	return terms, nil
}

func (n *narrowBatches) moveTo(x []float64) {
	for l, wide := range split(n.whole.shape, x) {
		kernel.Narrow(n.layers[l].bias, wide.bias)
		kernel.Divide(context.TODO(), wide.w.Rows, len(wide.w.Data), func(from, to int) {
			for i := from; i < to; i++ {
				kernel.Narrow(n.layers[l].w.Row(i), wide.w.Row(i))
			}
		})
	}
	transpose(n.whole.shape, n.layers)
}

func (n *narrowBatches) value(x []float64) (float64, error) {
	n.moveTo(x)
	value, err := misfit(n.ctx, n.whole, n.layers)
	return value + n.whole.decay(x), err
}

func (n *narrowBatches) gradient(grad, x []float64) error {
	if n.moveTo(x); n.whole.sparsity == KL {
		if err := n.estimateMeans(); err != nil {
			return err
		}
	}
	n.sum.Into(grad, n.batch.design)
	n.whole.addLevel(grad, x)
	return nil
}

func (n *narrowBatches) add(first, end int, sum []float32) {
	withBlock(n.batch, first, end, func(b *block[float32]) {
		b.forward(n.layers)
		b.cost()
		b.backward(n.layers, split(b.shape, sum), n.means)
	})
}

func (n *narrowBatches) estimateMeans() (err error) {
	if n.unseen == 0 {
		n.encoder, n.unseen = n.layers[0], n.whole.design.AllRows()
		n.encoder.w.Data, n.encoder.bias = slices.Clone(n.encoder.w.Data), slices.Clone(n.encoder.bias)
		if n.known, err = meansOf(n.ctx, n.whole, n.encoder); err != nil {
			return err
		}
	}
	n.unseen -= n.batch.design.AllRows()
	n.means, err = estimatePenalty(n.ctx, n.batch, n.layers[0], n.encoder, n.known)
	return err
}

// wideTerms have a span for each feature's weights.
func (p *part) wideTerms(ctx context.Context) (*optimize.SparseTerms, error) {
	features, units := p.sizes[0], p.sizes[1]
	terms, columns := p.newTerms(units), p.design.NewMinibatch(units)
	var (
		batch *part
		spans []int
		b     block[float64]
	)
	rest := count(features, len(terms.Spans)-1)
	terms.Load = func(rows []int) []int {
		batch, spans = p.sample(rows), append(append(spans[:0], columns.Load(rows)...), rest...)
		return spans
	}
	terms.Gradient = func(grad, x []float64) error {
		layers, sums, first := transpose(p.shape, split(p.shape, x)), split(p.shape, grad), features*units
		clear(grad[first:])
		columns.Sweep(grad[:first], x[:first], func(rows design.Batch) {
			b.choose(batch, rows.First, rows.End)
			copy(b.a[0].Data, rows.Z.Data)
			climb(layers, b.a)
			b.cost()
			b.descend(layers, sums, nil)
			copy(rows.Z.Data, b.delta[0].Data)
		})
		p.design.Ranks().Sum(grad[first:])
		p.addLevel(grad, x)
		return nil
	}
	terms.Value = func(x []float64) (float64, error) {
		value, err := misfit(ctx, p, transpose(p.shape, split(p.shape, x)))
		return value + p.decay(x), err
	}
	return terms, nil
}
