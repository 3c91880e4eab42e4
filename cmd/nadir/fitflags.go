package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
)

// fitFlags is the command line of fit. Once resolved, options holds all that it says of the model.
type fitFlags struct {
	options     nadir.Options
	input       input
	solver      solverFlags
	validation  validationFlags
	output      string
	outputNamed bool

	l1, l2                     float64
	penalty                    string
	standardize, noStandardize bool
}

func (f *fitFlags) add(command *cobra.Command) {
	flags, o := command.Flags(), &f.options
	flags.SortFlags = false
	flags.StringVar(&o.Target, "target", "", "the column `COL` to predict, by name or by number from 1")
	flags.StringVarP(&f.output, "output", "o", defaultOutput, "where to save the `MODEL`")
	flags.StringVar((*string)(&o.Model), "model", "", "`NAME`: logistic, softmax, linear or poisson (default: by the target)")

	flags.StringSliceVar(&o.Features, "features", nil, "use only the columns `A,B`")
	flags.StringSliceVar(&o.Drop, "drop", nil, "leave out the columns `A,B`")
	flags.StringSliceVar(&o.Categorical, "categorical", nil, "take the columns `A,B` for categories")
	flags.StringVar(&o.Weights, "weights", "", "a column `COL` of row weights, counted as repeats")
	flags.StringVar(&o.Offset, "offset", "", "a column `COL` added to the score as it is")
	f.input.addFlags(command, true)

	flags.Float64Var(&f.l2, "l2", 0, "a fixed `PENALTY`, instead of cross-validating")
	flags.Float64Var(&f.l1, "l1", 0, "an L1 `PENALTY`; only 0 is supported")
	flags.StringVar(&f.penalty, "penalty", "l2", "the `KIND` of penalty to choose: l2 or none")
	f.validation.add(flags)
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
	if f.standardize || f.noStandardize {
		o.Standardize = &f.standardize
	}
	return errors.Join(
		f.resolvePenalty(flags),
		oneOf("model", o.Model, "", linear.Logistic, linear.Softmax, linear.LeastSquares, linear.Poisson),
		f.solver.resolve(flags, &o.Solving),
		f.validation.resolve(flags, &o.Validating),
		require(!flags.Changed("path-length") || o.PathLength > 0, "--path-length must be at least 1"),
		require(!flags.Changed("path-ratio") || o.PathRatio > 0 && o.PathRatio < 1, "--path-ratio must be between 0 and 1"),
	)
}

func (f *fitFlags) resolvePenalty(flags *pflag.FlagSet) error {
	if f.penalty == "none" || flags.Changed("l2") || flags.Changed("l1") {
		f.options.L2 = &f.l2
	}
	searching := flags.Changed("cv") || flags.Changed("path-length") || flags.Changed("path-ratio")
	return errors.Join(
		oneOf("penalty", f.penalty, "l2", "none"),
		require(f.l1 == 0, "--l1 must be 0: this version has no L1 penalty"),
		require(f.l2 >= 0 && !math.IsInf(f.l2, 1), "--l2 must be a finite number, 0 or more"),
		require(f.penalty != "none" || f.l2 == 0, "--penalty none contradicts --l2"),
		require(f.options.L2 == nil || !searching, "--cv, --path-length and --path-ratio choose the penalty, so they cannot go with a fixed one"),
	)
}

func require(holds bool, message string) error {
	if holds {
		return nil
	}
	return errors.New(message)
}

func oneOf[T ~string](flag string, value T, allowed ...T) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	var names []string
	for _, name := range allowed {
		if name != "" {
			names = append(names, string(name))
		}
	}
	return fmt.Errorf("--%s takes one of %s, not %q", flag, strings.Join(names, ", "), value)
}
