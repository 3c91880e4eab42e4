package main

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/option"
)

// dataPasses is each solver's default budget on data.
const dataPasses = 300

// compareFlags is the command line of compare.
type compareFlags struct {
	subjectFlags
	holdOut float64

	names              []string
	solvers            []linear.Solver
	accuracies, values []float64
	traces             destination
	report             reportFlag
}

func (f *compareFlags) add(command *cobra.Command) {
	flags, o := command.Flags(), &f.options
	flags.SortFlags = false
	flags.StringSliceVar(&f.names, "solvers", nil,
		"the solvers `A,B`, or all (default: some of each kind): "+commaList(linear.Solvers()))
	flags.Float64SliceVar(&f.accuracies, "accuracies", []float64{1e-2, 1e-4, 1e-6, 1e-8}, "the accuracies `A,B` to tabulate")
	flags.Lookup("accuracies").DefValue = "1e-2,1e-4,1e-6,1e-8"
	flags.Float64SliceVar(&f.values, "values", nil, "tabulate the values `A,B` of the objective instead")
	flags.Lookup("values").DefValue = ""
	f.traces.addFlag(flags, "traces", "save every iteration to the CSV `FILE`")
	f.report.add(flags)
	f.subjectFlags.add(command, "a formula's start: `NAME=VALUE,...` (default: at random)", "l1", "delta", "class-weights")
	flags.Lookup("l2").Usage = "the model's `PENALTY` (default 1/rows; 1e-4 for a network)"
	flags.Float64Var(&f.holdOut, "hold-out", 0.2, "the `SHARE` of the rows to score by, which may be 0")
	f.ofModel.AddFlag(flags.Lookup("hold-out"))

	addTuningFlags(flags, &o.Solving)
	addBudgetFlags(flags, &o.Solving)
	flags.Lookup("max-passes").Usage += " (default 300 on data)"
	flags.Uint64Var(&o.Seed, "seed", 0, "the seed `N` for the start, the held-out rows and the samples")
	command.MarkFlagsMutuallyExclusive("accuracies", "values")
}

func (f *compareFlags) resolve(command *cobra.Command, args []string) error {
	flags := command.Flags()
	resolveZeros(flags, &f.options.Solving)
	badSubject := f.subjectFlags.resolve(flags, args)
	f.solvers = f.chosen()
	if err := f.options.ValidateSolvers(given(flags), option.Name{Flag: "--solvers"}, f.solvers...); err != nil {
		return err
	}
	if f.options.Neural() && !flags.Changed("accuracies") { // each solver finds a minimum of its own
		f.accuracies = []float64{1e-1, 1e-2, 1e-3}
	}
	slices.Sort(f.accuracies)
	slices.Sort(f.values)
	err := errors.Join(
		badSubject,
		require(f.holdOut >= 0 && f.holdOut < 1, "--hold-out must be at least 0 and below 1"),
		require(len(f.accuracies) > 0 && f.accuracies[0] > 0 && f.accuracies[len(f.accuracies)-1] < 1, "--accuracies must be between 0 and 1"),
		require(!slices.ContainsFunc(f.values, func(v float64) bool { return math.IsNaN(v - v) }), "--values must be finite"),
	)
	return cmp.Or(err, f.checkArguments(args))
}

// chosen returns the solvers that --solvers names, or else some of each kind that suits the problem.
func (f *compareFlags) chosen() []linear.Solver {
	names := f.names
	switch {
	case slices.Equal(names, []string{"all"}):
		names = optimize.Names()
		if !f.formula && !f.options.Neural() {
			names = append(names, string(linear.ProxNewton))
		}
	case len(names) > 0:
	case f.bounds != "":
		names = []string{"gd-linesearch", "fista", "cd", "lbfgs", "orthant-newton"}
	case f.options.Neural():
		names = []string{"sgd", "adam", "lbfgs", "gauss-newton", "trust-region"}
	case f.penalty.l1 > 0:
		names = []string{"fista", "cd", "owlqn", "orthant-newton", "prox-newton"}
	case f.formula:
		names = []string{"gd", "momentum", "nesterov", "cg", "lbfgs", "newton-cg", "trust-region", "newton"}
	default:
		names = []string{"gd", "nesterov", "sgd", "adam", "svrg", "lbfgs", "newton-cg", "subsampled-newton"}
	}
	return mapped(names, func(name string) linear.Solver { return linear.Solver(name) })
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
