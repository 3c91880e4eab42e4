package neural

import (
	"context"
	"math"
	"sync"
	"sync/atomic"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
)

// An objective is what all subsets of the rows have in common.
type objective struct {
	shape
	loss *linear.Loss
	l2   float64

	sparsity   Sparsity
	beta, rate float64
	// origin is what an autoencoder adds to the design's centred rows to get its targets.
	origin []float64

	singleBlocks, doubleBlocks sync.Pool
}

// A subset is some of the rows, weighted to stand for them all.
type subset struct {
	*objective
	design *design.Design
	rows   []int   // as the loss numbers them
	factor float64 // on the loss's weights

	latest atomic.Pointer[snapshot[float64]] // under KL, where it was last evaluated
}

// sample returns a smaller subset, whose sums estimate p's.
func (p *subset) sample(terms []int) *subset {
	return &subset{
		objective: p.objective, design: p.design.Select(terms), rows: kernel.Pick(p.rows, p.design.Own(terms)),
		factor: p.factor * float64(p.design.AllRows()) / float64(len(terms)),
	}
}

// sweep makes a pass, in which visit adds each loaded block's part to a sum of that size.
func sweep[T kernel.Float](ctx context.Context, p *subset, size int, visit func(b *block[T], sum []float64)) ([]float64, error) {
	return p.design.Sum(ctx, design.Sum{Size: size, RowCost: p.rowCost(p.design), Add: func(first, end int, sum []float64) {
		withBlock(p, first, end, func(b *block[T]) { visit(b, sum) })
	}})
}

// withBlock loads rows first to end into a block from the pool.
func withBlock[T kernel.Float](p *subset, first, end int, visit func(b *block[T])) {
	pool := &p.doubleBlocks
	if _, single := any(T(0)).(float32); single {
		pool = &p.singleBlocks
	}
	b, ok := pool.Get().(*block[T])
	if !ok {
		b = &block[T]{}
	}
	defer pool.Put(b)
	b.choose(p, first, end)
	b.input.Load(p.design, first, end, p.tied)
	visit(b)
}

func (p *subset) problem() optimize.Problem {
	problem := optimize.Problem{At: p.withoutKL, Terms: p.design.AllRows()}
	problem.Sample = func(terms []int) optimize.Problem { return optimize.Problem{At: p.sample(terms).withoutKL} }
	if p.sparsity == KL {
		problem.At, problem.Sample = p.withKL, p.sampleWithKL
	}
	return problem
}

func (p *subset) withoutKL(ctx context.Context, x []float64) (*optimize.Point, error) {
	return p.at(ctx, x, nil)
}

// at evaluates the objective, given the KL penalty at x if there is one.
func (p *subset) at(ctx context.Context, x []float64, kl *klPenalty) (*optimize.Point, error) {
	n, layers := len(x), p.layersAt(ctx, x)
	sum, err := sweep(ctx, p, n+1, func(b *block[float64], sum []float64) {
		b.forward(layers)
		sum[n] += b.cost()
		b.backward(layers, split(p.shape, sum), kl)
	})
	if err != nil {
		return nil, err
	}
	at := &optimize.Point{F: sum[n] + p.decay(x), Grad: sum[:n:n]}
	p.addDecay(at.Grad, x)
	if kl != nil {
		at.F += kl.value
	}
	if kernel.NotFinite(kernel.Dot(at.Grad, at.Grad)) {
		at.F = math.Inf(1)
	}
	at.Hessian = func(dst, v []float64) error { return p.multiply(ctx, dst, v, layers, kl, true) }
	at.GaussNewton = func(dst, v []float64) error { return p.multiply(ctx, dst, v, layers, kl, false) }
	return at, nil
}

// multiply sets dst to the product of v and the Hessian, exact or Gauss-Newton's.
func (p *subset) multiply(ctx context.Context, dst, v []float64, layers []layer[float64], kl *klPenalty, exact bool) (err error) {
	direction := p.layersAt(ctx, v)
	var klChange []float64
	if kl != nil {
		klChange, err = sweep(ctx, p, p.sizes[1], func(b *block[float64], sum []float64) {
			b.forward(layers[:1])
			pushForward(b, layers[:1], direction)
			addWeighted(sum, 1, b.da[0], b.weights)
		})
		if err != nil {
			return err
		}
		kernel.Times(klChange, klChange, kl.curvatures)
	}
	product, err := sweep(ctx, p, len(v), func(b *block[float64], sum []float64) {
		b.forward(layers)
		b.cost()
		if exact {
			b.backward(layers, nil, kl)
		}
		pushForward(b, layers, direction)
		pullBack(b, layers, direction, split(p.shape, sum), klChange, exact)
	})
	if err == nil {
		copy(dst, product)
		p.addDecay(dst, v)
	}
	return err
}

// withoutDecay is the objective without the weight decay, from a pass forward only.
func withoutDecay[T kernel.Float](ctx context.Context, p *subset, layers []layer[T]) (float64, error) {
	codes := 0
	if p.sparsity == KL {
		codes = p.sizes[1]
	}
	sum, err := sweep(ctx, p, codes+1, func(b *block[T], sum []float64) {
		b.forward(layers)
		sum[codes] += b.cost()
		if codes > 0 {
			addWeighted(sum, 1, b.a[0], b.weights)
		}
	})
	if err != nil {
		return 0, err
	}
	return sum[codes] + p.klAt(sum[:codes], nil).value, nil
}

// decay is the part of the objective that does not depend on the rows.
func (o *objective) decay(x []float64) float64 {
	sum := o.meanBias(x) * o.meanBias(x) / 2
	for _, l := range split(o.shape, x) {
		sum += o.l2 / 2 * kernel.Dot(l.w.Data, l.w.Data)
	}
	return sum
}

// addDecay adds the decay's gradient at x, which is also its Hessian's product with x.
func (o *objective) addDecay(dst, x []float64) {
	sums := split(o.shape, dst)
	for l, weights := range split(o.shape, x) {
		kernel.Axpy(o.l2, weights.w.Data, sums[l].w.Data)
	}
	o.addMeanBiasTerm(dst, x)
}

// meanBias is the mean of softmax's biases, which no probability depends on. Half its square is added
// to the objective, since a minimum with a singular Hessian cannot be shown to be stationary.
func (o *objective) meanBias(x []float64) (mean float64) {
	classes := len(o.loss.Intercept)
	if classes == 1 {
		return 0
	}
	for _, bias := range x[len(x)-classes:] {
		mean += bias / float64(classes)
	}
	return mean
}

func (o *objective) addMeanBiasTerm(dst, x []float64) {
	classes := len(o.loss.Intercept)
	slope := o.meanBias(x) / float64(classes)
	for j := len(x) - classes; j < len(x); j++ {
		dst[j] += slope
	}
}
