package neural

import (
	"context"
	"math"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/optimize"
)

// KL of a sample's means is a biased estimate of KL of all the rows' means: it is too large by about the means'
// variance, so a method that trusts it finds codes that vary too little. A sample's means are therefore corrected
// by their error at a snapshot, where the true means are known, as SVRG corrects a gradient. At the snapshot the
// value and gradient have no bias, and nearby the bias is of second order in the distance.

// A klPenalty is β·Σ KL(ρ ‖ mⱼ) at the codes' means m, with its derivatives with respect to them.
type klPenalty struct {
	value              float64
	slopes, curvatures []float64
}

// klAt returns the penalty at these means. If they are estimates, known has those at the snapshot.
func (o *objective) klAt(means, known []float64) *klPenalty {
	p := &klPenalty{slopes: make([]float64, len(means)), curvatures: make([]float64, len(means))}
	for j, m := range means {
		near := m
		if known != nil { // an estimate can pass 0 or 1, so from halfway to either the penalty continues as a parabola
			near = min(max(m, known[j]/2), (1+known[j])/2)
		}
		on, off, beyond := o.rate/near, (1-o.rate)/(1-near), m-near
		slope, curvature := off-on, on/near+off/(1-near)
		p.value += o.beta * (o.rate*math.Log(on) + (1-o.rate)*math.Log(off) + beyond*(slope+beyond*curvature/2))
		p.slopes[j], p.curvatures[j] = o.beta*(slope+beyond*curvature), o.beta*curvature
	}
	return p
}

// A snapshot is an encoder, with the means of its codes over all the rows.
type snapshot[T kernel.Float] struct {
	encoder layer[T]
	means   []float64
}

func newSnapshot[T kernel.Float](ctx context.Context, p *subset, encoder layer[T]) (*snapshot[T], error) {
	means, err := sweep(ctx, p, encoder.w.Cols, func(b *block[T], sum []float64) { b.addCodes(sum, 1, encoder) })
	if err != nil {
		return nil, err
	}
	return &snapshot[T]{encoder, means}, nil
}

// estimate returns the penalty under another encoder, from a sample of the rows.
func (s *snapshot[T]) estimate(ctx context.Context, sample *subset, encoder layer[T]) (*klPenalty, error) {
	means, err := sweep(ctx, sample, len(s.means), func(b *block[T], sum []float64) {
		b.addCodes(sum, -1, s.encoder)
		b.addCodes(sum, 1, encoder)
	})
	if err != nil {
		return nil, err
	}
	kernel.Add(means, s.means)
	return sample.klAt(means, s.means), nil
}

func (b *block[T]) addCodes(sum []float64, sign T, encoder layer[T]) {
	b.forward([]layer[T]{encoder})
	addWeighted(sum, sign, b.a[0], b.weights)
}

func addWeighted[T kernel.Float](sum []float64, sign T, z kernel.Mat[T], weights []T) {
	for i, weight := range weights {
		for j, v := range z.Row(i) {
			sum[j] += float64(sign * weight * v)
		}
	}
}

// withKL is the problem's At. It takes a pass to find the means, and keeps them as the latest snapshot.
func (p *subset) withKL(ctx context.Context, x []float64) (*optimize.Point, error) {
	here, err := newSnapshot(ctx, p, split(p.shape, x)[0])
	if err != nil {
		return nil, err
	}
	p.latest.Store(here)
	return p.at(ctx, x, p.klAt(here.means, nil))
}

// sampleWithKL is the problem's Sample. It uses the latest snapshot, or takes one where it is first evaluated.
func (p *subset) sampleWithKL(terms []int) optimize.Problem {
	sample, known := p.sample(terms), p.latest.Load()
	return optimize.Problem{At: func(ctx context.Context, x []float64) (_ *optimize.Point, err error) {
		encoder := split(p.shape, x)[0]
		if known == nil {
			if known, err = newSnapshot(ctx, p, encoder); err != nil {
				return nil, err
			}
			p.latest.Store(known)
		}
		kl, err := known.estimate(ctx, sample, encoder)
		if err != nil {
			return nil, err
		}
		return sample.at(ctx, x, kl)
	}}
}
