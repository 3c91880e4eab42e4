package neural

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// smoothing is the ε of [SmoothL1].
const smoothing = 0.01

func smoothAbs(h float64) float64 { return math.Sqrt(h*h + smoothing*smoothing) }

// smoothL1 returns the rows' part of that penalty, if it is the one.
func (b *block[T]) smoothL1() (sum float64) {
	if b.sparsity != SmoothL1 {
		return 0
	}
	for i, weight := range b.weights {
		for _, h := range b.a[0].Row(i) {
			sum += float64(weight) * (smoothAbs(float64(h)) - smoothing)
		}
	}
	return b.beta * sum
}

// addSparsitySlopes adds the penalty's gradient with respect to the codes.
func (b *block[T]) addSparsitySlopes(kl klPenalty) {
	for i, weight := range b.weights {
		g := b.g[0].Row(i)
		switch b.sparsity {
		case KL:
			for j, slope := range kl.slopes {
				g[j] += weight * T(slope)
			}
		case SmoothL1:
			for j, h := range b.a[0].Row(i) {
				g[j] += weight * h * T(b.beta/smoothAbs(float64(h)))
			}
		case NoSparsity:
		}
	}
}

// addSparsityHessianTimes adds the change in that gradient. Under [KL] the caller finds it, since it depends on every row.
func addSparsityHessianTimes(b *block[float64], klChange []float64) {
	for i, weight := range b.weights {
		dg, da := b.dg[0].Row(i), b.da[0].Row(i)
		switch b.sparsity {
		case KL:
			kernel.Axpy(weight, klChange, dg)
		case SmoothL1:
			for j, h := range b.a[0].Row(i) {
				size := smoothAbs(h)
				dg[j] += weight * b.beta * smoothing * smoothing / (size * size * size) * da[j]
			}
		case NoSparsity:
		}
	}
}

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
func (o *objective) klAt(means, known []float64) klPenalty {
	p := klPenalty{slopes: make([]float64, len(means)), curvatures: make([]float64, len(means))}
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

func newSnapshot[T kernel.Float](ctx context.Context, p *subset, encoder layer[T]) *snapshot[T] {
	encoder.w.Data, encoder.bias = slices.Clone(encoder.w.Data), slices.Clone(encoder.bias) // the batches overwrite theirs
	return &snapshot[T]{encoder, sweep(ctx, p, encoder.w.Cols, func(b *block[T], sum []float64) { b.addCodes(sum, 1, encoder) })}
}

// estimate returns the penalty under another encoder, from a sample of the rows.
func (s *snapshot[T]) estimate(ctx context.Context, sample *subset, encoder layer[T]) klPenalty {
	means := sweep(ctx, sample, len(s.means), func(b *block[T], sum []float64) {
		b.addCodes(sum, -1, s.encoder)
		b.addCodes(sum, 1, encoder)
	})
	kernel.Add(means, s.means)
	return sample.klAt(means, s.means)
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

// klOf returns the penalty under an encoder, which is zero unless the sparsity is KL. The whole problem takes a new
// snapshot. A sample uses the one that was the latest when it was drawn, or takes one where it is first evaluated.
func (p *subset) klOf(ctx context.Context, encoder layer[float64]) klPenalty {
	if p.sparsity != KL {
		return klPenalty{}
	}
	whole, known := cmp.Or(p.whole, p), p.latest.Load()
	if p == whole || known == nil {
		known = newSnapshot(ctx, whole, encoder)
		if ctx.Err() == nil {
			whole.latest.Store(known)
			p.latest.Store(known)
		}
	}
	if p == whole {
		return p.klAt(known.means, nil)
	}
	return known.estimate(ctx, p, encoder)
}
