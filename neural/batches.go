package neural

import (
	"context"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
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

// singleBatches works out batches' gradients in single precision.
type singleBatches struct {
	ctx          context.Context
	whole, batch *subset
	layers       []layer[float32]
	sum          design.SingleSum

	// These are for KL, whose snapshot is where the epoch began.
	kl       *klPenalty
	snapshot *snapshot[float32]
	unseen   int // rows of this epoch
}

func (p *subset) singleTerms(ctx context.Context) (*optimize.SparseTerms, error) {
	s := &singleBatches{ctx: ctx, whole: p}
	s.layers = split(p.shape, make([]float32, p.variables()))
	s.sum = design.SingleSum{RowCost: p.rowCost(p.design), Add: s.add}
	for l := range s.layers {
		// Pad the rows, since a stride that is a multiple of a large power of two causes cache conflicts.
		if w := &s.layers[l].w; w.Cols%64 == 0 && w.Rows > 0 {
			*w = kernel.NewMat[float32](w.Rows, w.Cols+16).Slice(0, w.Rows, 0, w.Cols)
		}
	}
	terms := p.newTerms(longSpan)
	all := kernel.UpTo(len(terms.Spans) - 1)
	terms.Load = func(rows []int) []int {
		s.batch = p.sample(rows)
		return all
	}
	terms.Gradient, terms.Value = s.gradient, s.value
	return terms, nil
}

func (s *singleBatches) moveTo(x []float64) {
	for l, double := range split(s.whole.shape, x) {
		kernel.ToSingle(s.layers[l].bias, double.bias)
		kernel.Divide(s.ctx, double.w.Rows, len(double.w.Data), func(from, to int) {
			for i := from; i < to; i++ {
				kernel.ToSingle(s.layers[l].w.Row(i), double.w.Row(i))
			}
		})
	}
	transpose(s.ctx, s.whole.shape, s.layers)
}

func (s *singleBatches) value(x []float64) (float64, error) {
	s.moveTo(x)
	value, err := withoutDecay(s.ctx, s.whole, s.layers)
	return value + s.whole.decay(x), err
}

func (s *singleBatches) gradient(grad, x []float64) error {
	s.moveTo(x)
	if s.whole.sparsity == KL {
		if err := s.estimateKL(); err != nil {
			return err
		}
	}
	s.sum.Into(s.ctx, grad, s.batch.design)
	s.whole.addMeanBiasTerm(grad, x)
	return nil
}

func (s *singleBatches) add(first, end int, sum []float32) {
	withBlock(s.batch, first, end, func(b *block[float32]) {
		b.forward(s.layers)
		b.cost()
		b.backward(s.layers, split(b.shape, sum), s.kl)
	})
}

func (s *singleBatches) estimateKL() (err error) {
	if s.unseen == 0 {
		encoder := s.layers[0]
		encoder.w.Data, encoder.bias = slices.Clone(encoder.w.Data), slices.Clone(encoder.bias)
		if s.snapshot, err = newSnapshot(s.ctx, s.whole, encoder); err != nil {
			return err
		}
		s.unseen = s.whole.design.AllRows()
	}
	s.unseen -= s.batch.design.AllRows()
	s.kl, err = s.snapshot.estimate(s.ctx, s.batch, s.layers[0])
	return err
}

// sparseTerms have a span for each feature's weights, so that a batch updates only those of its own columns.
func (p *subset) sparseTerms(ctx context.Context) (*optimize.SparseTerms, error) {
	features, units := p.sizes[0], p.sizes[1]
	terms, columns := p.newTerms(units), p.design.NewMinibatch(units)
	var (
		batch *subset
		spans []int
		b     block[float64]
	)
	rest := kernel.UpTo(len(terms.Spans) - 1)[features:]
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
			b.cost()
			b.backpropagate(layers, sums, nil)
			copy(rows.Z.Data, b.delta[0].Data)
		})
		p.design.AllReduce(grad[first:])
		p.addMeanBiasTerm(grad, x)
		return nil
	}
	terms.Value = func(x []float64) (float64, error) {
		value, err := withoutDecay(ctx, p, p.layersAt(ctx, x))
		return value + p.decay(x), err
	}
	return terms, nil
}
