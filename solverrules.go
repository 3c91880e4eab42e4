package nadir

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/option"
)

var sampledSolvers = []linear.Solver{"subsampled-newton", "subsampled-lbfgs", "dynamic-newton"}

// tunings says which solvers read each parameter of [linear.Tuning].
var tunings = []struct {
	name    option.Name
	solvers []linear.Solver
}{
	{option.Step, []linear.Solver{"gd", "momentum", "nesterov", "sgd", "adam", "svrg"}},
	{option.Momentum, []linear.Solver{"momentum", "nesterov", "adam"}},
	{option.BatchSize, []linear.Solver{"sgd", "adam", "svrg"}},
	{option.Epochs, []linear.Solver{"sgd", "adam", "svrg"}},
	{option.Schedule, []linear.Solver{"sgd", "adam"}},
	{option.Average, []linear.Solver{"sgd", "adam"}},
	{option.Share, append(sampledSolvers, "orthant-newton", "hessian-free")},
	{option.CGSteps, append(sampledSolvers, "orthant-newton", "hessian-free", "newton-cg", "gauss-newton")},
	{option.Forcing, []linear.Solver{"newton-cg", "gauss-newton"}},
	{option.Nonconvex, []linear.Solver{"newton-cg"}},
	{option.VarianceStop, sampledSolvers},
	{option.Memory, []linear.Solver{"lbfgs", "subsampled-lbfgs", "owlqn"}},
}

// ValidateSolvers is the part of [Options.ValidateGiven] that concerns the solver, for a run of
// several solvers or on a function that is no model. The option named by choice chose them.
func (s Solving) ValidateSolvers(given func(option.Name) bool, choice option.Name, solvers ...linear.Solver) error {
	for _, solver := range solvers {
		if !slices.Contains(linear.Solvers(), solver) {
			return option.Errorf(notAChoice, choice, lists.Join(linear.Solvers()), solver)
		}
	}
	r := &rules{given: given, ignored: map[option.Name]bool{}}
	for _, t := range tunings {
		read := slices.ContainsFunc(solvers, func(solver linear.Solver) bool { return slices.Contains(t.solvers, solver) })
		if r.ignored[t.name] = !read; !read && given(t.name) {
			return option.Errorf("%s is only for %s %s", t.name, choice, lists.Join(t.solvers))
		}
	}
	r.require(s.Tol >= 0 && s.Tol < 1, "%s must be at least 0 and below 1", option.Tol)
	r.count(option.MaxIterations, s.MaxIterations)
	r.positive(option.MinChange, s.MinChange)
	r.positive(option.MinGradient, s.MinGradient)
	if !math.IsInf(s.MaxPasses, 1) || given(option.MaxPasses) { // a program may write no limit so
		r.positive(option.MaxPasses, s.MaxPasses)
	}
	r.positive(option.MaxTime, s.MaxTime.Seconds())
	r.count(option.Patience, s.Patience)

	t := s.Tuning
	r.positive(option.Step, t.Step)
	r.inRange(option.Momentum, t.Momentum, t.Momentum >= 0 && t.Momentum < 1, "at least 0 and below 1")
	r.count(option.BatchSize, t.BatchSize)
	r.count(option.Epochs, t.Epochs)
	oneOf(r, option.Schedule, t.Schedule, optimize.Schedules())
	r.inRange(option.Share, t.Share, t.Share > 0 && t.Share <= 1, "above 0 and at most 1")
	r.count(option.CGSteps, t.CGSteps)
	r.count(option.Memory, t.Memory)
	return r.err()
}
