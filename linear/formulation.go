package linear

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear/internal/glm"
	"github.com/nadir/nadir/linear/internal/hessian"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/optimize"
)

// A formulation states a user's data and options as an objective in the design's units, and translates models
// to and from those. It is never changed.
type formulation struct {
	objective *glm.Objective // with no penalty
	options   Options
	moments   design.Moments
	leastUnit float64       // at most any column's share of the penalty
	x         matrix.Matrix // the rows whose weight is not zero
	rows      []int         // their places in the user's data, if some were left out
}

func formulate(ctx context.Context, data Data, o Options) (*formulation, error) {
	if err := cmp.Or(o.Family.check(), data.check(o)); err != nil {
		return nil, err
	}
	data.X = matrix.Compact(data.X)
	var err error
	if o.Family, err = Estimate(ctx, data, o); err != nil {
		return nil, err
	}
	data, rows := data.counted()
	stored := data.design()
	if stored.AllRows() == 0 {
		return nil, errors.New("there are no rows to fit")
	}
	loss, err := family.Of(o.Family).NewLoss(data.targets(), family.Params{Intercept: !o.NoIntercept, Delta: o.Delta})
	if err != nil {
		return nil, err
	}
	x, moments, err := stored.Standardize(ctx, data.Weights, !o.NoIntercept, o.Impute)
	if cell, ok := errors.AsType[*CellError](err); ok && rows != nil {
		cell.Row = rows[cell.Row]
	}
	if err != nil {
		return nil, err
	}
	if err := loss.Calibrate(pilot(ctx, x, o)); err != nil {
		return nil, err
	}
	f := &formulation{objective: glm.New(x, loss, glm.Penalty{}), options: o, moments: moments, x: data.X, rows: rows}
	f.objective, f.leastUnit = f.objective.Under(f.noPenalty()), math.Inf(1)
	for j, scale := range x.Scale {
		if scale != 0 {
			f.leastUnit = min(f.leastUnit, f.penaltyUnit(j)*min(f.factor(j), 1))
		}
	}
	return f, nil
}

// noPenalty returns the penalty of size zero, with the bounds.
func (f *formulation) noPenalty() glm.Penalty {
	p := glm.Penalty{L1Factors: make([]float64, f.objective.Design.Width()), L2: make([]float64, f.objective.Design.Width())}
	for j, scale := range f.objective.Design.Scale {
		p.L1Factors[j] = min(f.factor(j)*f.penaltyUnit(j), math.MaxFloat64)
		if scale == 0 { // the column is all zeros, and any curvature keeps its coefficient so
			p.L2[j] = f.objective.Base.Curvature
		}
	}
	if f.options.Lower != nil || f.options.Upper != nil {
		p.Lower, p.Upper = f.scaleBounds(f.options.Lower, math.Inf(-1)), f.scaleBounds(f.options.Upper, math.Inf(1))
	}
	return p
}

func (f *formulation) scaleBounds(bounds []float64, none float64) []float64 {
	scaled := slices.Repeat([]float64{none}, f.objective.Design.Width())
	for j, bound := range bounds {
		if scale := f.objective.Design.Scale[j]; scale != 0 {
			scaled[j] = bound / scale
		}
	}
	return scaled
}

func (f *formulation) under(size Penalty) *glm.Objective {
	p := f.objective.Penalty
	if p.Lasso, p.Ridge = size.L1, size.L2; p.Ridge == 0 {
		return f.objective.Under(p)
	}
	p.L2 = slices.Clone(p.L2)
	for j, scale := range f.objective.Design.Scale {
		if unit := f.penaltyUnit(j); scale != 0 {
			p.L2[j] = min(p.Ridge*f.factor(j)*unit*unit, glm.HeaviestPenalty)
		}
	}
	return f.objective.Under(p)
}

func (f *formulation) problem(size Penalty, w *workspace) *problem {
	p := w.problem(f.under(size))
	p.nonsmooth = f.options.nonsmooth(size)
	return p
}

func (f *formulation) factor(j int) float64 {
	if f.options.Factors == nil {
		return 1
	}
	return f.options.Factors[j]
}

