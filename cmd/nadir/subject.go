package main

import (
	"context"
	"errors"
	"os"
	"regexp"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// subjectFlags are for a command that works on either a formula or a model of some data.
type subjectFlags struct {
	fitFlags
	start, bounds string
	formula       bool
	ofModel       pflag.FlagSet // the flags that are not for a formula
}

// modelFlags are those of fit that say what the function is.
var modelFlags = slices.Concat([]string{
	"target", "model", "features", "drop", "categorical", "weights", "counts", "offset", "labels",
	"l2", "standardize", "no-standardize", "no-intercept",
}, readingFlags, []string{"hidden", "activation", "sparsity", "sparsity-weight", "sparsity-rate"})

// fileName matches an argument that was meant as the name of a file, even if there is no such file.
var fileName = regexp.MustCompile(`^-$|(?i)^[^()+^]*\.(csv|tsv|txt|data?|svm|libsvm|np[yz]|jsonl|nadir|parquet|feather|arrow|xlsx|gz|bz2|zst|xz)$`)

// add takes the usage of --start, and the flags of fit that the command has besides the modelFlags.
func (f *subjectFlags) add(command *cobra.Command, start string, more ...string) {
	command.SetFlagErrorFunc(hintAtMinus)
	flags := command.Flags()
	flags.StringVar(&f.start, "start", "", start)
	flags.StringVar(&f.bounds, "bounds", "", "where a formula's variables may lie: `NAME=LOW:HIGH,...`")
	var fit cobra.Command
	f.fitFlags.add(&fit)
	borrowFlags(&f.ofModel, fit.Flags(), slices.Concat(modelFlags, more)...)
	flags.AddFlagSet(&f.ofModel)
}

// resolve decides whether the arguments are a formula or data.
func (f *subjectFlags) resolve(flags *pflag.FlagSet, args []string) error {
	ofModel, ofFormula := false, flags.Changed("start") || flags.Changed("bounds")
	f.ofModel.VisitAll(func(flag *pflag.Flag) { ofModel = ofModel || flag.Changed })
	info, err := os.Stat(args[0])
	isFile := err == nil && !info.IsDir() || fileName.MatchString(args[0])
	f.formula = ofFormula || !ofModel && !isFile
	return errors.Join(
		f.fitFlags.resolve(&f.ofModel),
		require(!ofModel || !ofFormula, "--start and --bounds are for a formula, so they cannot go with the options of a model"),
	)
}

// checkArguments refuses more arguments after a formula, which usually means that it lacks its quotes.
func (f *subjectFlags) checkArguments(args []string) error {
	if !f.formula {
		return nil
	}
	return checkCount([]string{"FORMULA"}, args)
}

// readFormula returns a formula, and one start at which it is defined.
func (f *subjectFlags) readFormula(ctx context.Context, out *console, text string) (*formulaProblem, []float64, error) {
	s, err := readFormula(out, text, f.start, f.bounds)
	if err != nil {
		return nil, nil, err
	}
	starts, err := s.starts(ctx, 1, f.options.Seed)
	if err != nil {
		return nil, nil, err
	}
	return s, starts[0], nil
}
