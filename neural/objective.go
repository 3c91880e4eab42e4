package neural

import (
	"context"
	"math"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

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

	whole  *subset                           // if this is a sample of the problem
	latest atomic.Pointer[snapshot[float64]] // under KL
}

// sample returns a smaller subset, whose sums estimate p's.
func (p *subset) sample(terms []int) *subset {
	return &subset{
		objective: p.objective, design: p.design.Select(terms), rows: kernel.Pick(p.rows, p.design.Own(terms)),
		factor: p.factor * float64(p.design.AllRows()) / float64(len(terms)),
	}
}

// sweep makes a pass, in which visit adds each loaded block's part to a sum of that size. If ctx ends the sum
// means nothing, so whatever reports or keeps a result looks at ctx first.
func sweep[T kernel.Float](ctx context.Context, p *subset, size int, visit func(b *block[T], sum []float64)) []float64 {
	sum, _ := p.design.Sum(ctx, design.Sum{Size: size, RowCost: p.rowCost(p.design), Add: func(first, end int, sum []float64) {
		withBlock(p, first, end, func(b *block[T]) { visit(b, sum) })
	}})
	return sum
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
	return optimize.Problem{At: p.at, Terms: p.design.AllRows(), Sample: func(terms []int) optimize.Problem {
		sample := p.sample(terms)
		sample.whole = p
		sample.latest.Store(p.latest.Load())
		return optimize.Problem{At: sample.at}
	}}
}

func (p *subset) at(ctx context.Context, x []float64) (*optimize.Point, error) {
	n, layers := len(x), p.layersAt(ctx, x)
	kl := p.klOf(ctx, layers[0])
	sum := sweep(ctx, p, n+1, func(b *block[float64], sum []float64) { sum[n] += b.addGradient(sum, layers, kl) })
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	at := &optimize.Point{F: sum[n] + p.decay(x) + kl.value, Grad: sum[:n:n]}
	p.addDecay(at.Grad, x)
	if kernel.NotFinite(kernel.Dot(at.Grad, at.Grad)) {
		at.F = math.Inf(1)
	}
	at.Hessian = func(dst, v []float64) error { return p.multiply(ctx, dst, v, layers, kl, true) }
	at.GaussNewton = func(dst, v []float64) error { return p.multiply(ctx, dst, v, layers, kl, false) }
	return at, nil
}

// multiply sets dst to the product of v and the Hessian, exact or Gauss-Newton's.
func (p *subset) multiply(ctx context.Context, dst, v []float64, layers []layer[float64], kl klPenalty, exact bool) error {
	direction := p.layersAt(ctx, v)
	var klChange []float64
	if p.sparsity == KL {
		klChange = sweep(ctx, p, p.sizes[1], func(b *block[float64], sum []float64) {
			b.forward(layers[:1])
			pushForward(b, layers[:1], direction)
			addWeighted(sum, 1, b.da[0], b.weights)
		})
		kernel.Times(klChange, klChange, kl.curvatures)
	}
	product := sweep(ctx, p, len(v), func(b *block[float64], sum []float64) {
		b.forward(layers)
		b.cost()
		if exact {
			b.backpropagate(layers, nil, kl)
		}
		pushForward(b, layers, direction)
		pullBack(b, layers, direction, split(p.shape, sum), klChange, exact)
	})
	copy(dst, product)
	p.addDecay(dst, v)
	return ctx.Err()
}

// withoutDecay is the objective without the weight decay, from a pass forward only.
func withoutDecay[T kernel.Float](ctx context.Context, p *subset, layers []layer[T]) float64 {
	codes := 0
	if p.sparsity == KL {
		codes = p.sizes[1]
	}
	sum := sweep(ctx, p, codes+1, func(b *block[T], sum []float64) {
		b.forward(layers)
		sum[codes] += b.cost()
		if codes > 0 {
			addWeighted(sum, 1, b.a[0], b.weights)
		}
	})
	return sum[codes] + p.klAt(sum[:codes], nil).value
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
	floats.AddConst(o.meanBias(x)/float64(classes), dst[len(x)-classes:len(x)])
}
