package linear

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear/internal/glm"
	"github.com/nadir/nadir/linear/internal/gram"
	"github.com/nadir/nadir/linear/internal/proof"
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

// Separated is the status of an unpenalised fit that has no optimum, because
// some rows can be predicted perfectly and their coefficients grow without end.
const Separated optimize.Status = "separated"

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
	*formulation
	work     *workspace
	gram     *gram.Solver // nil unless the fitter is on a path of penalties that suits it
	farCells farCells

	start  []float64 // of the next fit
	given  []float64 // by [Fitter.StartFrom]
	fitted []float64 // the last model's coefficients, in the design's units
	passes float64   // those already reported
}

// NewFitter checks the data and learns its columns' scales and fill values.
func NewFitter(ctx context.Context, data Data, o Options) (*Fitter, error) {
	form, err := formulate(ctx, data, o)
	if err != nil {
		return nil, err
	}
	return form.fitter(), nil
}

func (f *formulation) fitter() *Fitter {
	return &Fitter{formulation: f, work: newWorkspace(f.options.Seed), start: f.objective.InterceptOnly(), passes: f.objective.Design.Passes()}
}

// StartFrom makes the next fit, which is to be under p, start from a model of the same family and features.
func (f *Fitter) StartFrom(m *Model, p Penalty) error {
	x, err := f.coefficients(m)
	if err != nil {
		return err
	}
	if !f.options.nonsmooth(p) { // the smooth solvers keep a feature's sum over the classes as they find it
		kernel.RemoveMean(x, f.objective.Outputs)
	}
	f.start, f.given = x, x
	return nil
}

// Fit is like the function [Fit].
func (f *Fitter) Fit(ctx context.Context, l2 float64) (Result, error) {
	return f.FitPenalty(ctx, Penalty{L2: l2})
}

// FitPenalty is [Fitter.Fit] for any penalty. Under L1 the zeros are exact.
func (f *Fitter) FitPenalty(ctx context.Context, p Penalty) (Result, error) {
	if f.gram != nil && f.mayApproach(ctx, p) { // which leaves the proven solver a step or two
		const change = 1e-8
		f.approachByGram(ctx, p, change)
	}
	return f.fit(ctx, p, f.options.Settings, true)
}

func (f *Fitter) fit(ctx context.Context, p Penalty, s optimize.Settings, alwaysProve bool) (Result, error) {
	if err := p.check(); err != nil {
		return Result{}, err
	}
	if err := f.farCells.check(ctx, f.formulation, p); err != nil {
		return Result{}, err
	}
	if loss, ok := f.objective.Loss.(*family.Pinball); ok && alwaysProve {
		return f.fitPinball(ctx, loss, p, s)
	}
	problem := f.problem(p, f.work)
	if problem.alwaysProve = alwaysProve; !problem.nonsmooth {
		if p.L2 == 0 && suitsQR(problem.Planner()) {
			return f.fitInBasis(ctx, s, alwaysProve)
		}
		if f.work.proxNewton != nil { // the smooth solvers keep a feature's sum over the classes as they find it
			f.start = slices.Clone(f.start)
			kernel.RemoveMean(f.start, f.objective.Outputs)
		}
	}
	return f.solve(ctx, problem, f.options.Solver, s)
}

// solve fits from where the last fit ended.
func (f *Fitter) solve(ctx context.Context, p *problem, solver Solver, s optimize.Settings) (Result, error) {
	result, err := f.follow(ctx, p.route(solver, Options{Tuning: f.options.Tuning, Settings: s}), f.start, s)
	if err == nil {
		f.start = f.fitted
	}
	return result, err
}

// fitInBasis makes an unpenalised fit in an orthonormal basis of the columns.
func (f *Fitter) fitInBasis(ctx context.Context, s optimize.Settings, alwaysProve bool) (Result, error) {
	basis, err := f.objective.Design.Orthogonalize(ctx, f.objective.Weights)
	if err != nil {
		return Result{}, err
	}
	none := make([]float64, basis.Width())
	p := newWorkspace(f.options.Seed).problem(glm.New(basis.Design, f.objective.Loss, glm.Penalty{L2: none, L1Factors: none}))
	p.alwaysProve = alwaysProve
	r := p.route(f.options.Solver, f.options)
	r.restore = func(x []float64) []float64 { return basis.Restore(x, f.objective.Outputs) }
	start := p.InterceptOnly()
	if f.given != nil {
		start = basis.Express(f.given, f.objective.Outputs)
	}
	s.Tol = cmp.Or(s.Tol, optimize.RoundingFloor)
	result, err := f.follow(ctx, r, start, s)
	result.Aliased = basis.Aliased
	return result, err
}

