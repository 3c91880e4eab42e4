package linear

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/optimize"
)

// A Function is what a fit minimises, for a caller to study or to minimise in
// its own way. Its variables are the coefficients of the standardised columns:
// feature by feature, a value for each output, and the intercepts last. It is
// not safe for concurrent use.
type Function struct {
	Problem optimize.Problem
	Start   []float64 // the best model with an intercept alone
	Outputs int

	fitter    *Fitter
	objective *objective
}

// Function returns the objective under a penalty.
func (f *Fitter) Function(l2 float64) (*Function, error) {
	if !(l2 >= 0) || math.IsInf(l2, 1) {
		return nil, fmt.Errorf("the penalty is %v, and it must be finite and not negative", l2)
	}
	o := f.objective
	o.penalty, o.penalised = f.penalties(l2), l2 > 0
	function := &Function{Problem: o.problem(), Start: o.baselinePoint(), Outputs: o.outputs, fitter: f, objective: &o}
	function.Forget()
	return function, nil
}

// Forget drops what earlier evaluations cached, so that the next run pays for its own.
func (f *Function) Forget() {
	f.objective.latest, f.objective.leverage, f.objective.fixedGram = nil, nil, design.Mat{}
}

// FitEarly fits from the start with the fitter's solver, and stops when score,
// for which lower is better, has not improved for so many iterations.
func (f *Function) FitEarly(ctx context.Context, score func(x []float64) (float64, error), patience int) (Result, error) {
	settings := f.fitter.options.Settings
	settings.Validate, settings.Patience = score, patience
	result, _, err := f.fitter.minimize(ctx, f.objective, f.Start, settings, slices.Clone)
	return result, err
}

// Method returns the method that a solver stands for here.
func (f *Function) Method(solver Solver, tuning Tuning) (optimize.Method, error) {
	method, _, err := f.objective.method(solver, tuning)
	return method, err
}

// Model returns the model at x, in the data's own units.
func (f *Function) Model(x []float64) *Model { return f.fitter.model(x) }

// Passes returns how many times over the rows have been read so far.
func (f *Function) Passes() float64 { return f.objective.design.Passes() }
