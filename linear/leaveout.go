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
	r := &ridge{normalEquations: f.normalEquations(ctx), penalty: f.under(Penalty{L2: l2}).L2}
	r.mean, r.deviation = make([]float64, width), make([]float64, width)
	for j, standardized := range f.options.Standardize {
		if standardized && l2 > 0 {
			r.mean[j], r.deviation[j] = (f.moments.Mean[j]-x.Shift[j])*x.Scale[j], f.moments.Deviation[j]*x.Scale[j]
		}
	}
	shared := r.solve(ctx, r.penaltyWithout(r.mean, targets.Weights[0]), nil) // it serves every row, if no scale or weight differs
	x.Sweep(ctx, design.Pass{Outputs: width, Coef: identity(width).Data, Visit: func(b design.Batch) {
		system, memory := shared, []float64(nil)
		for i := b.First; i < b.End && ctx.Err() == nil; i++ {
			row, weight := b.Z.Row(i-b.First), targets.Weights[i]
			if penalty := r.penaltyWithout(row, weight); !slices.Equal(penalty, system.penalty) {
				system = r.solve(ctx, penalty, memory)
				memory = system.factor.Data
			}
			residuals[i] = system.residual(row, targets.Y[i], weight)
		}
	}})
	return residuals, ctx.Err()
}

// A ridge is the normal equations of all the rows, with what it takes to leave one out of the penalty.
type ridge struct {
	normalEquations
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
