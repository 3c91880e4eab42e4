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
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/optimize"
)

// A Result is a fitted model and an account of how close it is to the optimum.
type Result struct {
	Model     *Model
	Status    optimize.Status
	Reason    string  // the status in words
	Objective float64 // f
	Gap       float64 // a proven bound on (f − f*)/f, or +Inf
	Solver    Solver  // never [Auto]
	Delta     float64 // of [Huber]

	Iterations int
	Passes     float64 // over the data

	// Deviation is the standard deviation of each feature, which makes coefficients comparable.
	Deviation []float64
	// Separating lists the features to blame for [Separated], the worst first.
	Separating []int
	// Aliased lists the features that an unpenalised fit left at zero, because earlier ones determine them.
	Aliased []int
}

// Fit minimises the objective with the given penalty. The error is nil only if
// it converged or [optimize.Stopped]; if it got as far as a model, the Result holds the best one.
func Fit(ctx context.Context, data Data, l2 float64, o Options) (Result, error) {
	f, err := NewFitter(ctx, data, o)
	if err != nil {
		return Result{}, err
	}
	f.passes = 0 // this fit answers for the preparation too
	return f.Fit(ctx, l2)
}

// A Fitter fits one data set under one penalty after another, starting each
// fit from the last. It is not safe for concurrent use.
type Fitter struct {
	options   Options
	objective objective
	moments   design.Moments
	elastic   *elastic // nil until a fit needs it
	watch     watch
	start     []float64
	fitted    []float64 // the last model's coefficients, in the design's units
	given     []float64 // by [Fitter.StartFrom]
	noPenalty []float64 // see [Fitter.penalties]
	levered   float64   // the L2 penalty that the leverages are for
	unproven  bool      // during [Fitter.Approach]
	passes    float64   // those already reported
}

// NewFitter checks the data and learns its columns' scales and fill values.
func NewFitter(ctx context.Context, data Data, o Options) (*Fitter, error) {
	if err := o.Family.check(); err != nil {
		return nil, err
	}
	if err := data.Ranks.Agree(data.check(family.Of(o.Family))); err != nil {
		return nil, err
	}
	_, cols := data.X.Dims()
	if err := cmp.Or(data.checkRanks(o.Solver), o.check(cols)); err != nil {
		return nil, err
	}
	data.X = matrix.Compact(data.X)
	data, rows := data.counted()
	if data.Ranks.Count(len(data.Y)) == 0 {
		return nil, errors.New("there are no rows to fit")
	}
	loss, err := family.Of(o.Family).NewLoss(data.targets(), family.Params{Intercept: !o.NoIntercept, Delta: o.Delta})
	if err != nil {
		return nil, err
	}
	x, moments, err := design.Standardize(ctx, data.Ranks, data.X, data.Weights, !o.NoIntercept, o.Impute)
	if cell, ok := errors.AsType[*CellError](err); ok && rows != nil {
		cell.Row = rows[cell.Row]
	}
	if err != nil {
		return nil, err
	}
	base := loss.Baseline()
	f := &Fitter{options: o, moments: moments, watch: watch{x: data.X, rows: rows}, objective: objective{
		design: x, loss: loss, base: base, weights: data.Weights, outputs: len(base.Intercept), seed: o.Seed,
	}}
	f.start = f.objective.baselinePoint()
	if err := loss.Calibrate(f.objective.pilot(ctx)); err != nil {
		return nil, err
	}
	f.objective.base, f.passes = loss.Baseline(), x.Passes()
	return f, nil
}

// baselinePoint returns the coefficients of the intercept alone.
func (o *objective) baselinePoint() []float64 {
	x := make([]float64, o.variables())
	copy(x[len(x)-o.intercepts():], o.base.Intercept)
	return x
}

// Fit is like the function [Fit].
func (f *Fitter) Fit(ctx context.Context, l2 float64) (Result, error) {
	return f.FitPenalty(ctx, Penalty{L2: l2})
}

