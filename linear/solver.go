package linear

import (
	"cmp"
	"context"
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

// A route is a way to the optimum of a problem.
type route struct {
	*problem
	described optimize.Problem
	method    optimize.Method
	solver    Solver
	fallbacks []Solver
	err       error                     // if the solver is unknown
	restore   func([]float64) []float64 // takes the problem's coefficients to those of the fitter's design
}

func (p *problem) route(solver Solver, o Options) route {
	r := route{problem: p, restore: func(x []float64) []float64 { return x }}
	r.method, r.solver, r.err = p.method(solver, o)
	if r.solver == ProxNewton {
		r.described = p.workingSets().Problem()
	} else {
		r.described = p.describe()
	}
	if solver.isAuto() && !p.nonsmooth {
		r.fallbacks = fallbacks(p.Planner(), r.solver)
	}
	return r
}

// minimize runs the route's method and, for as long as they give up, its fallbacks. Unless the optimum is
// proven near, each begins afresh, since a stall where the curvature jumps can trap them all.
// To the caller it is one run, which ends at the best point.
func (r route) minimize(ctx context.Context, start []float64, s optimize.Settings) (optimize.Result, Solver, error) {
	const mostIterations = 500 // for a fallback, unless the caller has a limit
	const near = 1e-3          // a gap
	best, err := optimize.Minimize(ctx, r.described, start, r.method, s)
	solver, last := r.solver, best
	for _, next := range r.fallbacks {
		if !gaveUp(last) || s.MaxIterations > 0 && last.Iterations >= s.MaxIterations {
			break
		}
		if best.Gap < near {
			start = best.X
		}
		rest := remaining(s, last)
		rest.MaxIterations = cmp.Or(rest.MaxIterations, mostIterations)
		run, failed := optimize.Minimize(ctx, r.described, start, r.route(next, Options{}).method, rest)
		last = continued(last, run)
		switch {
		case run.Status == optimize.Converged || run.F < best.F:
			best, solver, err = last, next, failed
		case !gaveUp(run):
			best.Status, best.Reason, err = run.Status, run.Reason, failed
		}
	}
	best.Iterations = last.Iterations
	return best, solver, err
}

func gaveUp(run optimize.Result) bool {
	return run.Status == optimize.Stalled || run.Status == optimize.Limit
}

// remaining returns the settings for going on from a run. A limit that is spent allows one more step.
func remaining(s optimize.Settings, spent optimize.Result) optimize.Settings {
	if s.MaxIterations > 0 {
		s.MaxIterations -= spent.Iterations
	}
	if s.MaxPasses > 0 {
		s.MaxPasses = max(s.MaxPasses-spent.Passes, 1)
	}
	if s.MaxTime > 0 {
		s.MaxTime = max(s.MaxTime-spent.Elapsed, 1)
	}
	if trace := s.Trace; trace != nil {
		s.Trace = func(now optimize.Result) {
			if now.Iterations > 0 {
				trace(continued(spent, now))
			}
		}
	}
	s.Journal = nil // it holds the first method's state
	return s
}

// continued adds an earlier run's work to a later one's.
func continued(earlier, later optimize.Result) optimize.Result {
	later.Iterations += earlier.Iterations
	later.Evaluations += earlier.Evaluations
	later.HessianProducts += earlier.HessianProducts
	later.Passes += earlier.Passes
	later.Elapsed += earlier.Elapsed
	return later
}