// penaltyUnit turns the design's coefficient j into the one that is penalised.
func (f *formulation) penaltyUnit(j int) float64 {
	scale := f.objective.Design.Scale[j]
	if f.options.Standardize != nil && f.options.Standardize[j] {
		return scale * f.moments.Deviation[j]
	}
	return scale
}

// outline is [formulation.model] without the coefficients. It shares the formulation's memory.
func (f *formulation) outline(x []float64) *Model {
	m := &Model{Family: f.options.Family, Center: f.objective.Design.Shift, Intercept: make([]float64, f.objective.Outputs)}
	if f.options.Impute {
		m.Fill = f.moments.Mean
	}
	copy(m.Intercept, x[len(x)-f.objective.Intercepts():])
	kernel.RemoveMean(m.Intercept, f.objective.Outputs)
	m.Intercept[0] += f.objective.Base.Center
	return m
}

// model takes the design's coefficients to the data's own units.
func (f *formulation) model(x []float64) *Model {
	m := f.outline(x)
	m.Center, m.Fill = slices.Clone(m.Center), slices.Clone(m.Fill)
	lower, upper := f.options.Lower, f.options.Upper
	scales, outputs := f.objective.Design.Scale, f.objective.Outputs
	all := kernel.Large[float64](outputs * len(scales))
	for k := range outputs {
		m.Coef = append(m.Coef, slices.Clip(all[k*len(scales):(k+1)*len(scales)]))
	}
	for j, scale := range scales {
		for k, scaled := range x[j*outputs:][:outputs] {
			coef := scaled*scale + 0 // the sum turns −0 into 0
			switch {                 // the change of units must not move a coefficient off its bound
			case lower != nil && (scaled <= f.objective.Lower[j] || coef < lower[j]):
				coef = lower[j]
			case upper != nil && (scaled >= f.objective.Upper[j] || coef > upper[j]):
				coef = upper[j]
			}
			m.Coef[k][j] = coef
		}
	}
	return m
}

// coefficients undoes [formulation.model].
func (f *formulation) coefficients(m *Model) ([]float64, error) {
	if err := m.Validate(); err != nil {
		return nil, err
	}
	if m.Family.Base() != f.options.Family.Base() || len(m.Coef) != f.objective.Outputs || len(m.Center) != len(f.objective.Design.Scale) {
		return nil, fmt.Errorf("a %s model of %d outputs and %d features cannot start from a %s model of %d and %d",
			f.options.Family, f.objective.Outputs, len(f.objective.Design.Scale), m.Family, len(m.Coef), len(m.Center))
	}
	x, intercept := make([]float64, f.objective.Variables()), slices.Clone(m.Intercept)
	intercept[0] -= f.objective.Base.Center
	for k, coef := range m.Coef {
		for j, scale := range f.objective.Design.Scale {
			if intercept[k] += coef[j] * (f.objective.Design.Shift[j] - m.Center[j]); scale != 0 {
				x[j*f.objective.Outputs+k] = coef[j] / scale
			}
		}
	}
	copy(x[len(x)-f.objective.Intercepts():], intercept)
	return x, nil
}

// pilot returns the means for a loss to learn a parameter.
func pilot(ctx context.Context, x *design.Design, o Options) family.Pilot {
	p := family.Pilot{Rows: x.AllRows(), Uniform: func(row int) float64 { return x.Uniform(0, row) }}
	p.Coefficients = float64(x.Width() - len(lists.Filter(x.Scale, func(scale float64) bool { return scale == 0 })))
	hessians := &hessian.Cache{Seed: o.Seed}
	p.Fit = func(loss family.Loss, ridge, tol float64) ([]float64, error) {
		penalty := glm.Penalty{Ridge: ridge, L2: slices.Repeat([]float64{ridge}, x.Width())}
		clear(penalty.L2[len(x.Scale):]) // the intercept is free
		problem := &problem{Evaluator: glm.New(x, loss, penalty).Evaluator(nil), workspace: &workspace{hessians: hessians}, alwaysProve: true}
		r := problem.route(Auto, Options{})
		run, err := optimize.Minimize(ctx, r.described, problem.InterceptOnly(), r.method, optimize.Settings{Tol: tol, MaxIterations: 200})
		if err != nil && !errors.Is(err, optimize.ErrNotConverged) {
			return nil, err
		}
		return problem.Known(ctx, run.X, run.F, nil).State(), ctx.Err()
	}
	return p
}
