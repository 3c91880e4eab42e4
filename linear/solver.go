package linear

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nadir/nadir/optimize"
)

// A Solver names a way to reach the optimum.
type Solver string

// The solvers that linear models treat specially. [Solvers] lists them all.
const (
	Auto     Solver = "auto" // chooses among the others by the shape of the data
	LBFGS    Solver = "lbfgs"
	NewtonCG Solver = "newton-cg"
	Newton   Solver = "newton"
	SGD      Solver = "sgd"
	Adam     Solver = "adam"
	SVRG     Solver = "svrg"
	CD       Solver = "cd"
	DualCD   Solver = "dual-cd"
)

// Solvers lists the names that [Options.Solver] takes.
func Solvers() []Solver {
	all := []Solver{Auto}
	for _, name := range optimize.Names() {
		all = append(all, Solver(name))
	}
	return append(all, DualCD, ProxNewton)
}

// Tuning overrides what a solver would work out for itself.
type Tuning = optimize.Tuning

// method returns the optimizer that a solver stands for, and its own name.
func (o *objective) method(solver Solver, tuning Tuning) (optimize.Method, Solver, error) {
	switch solver {
	case Auto, "":
		solver = o.quickest()
		lbfgs, _, err := o.method(LBFGS, tuning)
		switch {
		case solver == DualCD:
			return dualDescent{o, lbfgs}, solver, err
		case solver == LBFGS && o.suitsHaste():
			return hastyDescent{o, lbfgs}, solver, err
		}
		return o.method(solver, tuning)
	case DualCD:
		return dualDescent{objective: o}, solver, nil
	case LBFGS:
		// Each remembered step is four more reads of a vector, which for sparse data can outweigh the pass.
		affordable := o.design.PassCost(o.outputs) / (64 * float64(o.variables()+1))
		tuning.Memory = cmp.Or(tuning.Memory, int(min(max(affordable, 6), 20)))
	case CD:
		return columnDescent{o}, solver, nil
	case SGD, SVRG:
		tuning.Sparse = o.sparseTerms(byCurvature(cmp.Or(tuning.BatchSize, optimize.DefaultBatchSize)))
	case Adam:
		tuning.Sparse = o.sparseTerms(byDistance)
	default:
	}
	if !slices.Contains(Solvers(), solver) {
		return nil, solver, fmt.Errorf("there is no solver %q; there are %v", solver, Solvers())
	}
	method, err := optimize.Named(string(solver), tuning)
	return method, solver, err
}

func (o *objective) quickest() Solver {
	exactWithin := func(passes float64) bool {
		return o.exactHessianCost() <= max(passes*o.design.PassCost(o.outputs), negligibleCost)
	}
	switch {
	case o.penalised && exactWithin(cheapPasses):
		return Newton
	case o.design.Ranks() == nil && o.suitsDual():
		return DualCD
	case o.penalised && !o.base.Kinked:
		return LBFGS
	// With no penalty each late iteration pays for a proof, so they had better be
	// few. With kinks, what L-BFGS remembers is soon out of date.
	case exactWithin(proofBudget):
		return Newton
	default:
		return NewtonCG
	}
}
