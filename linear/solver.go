package linear

import (
	"cmp"
	"fmt"

	"github.com/nadir/nadir/optimize"
)

// A Solver names a way to reach the optimum.
type Solver string

// The solvers. All reach the same answer.
const (
	Auto     Solver = "auto" // chooses among the others by the shape of the data
	LBFGS    Solver = "lbfgs"
	NewtonCG Solver = "newton-cg"
	Newton   Solver = "newton"
)

// Solvers lists the names that [Options.Solver] takes.
func Solvers() []Solver { return []Solver{Auto, LBFGS, NewtonCG, Newton} }

// Tuning overrides what a solver would work out for itself.
type Tuning struct {
	Memory int // the steps that L-BFGS remembers
}

// method returns the optimizer that a solver stands for, and its own name.
func (o *objective) method(solver Solver, tuning Tuning) (optimize.Method, Solver, error) {
	switch solver {
	case Auto, "":
		return o.method(o.quickest(), tuning)
	case LBFGS:
		// Each remembered step is four more reads of a vector, which for sparse data can outweigh the pass.
		affordable := o.design.PassCost(o.outputs) / (64 * float64(o.variables()+1))
		return optimize.LBFGS{Memory: cmp.Or(tuning.Memory, int(min(max(affordable, 6), 20)))}, solver, nil
	case NewtonCG:
		return optimize.NewtonCG{}, solver, nil
	case Newton:
		return optimize.Newton{}, solver, nil
	}
	return nil, solver, fmt.Errorf("there is no solver %q; there are %s, %s, %s and %s", solver, Auto, LBFGS, NewtonCG, Newton)
}

func (o *objective) quickest() Solver {
	exactWithin := func(passes float64) bool {
		return o.exactHessianCost() <= max(passes*o.design.PassCost(o.outputs), negligibleCost)
	}
	switch {
	case o.penalised && exactWithin(cheapPasses):
		return Newton
	case o.penalised:
		return LBFGS
	// With no penalty each late iteration pays for a proof, so they had better be few.
	case exactWithin(proofBudget):
		return Newton
	default:
		return NewtonCG
	}
}
