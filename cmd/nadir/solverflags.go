package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
)

// solverFlags choose the optimizer and say when it stops.
type solverFlags struct{}

func (f solverFlags) add(flags *pflag.FlagSet, o *nadir.Solving) {
	flags.StringVar((*string)(&o.Solver), "solver", string(linear.Auto), "`NAME`: "+listSolvers(linear.Solvers()))
	f.addTuning(flags, o)
	flags.Float64Var(&o.Tol, "tol", 0, "stop when the relative gap is proven to be at most `T` (default 1e-9)")
	flags.Float64Var(&o.MinChange, "min-change", 0, "stop when an iteration changes the objective by at most `R` of itself")
	flags.Float64Var(&o.MinGradient, "min-gradient", 0, "stop when the gradient's norm is at most `G`")
	f.addBudget(flags, o)
	flags.Float64Var(&o.EarlyStopping, "early-stopping", 0, "hold out a `SHARE` of the rows, and stop when their loss no longer falls (a network's default is 0.1; 0 for none)")
	flags.IntVar(&o.Patience, "patience", 0, "wait `N` iterations for that loss to fall (default 10; up to 100 epochs for a network)")
}

func (solverFlags) addBudget(flags *pflag.FlagSet, o *nadir.Solving) {
	flags.IntVar(&o.MaxIterations, "max-iterations", 0, "give up after `N` iterations (default 10000, more for cheap ones)")
	flags.Float64Var(&o.MaxPasses, "max-passes", 0, "stop after `N` passes over the data")
	flags.DurationVar(&o.MaxTime, "max-time", 0, "stop after a `TIME` such as 30s or 5m")
}

func (solverFlags) addTuning(flags *pflag.FlagSet, o *nadir.Solving) {
	t := &o.Tuning
	flags.BoolVar(&o.Plain, "no-precondition", false, "run the solver as the textbook has it")
	flags.Float64Var(&t.Step, "step", 0, "the step `SIZE` of a first-order solver (default: from the curvature; for adam 0.001 on a network, 0.03 on an autoencoder, 0.01 on rica)")
	flags.Float64Var(&t.Momentum, "momentum", 0, "the momentum `B` (default: from the curvature; 0.9 for adam)")
	flags.IntVar(&t.BatchSize, "batch-size", 0, "`N` rows in a mini-batch (default 32; up to 128 for a network)")
	flags.IntVar(&t.Epochs, "epochs", 0, "stop after `N` epochs of mini-batches (default 30 to 1000; no limit for svrg)")
	flags.StringVar((*string)(&t.Schedule), "schedule", "", "how the step falls, `NAME`: linear (default), constant, inverse or inverse-sqrt")
	flags.BoolVar(&t.Average, "average", false, "answer with a mean of the iterates of sgd or adam (default for a network's adam)")
	flags.Float64Var(&t.Share, "sample-share", 0, "the `SHARE` of the rows in a sampled Hessian (default 0.05, more if needed)")
	flags.IntVar(&t.CGSteps, "cg-steps", 0, "at most `N` CG steps for a Newton step (default 10 on a sample, else 250)")
	flags.Func("forcing", "how exactly newton-cg solves, `NAME`: adaptive (default), linear, superlinear or quadratic",
		choose(&t.Forcing, map[string]optimize.Forcing{
			"adaptive": optimize.Adaptive, "linear": optimize.Linear, "superlinear": optimize.Superlinear, "quadratic": optimize.Quadratic,
		}))
	flags.Func("nonconvex", "what newton-cg does at negative curvature, `NAME`: truncate (default) or shift",
		choose(&t.Nonconvex, map[string]optimize.Nonconvex{"truncate": optimize.Truncate, "shift": optimize.Shift}))
	flags.BoolVar(&t.VarianceStop, "variance-stop", false, "end CG within the sampled Hessian's own error")
	flags.IntVar(&t.Memory, "memory", 0, "`N` steps for L-BFGS to remember (default up to 20)")
}

var sampledSolvers = []linear.Solver{"subsampled-newton", "subsampled-lbfgs", "dynamic-newton"}

