package main

import (
	"errors"
	"math"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/option"
)

// dataPasses is each solver's default budget on data.
const dataPasses = 300

var comparedOptions = slices.Concat(modelOptions, []string{"l1", "delta", "class-weights"})

// compareFlags is the command line of compare.
type compareFlags struct {
	fit           fitFlags
	formula       bool
	start, bounds string
	holdOut       float64

	names              []string
	solvers            []linear.Solver
	accuracies, values []float64
	traces             string
	report             reportFlag
}

func (f *compareFlags) add(command *cobra.Command) {
	command.SetFlagErrorFunc(hintAtMinus)
	flags, o := command.Flags(), &f.fit.options
	flags.SortFlags = false
	flags.StringSliceVar(&f.names, "solvers", nil, "the solvers `A,B`, or all (default: some of each kind): "+listSolvers(linear.Solvers()))
	flags.Float64SliceVar(&f.accuracies, "accuracies", []float64{1e-2, 1e-4, 1e-6, 1e-8}, "the accuracies `A,B` to tabulate")
	flags.Lookup("accuracies").DefValue = "1e-2,1e-4,1e-6,1e-8"
	flags.Float64SliceVar(&f.values, "values", nil, "tabulate the values `A,B` of the objective instead")
	flags.Lookup("values").DefValue = ""
	flags.StringVar(&f.traces, "traces", "", "save every iteration to the CSV `FILE`")
	f.report.add(command)
	flags.StringVar(&f.start, "start", "", "a formula's start: `NAME=VALUE,...` (default: at random)")
	flags.StringVar(&f.bounds, "bounds", "", "where a formula's variables may lie: `NAME=LOW:HIGH,...`")

	var fit cobra.Command
	f.fit.add(&fit)
	for _, name := range comparedOptions {
		flags.AddFlag(fit.Flag(name))
	}
	flags.Lookup("l2").Usage = "the model's `PENALTY` (default 1/rows; 1e-4 for a network)"
	flags.Float64Var(&f.holdOut, "hold-out", 0.2, "the `SHARE` of the rows to score by, which may be 0")

	f.fit.solver.addTuning(flags, &o.Solving)
	f.fit.solver.addBudget(flags, &o.Solving)
	flags.Lookup("max-passes").Usage += " (default 300 on data)"
	flags.Uint64Var(&o.Seed, "seed", 0, "the seed `N` for the start, the held-out rows and the samples")
	command.MarkFlagsMutuallyExclusive("accuracies", "values")
}

func (f *compareFlags) resolve(flags *pflag.FlagSet, subject string) error {
	ofModel := slices.ContainsFunc(comparedOptions, flags.Changed) || flags.Changed("hold-out")
	ofFormula := flags.Changed("start") || flags.Changed("bounds")
	info, err := os.Stat(subject)
	f.formula = ofFormula || !ofModel && (err != nil || info.IsDir()) && !fileName.MatchString(subject)
	f.solvers = f.chosen()

	// The flags of fit that are not compare's own keep their defaults.
	model := pflag.NewFlagSet("", pflag.ContinueOnError)
	for _, name := range comparedOptions {
		model.AddFlag(flags.Lookup(name))
	}
	f.fit.solver.resolveZeros(flags, &f.fit.options.Solving)
	if err := f.fit.options.ValidateSolvers(given(flags), option.Name{Flag: "--solvers"}, f.solvers...); err != nil {
		return err
	}
	if f.fit.options.Neural() && !flags.Changed("accuracies") { // each solver finds a minimum of its own
		f.accuracies = []float64{1e-1, 1e-2, 1e-3}
	}
	slices.Sort(f.accuracies)
	slices.Sort(f.values)
	return errors.Join(
		f.fit.resolve(model),
		require(!ofModel || !ofFormula, "--start and --bounds are for a formula, so they cannot go with the options of a model"),
		require(f.holdOut >= 0 && f.holdOut < 1, "--hold-out must be at least 0 and below 1"),
		require(len(f.accuracies) > 0 && f.accuracies[0] > 0 && f.accuracies[len(f.accuracies)-1] < 1, "--accuracies must be between 0 and 1"),
		require(!slices.ContainsFunc(f.values, func(v float64) bool { return math.IsNaN(v - v) }), "--values must be finite"),
	)
}

func (f *compareFlags) chosen() (solvers []linear.Solver) {
	names := f.names
	switch {
	case slices.Equal(names, []string{"all"}):
		if names = optimize.Names(); !f.formula && !f.fit.options.Neural() {
			names = append(names, string(linear.ProxNewton))
		}
	case len(names) > 0:
	case f.bounds != "":
		names = []string{"gd-linesearch", "fista", "cd", "lbfgs", "orthant-newton"}
	case f.fit.options.Neural():
		names = []string{"sgd", "adam", "lbfgs", "gauss-newton", "trust-region"}
	case f.fit.penalty.l1 > 0:
		names = []string{"fista", "cd", "owlqn", "orthant-newton", "prox-newton"}
	case f.formula:
		names = []string{"gd", "momentum", "nesterov", "cg", "lbfgs", "newton-cg", "trust-region", "newton"}
	default:
		names = []string{"gd", "nesterov", "sgd", "adam", "svrg", "lbfgs", "newton-cg", "subsampled-newton"}
	}
	for _, name := range names {
		solvers = append(solvers, linear.Solver(name))
	}
	return solvers
}

// A target is a value of the objective to reach.
type target struct {
	Accuracy float64 `json:"accuracy,omitempty"`
	Value    float64 `json:"value"`
}

// targets lists them from the easiest.
func (f *compareFlags) targets(start, lowest float64) (targets []target) {
	for _, value := range slices.Backward(f.values) {
		targets = append(targets, target{Value: value})
	}
	if targets != nil {
		return targets
	}
	for _, accuracy := range slices.Backward(f.accuracies) {
		targets = append(targets, target{accuracy, lowest + accuracy*(start-lowest)})
	}
	return targets
}
