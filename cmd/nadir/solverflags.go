package main

import (
	"errors"

	"github.com/spf13/pflag"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
)

// solverFlags choose the optimizer and say when it stops.
type solverFlags struct{}

func (solverFlags) add(flags *pflag.FlagSet, o *nadir.Solving) {
	flags.StringVar((*string)(&o.Solver), "solver", string(linear.Auto), "`NAME`: auto, lbfgs, newton-cg or newton")
	flags.Float64Var(&o.Tol, "tol", 0, "stop when the relative gap is proven to be at most `T` (default 1e-9)")
	flags.IntVar(&o.MaxIterations, "max-iterations", 0, "give up after `N` iterations (default 10000)")
}

func (solverFlags) resolve(flags *pflag.FlagSet, o *nadir.Solving) error {
	if flags.Changed("tol") && o.Tol == 0 {
		o.Tol = optimize.RoundingFloor
	}
	return errors.Join(
		oneOf("solver", o.Solver, linear.Solvers()...),
		require(o.Tol >= 0 && o.Tol < 1, "--tol must be at least 0 and below 1"),
		require(!flags.Changed("max-iterations") || o.MaxIterations > 0, "--max-iterations must be at least 1"),
	)
}
