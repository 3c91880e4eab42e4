package main

import (
	"errors"
	"math"
	"slices"

	"github.com/spf13/pflag"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/neural"
)

// networkOptions are the flags that shape a network.
var networkOptions = []string{"hidden", "activation", "sparsity", "sparsity-weight", "sparsity-rate"}

func addNetworkFlags(flags *pflag.FlagSet, o *nadir.Architecture) {
	flags.IntSliceVar(&o.Hidden, "hidden", nil, "make it a network, with hidden layers of `N,M` units")
	flags.StringVar((*string)(&o.Activation), "activation", "", "the hidden layers' `NAME`: relu (default), tanh or sigmoid")
	flags.StringVar((*string)(&o.Sparsity), "sparsity", "", "the `PENALTY` on an autoencoder's codes: kl (default), l1 (default for rica) or none")
	flags.Float64Var(&o.SparsityWeight, "sparsity-weight", 0, "that penalty's weight `B` (default 0.1; 0.01 for an autoencoder under l1)")
	flags.Float64Var(&o.SparsityRate, "sparsity-rate", 0, "the mean activation `R` that kl aims at (default 0.1)")
}

// resolveNetwork refuses the flags that the kind of model would ignore.
func (f *fitFlags) resolveNetwork(flags *pflag.FlagSet) error {
	o := &f.options
	o.AllRows = o.Neural() && flags.Changed("early-stopping") && o.EarlyStopping == 0
	reconstructs := neural.Reconstructs(o.Model)
	kl := o.Sparsity == neural.KL || o.Sparsity == "" && o.Model == neural.Autoencoder
	return errors.Join(
		o.CheckArchitecture(),
		require(!slices.ContainsFunc(o.Hidden, func(units int) bool { return units < 1 }), "--hidden needs at least 1 unit in each layer"),
		oneOf("activation", o.Activation, append(neural.Activations(), "")...),
		oneOf("sparsity", o.Sparsity, append(neural.Sparsities(), "")...),
		require(!flags.Changed("sparsity-weight") || o.SparsityWeight > 0 && !math.IsInf(o.SparsityWeight, 1), "--sparsity-weight must be above 0 and finite"),
		require(!flags.Changed("sparsity-weight") || o.Sparsity != neural.NoSparsity, "--sparsity none has no weight"),
		require(!flags.Changed("sparsity-rate") || o.SparsityRate > 0 && o.SparsityRate < 1, "--sparsity-rate must be between 0 and 1"),
		require(!flags.Changed("sparsity-rate") || kl || !reconstructs, "--sparsity-rate goes with --sparsity kl"),
		require(!reconstructs || !flags.Changed("labels"), "an autoencoder has no target, so it takes no --labels"),
		require(!o.Neural() || !flags.Changed("penalty") || f.penalty.kind != "l2" || flags.Changed("l2"), "a network's penalty is not chosen; give it with --l2"),
		require(!o.Neural() || !flags.Changed("metric"), "--metric chooses the penalty, and a network's is not chosen"),
	)
}

// solverOf returns the solver that a fit's tuning flags are for.
func solverOf(o *nadir.Options) linear.Solver {
	if o.Neural() && o.Solver == linear.Auto {
		return linear.Adam
	}
	return o.Solver
}

// stopsEarly reports whether a fit holds rows out to stop by, if it has enough.
func stopsEarly(o *nadir.Options) bool {
	solver := solverOf(o)
	return o.EarlyStopping > 0 || o.Neural() && !o.AllRows && (solver == linear.Adam || solver == linear.SGD)
}
