package linear

import (
	"context"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/optimize"
)

// A Function is what a fit minimises, for a caller to study or to minimise in
// its own way. Its variables are the coefficients of the standardised columns:
// feature by feature, a value for each output, and the intercepts last. It is
// not safe for concurrent use.
type Function struct {
	Problem optimize.Problem
	Start   []float64 // the best model with an intercept alone, unless the fitter was given another
	Outputs int

	fitter    *Fitter // its own copy
	objective *objective
	penalty   Penalty
}

// Function returns the objective under an L2 penalty.
func (f *Fitter) Function(l2 float64) (*Function, error) { return f.FunctionUnder(Penalty{L2: l2}) }

// FunctionUnder returns the objective under any penalty, with the fitter's bounds.
func (f *Fitter) FunctionUnder(p Penalty) (*Function, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	own := *f
	own.elastic = nil
	e, o := own.elasticUnder(p), &own.objective
	function := &Function{Problem: o.problem(), Start: own.firstPoint(), Outputs: o.outputs, fitter: &own, objective: o, penalty: p}
	if own.isElastic(p) {
		function.Problem = e.generalProblem()
	}
	function.Forget()
	return function, nil
}

// Forget drops what earlier evaluations cached, so that the next run pays for its own.
func (f *Function) Forget() {
	f.objective.latest, f.objective.leverage, f.objective.fixedGram = nil, nil, design.Mat{}
	f.fitter.elastic.forget()
}

// FitEarly fits from the start with the fitter's solver, and stops when score,
// for which lower is better, has not improved for so many iterations.
func (f *Function) FitEarly(ctx context.Context, score func(x []float64) (float64, error), patience int) (Result, error) {
	settings := f.fitter.options.Settings
	settings.Validate, settings.Patience = score, patience
	method, solver, err := f.method(f.fitter.options.Solver, f.fitter.options.Tuning)
	if err != nil {
		return Result{}, err
	}
	r := route{objective: f.objective, problem: f.Problem, method: method, solver: solver, restore: asItIs}
	result, _, err := f.fitter.minimize(ctx, r, f.Start, settings)
	return result, err
}

// Method returns the method that a solver stands for here.
func (f *Function) Method(solver Solver, tuning Tuning) (optimize.Method, error) {
	method, _, err := f.method(solver, tuning)
	return method, err
}

func (f *Function) method(solver Solver, tuning Tuning) (optimize.Method, Solver, error) {
	if solver == ProxNewton || f.fitter.isElastic(f.penalty) {
		return f.fitter.elastic.method(solver, tuning, f.fitter.options.Settings.Tol)
	}
	return f.objective.method(solver, tuning)
}

// Model returns the model at x, in the data's own units.
func (f *Function) Model(x []float64) *Model { return f.fitter.model(x) }

// Passes returns how many times over the rows have been read so far.
func (f *Function) Passes() float64 { return f.objective.design.Passes() }
