package linear

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear/internal/cd"
	"github.com/nadir/nadir/linear/internal/dualcd"
	"github.com/nadir/nadir/linear/internal/glm"
	"github.com/nadir/nadir/linear/internal/proxnewton"
	"github.com/nadir/nadir/optimize"
)

// A Solver names a way to reach the optimum.
type Solver string

// The solvers that linear models treat specially. [Solvers] lists them all.
const (
	Auto       Solver = "auto" // chooses among the others by the shape of the data
	LBFGS      Solver = "lbfgs"
	NewtonCG   Solver = "newton-cg"
	Newton     Solver = "newton"
	SGD        Solver = "sgd"
	Adam       Solver = "adam"
	SVRG       Solver = "svrg"
	CD         Solver = "cd"
	DualCD     Solver = "dual-cd"
	OWLQN      Solver = "owlqn"
	ProxNewton Solver = "prox-newton"
)

// Solvers lists the names that [Options.Solver] takes.
func Solvers() []Solver {
	general := lists.Map(optimize.Names(), func(name string) Solver { return Solver(name) })
	return slices.Concat([]Solver{Auto}, general, []Solver{DualCD, ProxNewton})
}

// Tuning overrides what a solver would work out for itself.
type Tuning = optimize.Tuning

// CopiesColumns reports whether the solver copies the columns of the data, where others read its rows in place.
// That can depend on whether the objective is nonsmooth: it has an L1 penalty, bounds, or features left free by its L2 penalty.
func (s Solver) CopiesColumns(nonsmooth bool) bool {
	return s == CD || s == ProxNewton || s.isAuto() && nonsmooth
}

func (s Solver) isAuto() bool { return s == "" || s == Auto }

// method returns the optimizer that a solver stands for, and its own name.
func (p *problem) method(solver Solver, o Options) (optimize.Method, Solver, error) {
	tuning := o.Tuning
	switch solver {
	case Auto, "":
		return p.auto(o)
	case ProxNewton:
		if !p.Design.Local() {
			return p.method(OWLQN, o)
		}
		return proxnewton.Method{Solver: p.workingSets(), Tol: o.Settings.Tol}, solver, nil
	case DualCD:
		return dualcd.Method{Evaluator: p.Evaluator, Prove: p.smoothGap}, solver, nil
	case CD:
		return cd.Method{Evaluator: p.Evaluator}, solver, nil
	case LBFGS:
		tuning.Memory = cmp.Or(tuning.Memory, affordableMemory(p.Objective))
	case SGD, SVRG:
		tuning.Sparse = p.SparseTerms(glm.ByCurvature(cmp.Or(tuning.BatchSize, optimize.DefaultBatchSize)))
	case Adam:
		tuning.Sparse = p.SparseTerms(glm.ByDistance)
	default:
	}
	if !slices.Contains(Solvers(), solver) {
		return nil, solver, fmt.Errorf("there is no solver %q; there are %v", solver, Solvers())
	}
	method, err := optimize.Named(string(solver), tuning)
	return method, solver, err
}
