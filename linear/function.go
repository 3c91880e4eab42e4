package linear

import (
	"fmt"
	"math"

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
	o.latest, o.leverage, o.fixedGram = nil, nil, design.Mat{}
	return &Function{Problem: o.problem(), Start: o.baselinePoint(), Outputs: o.outputs, fitter: f, objective: &o}, nil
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