// FitPenalty is [Fitter.Fit] for any penalty. Under L1 the zeros are exact.
func (f *Fitter) FitPenalty(ctx context.Context, p Penalty) (result Result, err error) {
	if err := p.check(); err != nil {
		return Result{}, err
	}
	if err := f.refuseFarCells(ctx, p); err != nil {
		return Result{}, err
	}
	var x []float64
	switch o := &f.objective; {
	case f.isElastic(p):
		result, x, err = f.fitElastic(ctx, p, f.options.Solver, f.options.Settings)
	case p.L2 == 0 && o.small():
		f.penalize(p)
		return f.fitOrthogonal(ctx)
	default:
		if f.penalize(p); f.elastic != nil { // these solvers keep a feature's sum over the classes as they find it
			f.start = slices.Clone(f.start)
			kernel.RemoveMean(f.start, o.outputs)
		}
		result, x, err = f.fitSmooth(ctx, o, f.start, f.options.Settings, asItIs)
	}
	if err == nil {
		f.start = x
	}
	return result, err
}

// Approach is [Fitter.FitPenalty] for ranking penalties on large data, where proving a gap takes as long again
// as closing it. It stops once an iteration changes the objective by at most change of itself, and may report no gap.
func (f *Fitter) Approach(ctx context.Context, p Penalty, change float64) (Result, error) {
	defer func(before float64) { f.options.Settings.MinChange, f.unproven = before, false }(f.options.Settings.MinChange)
	f.options.Settings.MinChange, f.unproven = change, true
	return f.FitPenalty(ctx, p)
}

func asItIs(x []float64) []float64 { return x }

func (f *Fitter) penalize(p Penalty) {
	f.objective.penalty, f.objective.penalised = f.penalties(p.L2), p.L2 > 0
	// Leverages cost a pass, and two penalties can share them if they are near, or hold the same columns.
	if !(p.L2 > f.levered/300 && p.L2 < f.levered*300) && (f.objective.leverage == nil || f.frees(f.levered, p.L2)) {
		f.objective.leverage, f.levered = nil, p.L2
	}
}

// frees reports whether some column is held by one L2 penalty and mostly free under the other.
func (f *Fitter) frees(from, to float64) bool {
	o := &f.objective
	before := o.freedom(f.penalties(from))
	return !slices.EqualFunc(before, o.freedom(f.penalties(to)), func(a, b float64) bool { return math.Abs(a-b) < 0.5 })
}

// heaviestPenalty already pins a coefficient, and leaves room to multiply.
const heaviestPenalty = 1e200

// penalties returns each of the design's columns' share of l2.
func (f *Fitter) penalties(l2 float64) []float64 {
	if l2 == 0 && f.noPenalty != nil { // as all along a lasso's path
		return f.noPenalty
	}
	penalty := make([]float64, f.objective.design.Width())
	if l2 == 0 {
		f.noPenalty = penalty
	}
	for j, scale := range f.objective.design.Scale {
		if unit := f.penaltyUnit(j); l2 > 0 {
			penalty[j] = min(l2*f.factor(j)*unit*unit, heaviestPenalty)
		}
		if scale == 0 { // the column is all zeros, and any curvature keeps its coefficient so
			penalty[j] = f.objective.base.Curvature
		}
	}
	return penalty
}

func (f *Fitter) factor(j int) float64 {
	if f.options.Factors == nil {
		return 1
	}
	return f.options.Factors[j]
}

// penaltyUnit turns the design's coefficient j into the one that is penalised.
func (f *Fitter) penaltyUnit(j int) float64 {
	scale := f.objective.design.Scale[j]
	if f.options.Standardize != nil && f.options.Standardize[j] {
		return scale * f.moments.Deviation[j]
	}
	return scale
}

// small reports whether the design can be copied and orthogonalised in about a second.
func (o *objective) small() bool {
	n, width := float64(o.design.AllRows()), float64(o.design.Width())
	return n*width <= min(2e7, o.matrixRoom()/2) && max(n, width)*width*width <= 2e9
}

func (f *Fitter) fitOrthogonal(ctx context.Context) (Result, error) {
	basis, err := f.objective.design.Orthogonalize(ctx, f.objective.weights)
	if err != nil {
		return Result{}, err
	}
	o, settings := f.objective, f.options.Settings
	o.design, o.penalty, o.fixedGram, o.resumable = basis.Design, make([]float64, basis.Width()), design.Mat{}, nil
	settings.Tol = cmp.Or(settings.Tol, optimize.RoundingFloor)
	start := o.baselinePoint()
	if f.given != nil {
		start = basis.Express(f.given, o.outputs)
	}
	result, _, err := f.fitSmooth(ctx, &o, start, settings, func(x []float64) []float64 { return basis.Restore(x, o.outputs) })
	result.Aliased = basis.Aliased
	return result, err
}

