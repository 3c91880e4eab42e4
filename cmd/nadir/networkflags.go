package main

import (
	"errors"

	"github.com/spf13/pflag"

	"github.com/nadir/nadir"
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

// resolveNetwork reads and checks the flags whose meaning for a network the options do not show.
func (f *fitFlags) resolveNetwork(flags *pflag.FlagSet) error {
	o := &f.options
	o.AllRows = o.Neural() && flags.Changed("early-stopping") && o.EarlyStopping == 0
	return errors.Join(
		require(!neural.Reconstructs(o.Model) || !flags.Changed("labels"), "an autoencoder has no target, so it takes no --labels"),
		require(!o.Neural() || !flags.Changed("penalty") || f.penalty.kind != "l2" || flags.Changed("l2"), "a network's penalty is not chosen; give it with --l2"),
	)
}
