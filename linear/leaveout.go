package linear

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
)

// LeaveOneOut returns, for each row whose weight is not zero, its target less
// the prediction of the ridge fit to all the other rows, without making those
// fits. With weights w that sum to one, and A = XᵀWX + Λ, that residual is
//
//	(y − xᵀA⁻¹XᵀWy) / (1 − w·xᵀA⁻¹x).
//
// Λ is the penalty that the other rows would have, with their own total weight
// and standard deviations, so the answer is the same as by refitting.
//
// A residual is NaN where the formula would lose its digits. All are if it does
// not apply, to another loss or to imputed values, or would cost more than refitting.
func (f *Fitter) LeaveOneOut(ctx context.Context, l2 float64) ([]float64, error) {
	x := f.objective.Design
	residuals, width := slices.Repeat([]float64{math.NaN()}, x.Rows()), x.Width()
	targets := f.objective.Loss.Rows()
	if !f.objective.Base.Quadratic || x.Fill != nil || width == 0 || width > 2000 || width*width > 1000*x.Rows() {
		return residuals, nil
	}
	r := &ridge{gram: x.Gram(ctx, design.EveryRow(targets.Weights), false), penalty: f.under(Penalty{L2: l2}).L2}
	r.moment, _ = x.Sweep(ctx, design.Pass{Outputs: 1, Back: true, Visit: func(b design.Batch) {
		y, weights := targets.Of(b)
		kernel.Times(b.Z.Data, weights, y)
	}})
	r.mean, r.deviation = make([]float64, width), make([]float64, width)
	for j, standardized := range f.options.Standardize {
		if standardized && l2 > 0 {
			r.mean[j], r.deviation[j] = (f.moments.Mean[j]-x.Shift[j])*x.Scale[j], f.moments.Deviation[j]*x.Scale[j]
		}
	}
	shared := r.solve(ctx, r.penaltyWithout(r.mean, targets.Weights[0])) // it serves every row, if no scale or weight differs
	x.Sweep(ctx, design.Pass{Outputs: width, Coef: identity(width).Data, Visit: func(b design.Batch) {
		system := shared
		for i := b.First; i < b.End && ctx.Err() == nil; i++ {
			row, weight := b.Z.Row(i-b.First), targets.Weights[i]
			if penalty := r.penaltyWithout(row, weight); !slices.Equal(penalty, system.penalty) {
				system = r.solve(ctx, penalty)
			}
			residuals[i] = system.residual(row, targets.Y[i], weight)
		}
	}})
	return residuals, ctx.Err()
}

// A ridge is the normal equations of all the rows.
type ridge struct {
	gram    design.Mat
	moment  []float64 // XᵀWy
	penalty []float64
	// The design's means and deviations, for the columns that are penalised in standard units.
	mean, deviation []float64
}

// leastShare is how much must be left of a quantity after a subtraction, for its digits to be trusted.
const leastShare = 1e-6

// penaltyWithout returns Λ for the fit that lacks a row, or nil if that row is all of a column's variation.
func (r *ridge) penaltyWithout(row []float64, weight float64) []float64 {
	penalty := slices.Clone(r.penalty)
	for j, deviation := range r.deviation {
		share := 1 - weight
		if deviation > 0 {
			z := (row[j] - r.mean[j]) / deviation
			share = 1 - weight*z*z/(1-weight)
		}
		if penalty[j] *= share; !(share > leastShare) {
			return nil
		}
	}
	return penalty
}

// A ridgeSystem is the normal equations under one penalty, solved.
type ridgeSystem struct {
	penalty []float64
	factor  design.Mat
	coef    []float64 // nil if they are too near singular
}

func (r *ridge) solve(ctx context.Context, penalty []float64) ridgeSystem {
	s := ridgeSystem{penalty: penalty, factor: r.gram}
	s.factor.Data = slices.Clone(r.gram.Data)
	for j, add := range penalty {
		s.factor.Row(j)[j] += add
	}
	if penalty == nil || !kernel.Cholesky(ctx, s.factor) {
		return s
	}
	for j := range penalty {
		if pivot := s.factor.Row(j)[j]; pivot*pivot < 1e-9*r.gram.Row(j)[j] {
			return s
		}
	}
	s.coef = slices.Clone(r.moment)
	kernel.CholeskySolve(s.factor, s.coef)
	return s
}

func (s ridgeSystem) residual(row []float64, y, weight float64) float64 {
	if s.coef == nil {
		return math.NaN()
	}
	solved := slices.Clone(row)
	kernel.CholeskySolve(s.factor, solved)
	left := 1 - weight*kernel.Dot(row, solved)
	if !(left > leastShare) {
		return math.NaN()
	}
	return (y - kernel.Dot(row, s.coef)) / left
}
