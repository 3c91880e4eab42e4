package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/internal/family"
)

// fitFlags is the command line of fit. Once resolved, options holds all that it says of the model.
type fitFlags struct {
	options     nadir.Options
	input       input
	penalty     penaltyFlags
	solver      solverFlags
	resume      resumeFlags
	filters     filterFlags
	report      reportFlag
	output      string
	outputNamed bool

	classWeights               []string
	standardize, noStandardize bool
}

func (f *fitFlags) add(command *cobra.Command) {
	flags, o := command.Flags(), &f.options
	flags.SortFlags = false
	flags.StringVar(&o.Target, "target", "", "the column `COL` to predict, by name or by number from 1")
	flags.StringVarP(&f.output, "output", "o", defaultOutput, "where to save the `MODEL`")
	var names []string
	for _, f := range family.All {
		names = append(names, f.Name)
	}
	flags.StringVar((*string)(&o.Model), "model", "",
		"`NAME`: "+strings.Join(names, ", ")+", autoencoder or rica (default: by the target)")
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

	f.solver.add(flags, &o.Solving)
	flags.Uint64Var(&o.Seed, "seed", 0, "the seed `N` for dealing folds and sampling rows")
	command.MarkFlagsMutuallyExclusive("standardize", "no-standardize")
}

func (f *fitFlags) resolve(flags *pflag.FlagSet) error {
	o := &f.options
	f.outputNamed = flags.Changed("output")
	if flags.Changed("standardize") {
		o.Standardize = &f.standardize
	} else if flags.Changed("no-standardize") {
		o.Standardize = new(!f.noStandardize)
	}
	f.solver.resolveZeros(flags, &o.Solving)
	misread := errors.Join(f.penalty.resolve(flags, o), f.resolveClassWeights(), f.resolveNetwork(flags), resolveScheme(flags, o))
	return errors.Join(misread, o.ValidateGiven(given(flags)))
}

func (f *fitFlags) resolveClassWeights() (err error) {
	f.options.Balanced = slices.Contains(f.classWeights, "balanced")
	given := slices.DeleteFunc(slices.Clone(f.classWeights), func(item string) bool { return item == "balanced" })
	f.options.ClassWeights, err = assignments("--class-weights takes balanced, or CLASS=WEIGHT with a weight above 0", given, func(text string) (float64, bool) {
		weight, ok := amount(text)
		return weight, ok && weight > 0
	})
	return err
}