// tunings says which solvers read each flag, so that none is given in vain.
var tunings = []struct {
	flag    string
	solvers []linear.Solver
}{
	{"step", []linear.Solver{"gd", "momentum", "nesterov", "sgd", "adam", "svrg"}},
	{"momentum", []linear.Solver{"momentum", "nesterov", "adam"}},
	{"batch-size", []linear.Solver{"sgd", "adam", "svrg"}},
	{"epochs", []linear.Solver{"sgd", "adam", "svrg"}},
	{"schedule", []linear.Solver{"sgd", "adam"}},
	{"average", []linear.Solver{"sgd", "adam"}},
	{"sample-share", append(sampledSolvers, "orthant-newton", "hessian-free")},
	{"cg-steps", append(sampledSolvers, "orthant-newton", "hessian-free", "newton-cg", "gauss-newton")},
	{"forcing", []linear.Solver{"newton-cg", "gauss-newton"}},
	{"nonconvex", []linear.Solver{"newton-cg"}},
	{"variance-stop", sampledSolvers},
	{"memory", []linear.Solver{"lbfgs", "subsampled-lbfgs", "owlqn"}},
}

func (f solverFlags) resolve(flags *pflag.FlagSet, o *nadir.Options) error {
	return errors.Join(
		f.resolveFor(flags, &o.Solving, "solver", solverOf(o)),
		require(!flags.Changed("early-stopping") || o.AllRows || o.EarlyStopping > 0 && o.EarlyStopping < 1, "--early-stopping must be between 0 and 1"),
		require(!flags.Changed("patience") || stopsEarly(o), "--patience goes with --early-stopping"),
	)
}

// resolveFor checks the flags of a run of the solvers that the named flag chose.
func (solverFlags) resolveFor(flags *pflag.FlagSet, o *nadir.Solving, choice string, solvers ...linear.Solver) error {
	if flags.Changed("tol") && o.Tol == 0 {
		o.Tol = optimize.RoundingFloor
	}
	for _, solver := range solvers {
		if err := oneOf(choice, solver, linear.Solvers()...); err != nil {
			return err
		}
	}
	for _, t := range tunings {
		if flags.Changed(t.flag) && !slices.ContainsFunc(solvers, func(s linear.Solver) bool { return slices.Contains(t.solvers, s) }) {
			return fmt.Errorf("--%s is only for --%s %s", t.flag, choice, listSolvers(t.solvers))
		}
	}
	positive := func(flag string, value float64) error {
		return require(!flags.Changed(flag) || value > 0 && !math.IsInf(value, 1), "--"+flag+" must be above 0 and finite")
	}
	counted := func(flag string, value int) error {
		return require(!flags.Changed(flag) || value > 0, "--"+flag+" must be at least 1")
	}
	t := &o.Tuning
	if flags.Changed("momentum") && t.Momentum == 0 { // which in the library means the default
		t.Momentum = math.SmallestNonzeroFloat64
	}
	return errors.Join(
		require(o.Tol >= 0 && o.Tol < 1, "--tol must be at least 0 and below 1"),
		counted("max-iterations", o.MaxIterations),
		positive("min-change", o.MinChange),
		positive("min-gradient", o.MinGradient),
		positive("max-passes", o.MaxPasses),
		positive("max-time", o.MaxTime.Seconds()),
		counted("patience", o.Patience),
		positive("step", t.Step),
		require(t.Momentum >= 0 && t.Momentum < 1, "--momentum must be at least 0 and below 1"),
		counted("batch-size", t.BatchSize),
		counted("epochs", t.Epochs),
		oneOf("schedule", t.Schedule, append(optimize.Schedules(), "")...),
		require(!flags.Changed("sample-share") || t.Share > 0 && t.Share <= 1, "--sample-share must be above 0 and at most 1"),
		counted("cg-steps", t.CGSteps),
		counted("memory", t.Memory),
	)
}

func listSolvers(solvers []linear.Solver) string {
	names := make([]string, len(solvers))
	for i, solver := range solvers {
		names[i] = string(solver)
	}
	return strings.Join(names, ", ")
}
