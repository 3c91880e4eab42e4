package main

import (
	"math"

	"github.com/spf13/pflag"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
)

// addSolverFlags adds those that choose the solver and say when it stops.
func addSolverFlags(flags *pflag.FlagSet, o *nadir.Solving) {
	flags.StringVar((*string)(&o.Solver), "solver", string(linear.Auto), "`NAME`: "+commaList(linear.Solvers()))
	addTuningFlags(flags, o)
	flags.Float64Var(&o.Tol, "tol", 0, "stop when the relative gap is proven to be at most `T` (default 1e-9)")
	flags.Float64Var(&o.MinChange, "min-change", 0, "stop when an iteration changes the objective by at most `R` of itself")
	flags.Float64Var(&o.MinGradient, "min-gradient", 0, "stop when the gradient's norm is at most `G`")
	addBudgetFlags(flags, o)
	flags.Float64Var(&o.EarlyStopping, "early-stopping", 0, "hold out a `SHARE` of the rows, and stop when their loss no longer falls (a network's default is 0.1; 0 for none)")
	flags.IntVar(&o.Patience, "patience", 0, "wait `N` iterations for that loss to fall (default 10; up to 100 epochs for a network)")
}

func addBudgetFlags(flags *pflag.FlagSet, o *nadir.Solving) {
	flags.IntVar(&o.MaxIterations, "max-iterations", 0, "give up after `N` iterations (default 10000, more for cheap ones)")
	flags.Float64Var(&o.MaxPasses, "max-passes", 0, "stop after `N` passes over the data")
	flags.DurationVar(&o.MaxTime, "max-time", 0, "stop after a `TIME` such as 30s or 5m")
}

func addTuningFlags(flags *pflag.FlagSet, o *nadir.Solving) {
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

// resolveZeros replaces a 0 that was given by a tiny value, since to the library 0 means the default.
func resolveZeros(flags *pflag.FlagSet, o *nadir.Solving) {
	if flags.Changed("tol") && o.Tol == 0 {
		o.Tol = optimize.RoundingFloor
	}
	if flags.Changed("momentum") && o.Tuning.Momentum == 0 {
		o.Tuning.Momentum = math.SmallestNonzeroFloat64
	}
}
