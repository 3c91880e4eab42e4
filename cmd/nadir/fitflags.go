package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/validate"
)

// fitFlags are the flags that fit shares with cv, compare and diagnose. Once resolved, options holds all that they say.
type fitFlags struct {
	options nadir.Options
	input   input
	penalty penaltyFlags
	output  string

	classWeights               []string
	standardize, noStandardize bool
}

func (f *fitFlags) add(command *cobra.Command) {
	flags, o := command.Flags(), &f.options
	flags.SortFlags = false
	flags.StringVar(&o.Target, "target", "", "the column `COL` to predict, by name or by number from 1")
	flags.StringVarP(&f.output, "output", "o", defaultOutput, "where to save the `MODEL`")
	flags.StringVar((*string)(&o.Model), "model", "",
		"`NAME`: "+commaList(linear.Families())+", autoencoder or rica (default: by the target)")
	flags.Float64Var(&o.Delta, "delta", 0, "the residual `D` at which huber turns straight (default: by a robust scale)")
	addNetworkFlags(flags, &o.Architecture)

	flags.StringSliceVar(&o.Features, "features", nil, "use only the columns `A,B`")
	flags.StringSliceVar(&o.Drop, "drop", nil, "leave out the columns `A,B`")
	flags.StringSliceVar(&o.Categorical, "categorical", nil, "take the columns `A,B` for categories")
	flags.StringVar(&o.Weights, "weights", "", "a column `COL` that says how much each row matters, in any unit")
	flags.StringVar(&o.Counts, "counts", "", "a column `COL` that says how many cases each row stands for")
	flags.StringSliceVar(&f.classWeights, "class-weights", nil, "`balanced`, or a weight for some classes, as in yes=5")
	flags.StringVar(&o.Offset, "offset", "", "a column `COL` added to the score as it is")
	f.input.addFlags(command, true)

	f.penalty.add(flags)
	addValidationFlags(flags, &o.Validating)
	flags.IntVar(&o.PathLength, "path-length", 0, "try `N` penalties, instead of searching")
	flags.Float64Var(&o.PathRatio, "path-ratio", 0, "try penalties down to `R` times the largest, instead of searching")
	flags.BoolVar(&f.standardize, "standardize", false, "penalise in standard deviations (default for tables)")
	flags.BoolVar(&f.noStandardize, "no-standardize", false, "penalise in the data's units (default for LIBSVM and .npy)")
	flags.BoolVar(&o.NoIntercept, "no-intercept", false, "fit no intercept")

	addSolverFlags(flags, &o.Solving)
	flags.Uint64Var(&o.Seed, "seed", 0, "the seed `N` for dealing folds and sampling rows")
	command.MarkFlagsMutuallyExclusive("standardize", "no-standardize")
}

func (f *fitFlags) resolve(flags *pflag.FlagSet) error {
	o := &f.options
	if flags.Changed("standardize") {
		o.Standardize = &f.standardize
	} else if flags.Changed("no-standardize") {
		o.Standardize = new(!f.noStandardize)
	}
	resolveZeros(flags, &o.Solving)
	o.AllRows = o.Neural() && flags.Changed("early-stopping") && o.EarlyStopping == 0
	choosesL2 := flags.Changed("penalty") && f.penalty.kind == "l2" && !flags.Changed("l2")
	err := errors.Join(
		f.penalty.resolve(flags, o),
		f.resolveClassWeights(),
		require(!neural.Reconstructs(o.Model) || !flags.Changed("labels"), "an autoencoder has no target, so it takes no --labels"),
		require(!o.Neural() || !choosesL2, "a network's penalty is not chosen; give it with --l2"),
		resolveScheme(flags, &o.Scheme),
	)
	return errors.Join(err, o.ValidateGiven(given(flags)))
}

func (f *fitFlags) resolveClassWeights() (err error) {
	f.options.Balanced = slices.Contains(f.classWeights, "balanced")
	items := slices.DeleteFunc(slices.Clone(f.classWeights), func(item string) bool { return item == "balanced" })
	const usage = "--class-weights takes balanced, or CLASS=WEIGHT with a weight above 0"
	f.options.ClassWeights, err = assignments(usage, items, func(text string) (float64, bool) {
		weight, ok := nonNegative(text)
		return weight, ok && weight > 0
	})
	return err
}

func addNetworkFlags(flags *pflag.FlagSet, o *nadir.Architecture) {
	flags.IntSliceVar(&o.Hidden, "hidden", nil, "make it a network, with hidden layers of `N,M` units")
	flags.StringVar((*string)(&o.Activation), "activation", "", "the hidden layers' `NAME`: relu (default), tanh or sigmoid")
	flags.StringVar((*string)(&o.Sparsity), "sparsity", "", "the `PENALTY` on an autoencoder's codes: kl (default), l1 (default for rica) or none")
	flags.Float64Var(&o.SparsityWeight, "sparsity-weight", 0, "that penalty's weight `B` (default 0.1; 0.01 for an autoencoder under l1)")
	flags.Float64Var(&o.SparsityRate, "sparsity-rate", 0, "the mean activation `R` that kl aims at (default 0.1)")
}

// addValidationFlags adds those that say how rows are held out and scored.
func addValidationFlags(flags *pflag.FlagSet, o *nadir.Validating) {
	flags.String("cv", "", "the `SCHEME` that holds rows out: kfold:K, plain:K, holdout:F, shuffle:N:F, leave-out:P, time:COL:K or group:COL:K (default kfold:10, fewer for large data)")
	flags.StringVar((*string)(&o.Metric), "metric", "", "the `METRIC` that chooses the penalty: accuracy, log_loss, auc, squared_hinge, mse, rmse, mae, r2 or deviance (default: the model's loss)")
}

func resolveScheme(flags *pflag.FlagSet, scheme *validate.Scheme) (err error) {
	if !flags.Changed("cv") {
		return nil
	}
	if *scheme, err = validate.ParseScheme(flags.Lookup("cv").Value.String()); err != nil {
		return fmt.Errorf("--cv: %w", err)
	}
	return nil
}
