package graph

import (
	"context"
	"math"

	"github.com/nadir/nadir/internal/kernel"
)

// A block is the problem for one connected component, in units that give every
// variable a variance of 1. The data's own units survive only in the penalty.
type block struct {
	s    kernel.Mat[float64] // correlations
	l1   float64
	unit []float64 // 1 over each variable's standard deviation
}

func (b *block) size() int { return b.s.Rows }

// penalty is the weight of |Θᵢⱼ|.
func (b *block) penalty(i, j int) float64 {
	if i == j {
		return 0
	}
	return b.l1 * (b.unit[i] * b.unit[j])
}

// A value is the objective at some Θ.
type value struct {
	loss     float64 // tr(SΘ) − log det Θ
	penalty  float64
	rounding float64 // how much of their sum may be error
}

func (v value) total() float64 { return v.loss + v.penalty }

// evaluate leaves the Cholesky factor of Θ in factor. It reports false if Θ is
// not positive definite or ctx has ended.
func (b *block) evaluate(ctx context.Context, theta sparse, factor kernel.Mat[float64]) (v value, ok bool) {
	for i := range b.size() {
		theta.scatter(i, factor.Row(i))
		var trace, penalty float64
		for e, end := theta.row(i); e < end; e++ {
			j, size := int(theta.columns[e]), math.Abs(theta.values[e])
			trace += b.s.Row(i)[j] * theta.values[e]
			penalty += b.penalty(i, j) * size
			v.rounding += 4 * epsilon * size
		}
		v.loss, v.penalty = v.loss+trace, v.penalty+penalty
	}
	logDet, ok := logDeterminant(ctx, factor)
	v.loss -= logDet
	return v, ok
}

// logDeterminant factors a in place. It reports false if a is not positive definite or ctx has ended.
func logDeterminant(ctx context.Context, a kernel.Mat[float64]) (logDet float64, ok bool) {
	if ctx.Err() != nil || !kernel.CholeskyContext(ctx, a) {
		return 0, false
	}
	for i := range a.Rows {
		logDet += 2 * math.Log(a.Row(i)[i])
	}
	return logDet, true
}
