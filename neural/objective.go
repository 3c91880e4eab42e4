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

// An objective is what all parts of the rows have in common.
type objective struct {
	shape
	loss *linear.Loss
	l2   float64

	sparsity   Sparsity
	beta, rate float64
	// origin is what an autoencoder adds to the design's centred rows to get its targets.
	origin []float64

	blocks32, blocks64 sync.Pool
}

// A part is some of the rows, weighted to stand for them all.
type part struct {
	*objective
	design *design.Design
	rows   []int   // as the loss numbers them
	factor float64 // on the loss's weights

	latest atomic.Pointer[anchor] // under KL, where it was last evaluated
}

// sample returns the part whose sums estimate p's, from some of its rows.
func (p *part) sample(terms []int) *part {
	s := &part{objective: p.objective, design: p.design.Select(terms)}
	for _, term := range p.design.Share().Own(terms) {
		s.rows = append(s.rows, p.rows[term])
	}
	s.factor = p.factor * float64(p.design.AllRows()) / float64(len(terms))
	return s
}

// sweep makes a pass, in which visit adds each loaded block's part to a sum of that size.
func sweep[T kernel.Float](ctx context.Context, p *part, size int, visit func(b *block[T], sum []float64)) ([]float64, error) {
	return p.design.Sum(ctx, design.Sum{Size: size, RowCost: p.rowCost(p.design), Add: func(first, end int, sum []float64) {
		withBlock(p, first, end, func(b *block[T]) { visit(b, sum) })
	}})
}

func withBlock[T kernel.Float](p *part, first, end int, visit func(b *block[T])) {
	pool := &p.blocks64
	if _, narrow := any(T(0)).(float32); narrow {
		pool = &p.blocks32
	}
	b, ok := pool.Get().(*block[T])
	if !ok {
		b = &block[T]{}
	}
	defer pool.Put(b)
	b.load(p, first, end)
	visit(b)
}

func (p *part) problem() optimize.Problem {
	return optimize.Problem{At: p.atWhole, Terms: p.design.AllRows(), Sample: p.estimate}
}

func (p *part) atWhole(ctx context.Context, x []float64) (*optimize.Point, error) {
	if p.sparsity != KL {
		return p.at(ctx, x, nil)
	}
	here, err := p.anchorAt(ctx, x)
	if err != nil {
		return nil, err
	}
	return p.at(ctx, x, p.penalty(here.means, nil))
}

func (p *part) anchorAt(ctx context.Context, x []float64) (*anchor, error) {
	means, err := meansOf(ctx, p, split(p.shape, x)[0])
	if err != nil {
		return nil, err
	}
	here := &anchor{x, means}
	p.latest.Store(here)
	return here, nil
}

// estimate is the problem's Sample. Under KL its anchor is the last point at which
// all the rows were evaluated, or failing that the first at which it is.
func (p *part) estimate(terms []int) optimize.Problem {
	s, known := p.sample(terms), p.latest.Load()
	return optimize.Problem{At: func(ctx context.Context, x []float64) (_ *optimize.Point, err error) {
		if p.sparsity != KL {
			return s.at(ctx, x, nil)
		}
		if known == nil {
			if known, err = p.anchorAt(ctx, x); err != nil {
				return nil, err
			}
		}
		means, err := estimatePenalty(ctx, s, split(p.shape, x)[0], split(p.shape, known.x)[0], known.means)
		if err != nil {
			return nil, err
		}
		return s.at(ctx, x, means)
	}}
}

// at evaluates the objective, given the penalty on the means if there is one.
func (p *part) at(ctx context.Context, x []float64, means *meanPenalty) (*optimize.Point, error) {
	n, layers := len(x), transpose(p.shape, split(p.shape, x))
	sum, err := sweep(ctx, p, n+1, func(b *block[float64], sum []float64) {
		b.forward(layers)
		sum[n] += b.cost()
		b.backward(layers, split(p.shape, sum), means)
	})
	if err != nil {
		return nil, err
	}
	at := &optimize.Point{F: sum[n] + p.decay(x), Grad: sum[:n:n]}
	if p.addDecay(at.Grad, x); means != nil {
		at.F += means.value
	}
	if kernel.NotFinite(kernel.Dot(at.Grad, at.Grad)) {
		at.F = math.Inf(1)
	}
	at.Hessian = func(dst, v []float64) error { return p.multiply(ctx, dst, v, layers, means, true) }
	at.GaussNewton = func(dst, v []float64) error { return p.multiply(ctx, dst, v, layers, means, false) }
	return at, nil
}

// multiply sets dst to the product of v and the Hessian, exact or Gauss-Newton's.
func (p *part) multiply(ctx context.Context, dst, v []float64, layers []layer[float64], means *meanPenalty, exact bool) (err error) {
	direction := transpose(p.shape, split(p.shape, v))
	var meanChange []float64
	if means != nil {
		meanChange, err = sweep(ctx, p, p.sizes[1], func(b *block[float64], sum []float64) {
			b.forward(layers[:1])
			pushForward(b, layers[:1], direction)
			addWeighted(sum, 1, b.da[0], b.weights)
		})
		if err != nil {
			return err
		}
		kernel.Times(meanChange, meanChange, means.curvatures)
	}
	product, err := sweep(ctx, p, len(v), func(b *block[float64], sum []float64) {
		b.forward(layers)
		if b.cost(); exact {
			b.backward(layers, nil, means)
		}
		pushForward(b, layers, direction)
		pullBack(b, layers, direction, split(p.shape, sum), meanChange, exact)
	})
	if err == nil {
		copy(dst, product)
		p.addDecay(dst, v)
	}
	return err
}

// misfit is the objective without the weight decay, from a pass forward only.
func misfit[T kernel.Float](ctx context.Context, p *part, layers []layer[T]) (float64, error) {
	codes := 0
	if p.sparsity == KL {
		codes = p.sizes[1]
	}
	sum, err := sweep(ctx, p, codes+1, func(b *block[T], sum []float64) {
		b.forward(layers)
		if sum[codes] += b.cost(); codes > 0 {
			addWeighted(sum, 1, b.a[0], b.weights)
		}
	})
	if err != nil {
		return 0, err
	}
	return sum[codes] + p.penalty(sum[:codes], nil).value, nil
}

// decay is the objective's part that the rows have no say in.
func (o *objective) decay(x []float64) float64 {
	sum := o.level(x) * o.level(x) / 2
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
	o.addLevel(dst, x)
}

// level is the mean of softmax's biases, which no probability depends on. Half its
// square is in the objective, since no point in a flat valley can be shown to be stationary.
func (o *objective) level(x []float64) (mean float64) {
	classes := len(o.loss.Intercept)
	if classes == 1 {
		return 0
	}
	for _, bias := range x[len(x)-classes:] {
		mean += bias / float64(classes)
	}
	return mean
}

func (o *objective) addLevel(dst, x []float64) {
	classes := len(o.loss.Intercept)
	slope := o.level(x) / float64(classes)
	for j := len(x) - classes; j < len(x); j++ {
		dst[j] += slope
	}
}
