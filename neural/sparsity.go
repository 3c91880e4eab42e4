package neural

import (
	"context"
	"math"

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

// addSparsitySlopes adds the penalty's slopes by the codes.
func (b *block[T]) addSparsitySlopes(means *meanPenalty) {
	for i, weight := range b.weights {
		g := b.g[0].Row(i)
		switch b.sparsity {
		case KL:
			for j, slope := range means.slopes {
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

// bendSparsity adds the change in those slopes. Under [KL] it is given, since it depends on every row.
func bendSparsity(b *block[float64], meanChange []float64) {
	for i, weight := range b.weights {
		dg, da := b.dg[0].Row(i), b.da[0].Row(i)
		switch b.sparsity {
		case KL:
			kernel.Axpy(weight, meanChange, dg)
		case SmoothL1:
			for j, h := range b.a[0].Row(i) {
				size := smoothAbs(h)
				dg[j] += weight * b.beta * smoothing * smoothing / (size * size * size) * da[j]
			}
		case NoSparsity:
		}
	}
}

// A meanPenalty is β·Σ KL(ρ ‖ mⱼ) at the codes' means m, with its derivatives by them.
type meanPenalty struct {
	value              float64
	slopes, curvatures []float64
}

// meansOf returns the weighted sum of a part's codes.
func meansOf[T kernel.Float](ctx context.Context, p *part, encoder layer[T]) ([]float64, error) {
	return sweep(ctx, p, encoder.w.Cols, func(b *block[T], sum []float64) {
		b.forward([]layer[T]{encoder})
		addWeighted(sum, 1, b.a[0], b.weights)
	})
}

func addWeighted[T kernel.Float](sum []float64, sign T, z kernel.Mat[T], weights []T) {
	for i, weight := range weights {
		for j, v := range z.Row(i) {
			sum[j] += float64(sign * weight * v)
		}
	}
}

// KL of a sample's means is not an estimate of KL of all the rows' means: it is
// too large by about the means' variance, so a method that trusts it finds codes
// that vary too little. A sample is therefore told its error at an anchor, where
// the true means are known. There its value and gradient have no bias at all, and
// nearby the bias is of second order in the distance.

// An anchor is a point, with the means of all the rows' codes there.
type anchor struct{ x, means []float64 }

// estimatePenalty corrects a sample's means by its error at the anchor, where all the rows' are known.
func estimatePenalty[T kernel.Float](ctx context.Context, sample *part, encoder, anchored layer[T], known []float64) (*meanPenalty, error) {
	drift, err := sweep(ctx, sample, len(known), func(b *block[T], sum []float64) {
		b.forward([]layer[T]{anchored})
		addWeighted(sum, -1, b.a[0], b.weights)
		b.forward([]layer[T]{encoder})
		addWeighted(sum, 1, b.a[0], b.weights)
	})
	if err != nil {
		return nil, err
	}
	kernel.Add(drift, known)
	return sample.penalty(drift, known), nil
}

// penalty returns it at these means. If they are estimates, known has those at the anchor.
func (o *objective) penalty(means, known []float64) *meanPenalty {
	p := &meanPenalty{slopes: make([]float64, len(means)), curvatures: make([]float64, len(means))}
	for j, m := range means {
		near := m
		if known != nil { // an estimate can pass 0 or 1, so beyond halfway the penalty goes on as a parabola
			near = min(max(m, known[j]/2), (1+known[j])/2)
		}
		on, off, beyond := o.rate/near, (1-o.rate)/(1-near), m-near
		slope, curvature := off-on, on/near+off/(1-near)
		p.value += o.beta * (o.rate*math.Log(on) + (1-o.rate)*math.Log(off) + beyond*(slope+beyond*curvature/2))
		p.slopes[j], p.curvatures[j] = o.beta*(slope+beyond*curvature), o.beta*curvature
	}
	return p
}
