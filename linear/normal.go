package linear

import (
	"context"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
)

// normalEquations hold all that least squares needs of the rows, under any L2 penalty.
type normalEquations struct {
	gram   design.Mat // XᵀWX, above its diagonal
	moment []float64  // XᵀWy
}

func (f *formulation) normalEquations(ctx context.Context) normalEquations {
	x, targets := f.objective.Design, f.objective.Loss.Rows()
	moment, _ := x.Sweep(ctx, design.Pass{Outputs: 1, Back: true, Visit: func(b design.Batch) {
		y, weights := targets.Of(b)
		kernel.Times(b.Z.Data, weights, y)
	}})
	return normalEquations{x.Gram(ctx, design.EveryRow(targets.Weights), false), moment}
}

// A ridgeSystem is the normal equations under one penalty, solved.
type ridgeSystem struct {
	penalty []float64
	factor  design.Mat
	coef    []float64 // nil if they are too near singular
}

// solve adds a penalty to the diagonal. It may be given the memory of a factor that is no longer needed.
func (e normalEquations) solve(ctx context.Context, penalty, memory []float64) ridgeSystem {
	s := ridgeSystem{penalty: penalty, factor: e.gram}
	memory = append(memory[:0], e.gram.Data...)
	s.factor.Data = memory
	for j, add := range penalty {
		s.factor.Row(j)[j] += add
	}
	if penalty == nil || !kernel.Cholesky(ctx, s.factor) {
		return s
	}
	for j := range penalty {
		if pivot := s.factor.Row(j)[j]; !(pivot*pivot >= 1e-9*e.gram.Row(j)[j]) {
			return s
		}
	}
	s.coef = slices.Clone(e.moment)
	kernel.CholeskySolve(s.factor, s.coef)
	return s
}