// follow takes a route from a start, and gives an account of where it ends.
func (f *Fitter) follow(ctx context.Context, r route, start []float64, s optimize.Settings) (Result, error) {
	if r.err != nil {
		return Result{}, r.err
	}
	release, err := r.reserve(ctx, r.solver)
	if err != nil {
		return Result{}, err
	}
	defer release()
	s.Together = f.objective.Design.Any
	run, solver, err := r.minimize(ctx, start, s)
	r.close()
	result := Result{
		Status: run.Status, Reason: run.Reason, Objective: run.F, Gap: run.Gap, Delta: f.objective.Base.Delta,
		Solver: solver, Iterations: run.Iterations, Passes: r.Design.Passes() - f.passes, Deviation: f.moments.Deviation,
	}
	f.passes = f.objective.Design.Passes()
	if separation, ok := errors.AsType[*proof.SeparationError](err); ok {
		result.Status, result.Reason, result.Gap = Separated, separation.Error(), math.Inf(1)
		result.Separating = f.blame(r.restore(separation.Direction))
		err = fmt.Errorf("%w (%s): %s", optimize.ErrNotConverged, Separated, result.Reason)
	}
	if result.Status == optimize.Diverged && f.model(r.restore(run.X)).Validate() != nil {
		run.X = start
	}
	if result.Status != optimize.Failed && !math.IsNaN(run.F) {
		f.fitted = r.restore(run.X)
		result.Model = f.model(f.fitted)
		if invalid := result.Model.Validate(); invalid != nil {
			return Result{Status: optimize.Failed, Reason: invalid.Error()}, invalid
		}
	}
	return result, err
}

// blame lists the features that take a real part in a direction, the largest first.
func (f *Fitter) blame(direction []float64) []int {
	k, sizes, largest := f.objective.Outputs, make([]float64, len(f.moments.Mean)), 0.0
	for id, v := range direction[:len(sizes)*k] {
		sizes[id/k] = math.Hypot(sizes[id/k], v)
		largest = max(largest, sizes[id/k])
	}
	features := lists.Filter(lists.UpTo(len(sizes)), func(j int) bool { return sizes[j] > 1e-4*largest })
	slices.SortStableFunc(features, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	return features
}

// Trim frees what the fitter has kept to make its next fit quicker, if that is more than about so many bytes.
func (f *Fitter) Trim(bytes int) {
	f.work.trim(bytes)
	if f.gram != nil {
		f.gram.Trim(bytes)
	}
}

// farCells looks out for cells that no proof survives. One that is a million
// times as far out as the rest of its column sets that column's scale, and the
// other rows' share of the gradient sinks into rounding. A penalty makes that
// harmless, unless it is lost in rounding too.
type farCells struct {
	searched bool
	cells    []CellError
}

// check returns such a cell, if there is one in a column that p leaves nearly free.
func (w *farCells) check(ctx context.Context, f *formulation, p Penalty) (err error) {
	base := f.objective.Base
	byL2, byL1 := math.Sqrt(p.L2/base.Curvature), p.L1/math.Sqrt(base.Curvature*base.Size+math.SmallestNonzeroFloat64)
	free := func(j int) bool {
		unit, held := f.penaltyUnit(j), byL2+byL1
		if factor := f.factor(j); factor != 1 {
			held = byL2*math.Sqrt(factor) + byL1*factor
		}
		return f.objective.Design.Scale[j] != 0 && !(held*unit > 1e-9)
	}
	mayBeFree := !((byL2+byL1)*f.leastUnit > 1e-9) // which spares a path a look at every column for every penalty
	for j := 0; mayBeFree && !w.searched && j < len(f.moments.Mean); j++ {
		if free(j) {
			const millionfold = 20
			if w.cells, err = f.objective.Design.Outliers(ctx, millionfold, math.MaxInt); err != nil {
				return err
			}
			w.searched = true
		}
	}
	at := slices.IndexFunc(w.cells, func(c CellError) bool { return free(c.Col) })
	if at < 0 {
		return f.objective.Design.Agree(nil)
	}
	cell := w.cells[at]
	if cell.Far = true; f.rows != nil {
		cell.Row = f.rows[cell.Row]
	}
	return f.objective.Design.Agree(&cell)
}
