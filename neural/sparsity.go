package neural

import (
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

// addSparsitySlopes adds the penalty's gradient with respect to the codes.
func (b *block[T]) addSparsitySlopes(kl *klPenalty) {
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
