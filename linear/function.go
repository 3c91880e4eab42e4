package linear

import (
	"context"
	"errors"
	"slices"

	"github.com/nadir/nadir/internal/family"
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

	fitter  *Fitter // its own
	penalty Penalty
	problem *problem
}

// Function returns the objective under an L2 penalty.
func (f *Fitter) Function(l2 float64) (*Function, error) { return f.FunctionUnder(Penalty{L2: l2}) }

// FunctionUnder returns the objective under any penalty, with the fitter's bounds.
func (f *Fitter) FunctionUnder(p Penalty) (*Function, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	if family.Of(f.options.Family).Quantile != 0 {
		return nil, errors.New("the pinball loss has a corner, so it is no smooth function to study or to stop early on")
	}
	own := f.fitter()
	if f.given != nil {
		own.start = slices.Clone(f.given)
	}
	problem := own.problem(p, own.work)
	return &Function{Problem: problem.describe(), Start: own.start, Outputs: f.objective.Outputs, fitter: own, penalty: p, problem: problem}, nil
}

// Forget drops what earlier evaluations cached, so that the next run pays for its own.
func (f *Function) Forget() {
	*f.problem = *f.fitter.problem(f.penalty, newWorkspace(f.fitter.options.Seed))
}

// FitEarly fits from the start with the fitter's solver, and stops when score,
// for which lower is better, has not improved for so many iterations.
func (f *Function) FitEarly(ctx context.Context, score func(x []float64) (float64, error), patience int) (Result, error) {
	settings := f.fitter.options.Settings
	settings.Validate, settings.Patience = score, patience
	r := f.problem.route(f.fitter.options.Solver, f.fitter.options)
	r.described, r.fallbacks = f.Problem, nil
	return f.fitter.follow(ctx, r, f.Start, settings)
}

// Method returns the method that a solver stands for here.
func (f *Function) Method(solver Solver, tuning Tuning) (optimize.Method, error) {
	method, _, err := f.problem.method(solver, Options{Tuning: tuning, Settings: f.fitter.options.Settings})
	return method, err
}

// Model returns the model at x, in the data's own units.
func (f *Function) Model(x []float64) *Model { return f.fitter.model(x) }

// Passes returns how many times over the rows have been read so far.
func (f *Function) Passes() float64 { return f.fitter.objective.Design.Passes() }