// A route is a way to the optimum of an objective, whose coefficients restore takes to those of the fitter's design.
type route struct {
	objective *objective
	problem   optimize.Problem
	method    optimize.Method
	solver    Solver
	restore   func([]float64) []float64
	fallbacks []Solver
}

func (f *Fitter) fitSmooth(ctx context.Context, o *objective, start []float64, s optimize.Settings, restore func([]float64) []float64) (Result, []float64, error) {
	method, solver, err := o.method(f.options.Solver, f.options.Tuning)
	if err != nil {
		return Result{}, nil, err
	}
	o.unproven = f.unproven
	r := route{objective: o, problem: o.problem(), method: method, solver: solver, restore: restore}
	if cmp.Or(f.options.Solver, Auto) == Auto {
		r.fallbacks = o.fallbacks(solver)
	}
	return f.minimize(ctx, r, start, s)
}

func (f *Fitter) minimize(ctx context.Context, r route, start []float64, s optimize.Settings) (Result, []float64, error) {
	o, restore := r.objective, r.restore
	release, err := f.reserve(ctx, o, r.solver)
	if err != nil {
		return Result{}, nil, err
	}
	defer release()
	s.Together = o.design.Ranks().Any
	run, solver, err := r.follow(ctx, start, s)
	result := Result{
		Status: run.Status, Reason: run.Reason, Objective: run.F, Gap: run.Gap, Delta: o.base.Delta,
		Solver: solver, Iterations: run.Iterations, Passes: o.design.Passes() - f.passes, Deviation: f.moments.Deviation,
	}
	if last := o.latest; last != nil && last.unpenalised.grad != nil && f.elastic == nil && result.Delta == 0 {
		o.resumable = last
	}
	f.passes, o.latest, o.whitened = f.objective.design.Passes(), nil, whitened{} // folds take turns, and need not all hold a state
	if separation, ok := errors.AsType[*separationError](err); ok {
		result.Status, result.Reason, result.Gap = Separated, separation.Error(), math.Inf(1)
		result.Separating = f.blame(restore(separation.direction))
		err = fmt.Errorf("%w (%s): %s", optimize.ErrNotConverged, Separated, result.Reason)
	}
	if result.Status == optimize.Diverged && f.model(restore(run.X)).Validate() != nil {
		run.X = start
	}
	if result.Status != optimize.Failed && !math.IsNaN(run.F) {
		f.fitted = restore(run.X)
		result.Model = f.model(f.fitted)
		if invalid := result.Model.Validate(); invalid != nil {
			return Result{Status: optimize.Failed, Reason: invalid.Error()}, nil, invalid
		}
	}
	return result, run.X, err
}

// blame lists the features that take a real part in a direction, the largest first.
func (f *Fitter) blame(direction []float64) []int {
	k := f.objective.outputs
	sizes, features := make([]float64, len(f.moments.Mean)), []int{}
	largest := 0.0
	for j := range sizes {
		for _, v := range direction[j*k : (j+1)*k] {
			sizes[j] = math.Hypot(sizes[j], v)
		}
		largest = max(largest, sizes[j])
	}
	for j, size := range sizes {
		if size > 1e-4*largest {
			features = append(features, j)
		}
	}
	slices.SortStableFunc(features, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	return features
}

// outline is [Fitter.model] without the coefficients. It shares the fitter's memory.
func (f *Fitter) outline(x []float64) *Model {
	o := &f.objective
	m := &Model{Family: f.options.Family, Center: o.design.Shift, Intercept: make([]float64, o.outputs)}
	if f.options.Impute {
		m.Fill = f.moments.Mean
	}
	copy(m.Intercept, x[len(x)-o.intercepts():])
	kernel.RemoveMean(m.Intercept, o.outputs)
	m.Intercept[0] += o.base.Center
	return m
}

// model takes the design's coefficients to the data's own units.
func (f *Fitter) model(x []float64) *Model {
	o, m := &f.objective, f.outline(x)
	m.Center, m.Fill = slices.Clone(m.Center), slices.Clone(m.Fill)
	for k := range o.outputs {
		coef := make([]float64, len(o.design.Scale))
		for j, scale := range o.design.Scale {
			coef[j] = x[j*o.outputs+k]*scale + 0 // the sum turns −0 into 0
		}
		if e := f.elastic; e != nil && e.lower != nil {
			f.keepBounds(coef, x[k:])
		}
		m.Coef = append(m.Coef, coef)
	}
	return m
}
