package main

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/option"
)

// dataPasses is each solver's default budget on data.
const dataPasses = 300

type compareCommand struct {
	*app
	subjectFlags
	holdOut float64

	names              []string
	solvers            []linear.Solver
	accuracies, values []float64
	traces             destination
	report             reportFlag
}

func (c *compareCommand) define(command *cobra.Command) {
	command.Use = "compare DATA...|FORMULA"
	command.Short = "Run several optimizers on one problem from one start"
	command.Long = `Run several solvers on one problem from one start, and show the passes and
seconds that each needed to reach each accuracy.

An accuracy is the share of the way from the start to the lowest value that is
still to go. A pass is one evaluation or Hessian product on all the rows.

On DATA the problem is that of fit with a fixed penalty, by default 1/rows, and
some rows are held out to score each answer. The solvers use the problem's
preconditioner unless you give --no-precondition.`
	command.Example = `  nadir compare penguins.csv --target species --no-precondition
  nadir compare train.svm --l2 1e-4 --solvers sgd,svrg,lbfgs --traces traces.csv
  nadir compare '(1-x)^2 + 100*(y-x^2)^2' --start x=-1.2,y=1`

	flags, o := command.Flags(), &c.options
	flags.SortFlags = false
	flags.StringSliceVar(&c.names, "solvers", nil,
		"the solvers `A,B`, or all (default: some of each kind): "+lists.Join(linear.Solvers()))
	flags.Float64SliceVar(&c.accuracies, "accuracies", []float64{1e-2, 1e-4, 1e-6, 1e-8}, "the accuracies `A,B` to tabulate")
	flags.Lookup("accuracies").DefValue = "1e-2,1e-4,1e-6,1e-8"
	flags.Float64SliceVar(&c.values, "values", nil, "tabulate the values `A,B` of the objective instead")
	flags.Lookup("values").DefValue = ""
	c.traces.addFlag(flags, "traces", "save every iteration to the CSV `FILE`")
	c.report.add(flags)
	c.add(command, "a formula's start: `NAME=VALUE,...` (default: at random)", "l1", "delta", "class-weights")
	flags.Lookup("l2").Usage = "the model's `PENALTY` (default 1/rows; 1e-4 for a network)"
	flags.Float64Var(&c.holdOut, "hold-out", 0.2, "the `SHARE` of the rows to score by, which may be 0")
	c.ofModel.AddFlag(flags.Lookup("hold-out"))

	addTuningFlags(flags, &o.Solving)
	addBudgetFlags(flags, &o.Solving)
	flags.Lookup("max-passes").Usage += " (default 300 on data)"
	flags.Uint64Var(&o.Seed, "seed", 0, "the seed `N` for the start, the held-out rows and the samples")
	command.MarkFlagsMutuallyExclusive("accuracies", "values")
	flags.BoolVar(&c.json, "json", false, "print the comparison as JSON")
}

func (c *compareCommand) resolve(command *cobra.Command, args []string) error {
	flags := command.Flags()
	resolveZeros(flags, &c.options.Solving)
	badSubject := c.subjectFlags.resolve(flags, args)
	c.solvers = c.chosen()
	if err := c.options.ValidateSolvers(given(flags), option.Name{Flag: "--solvers"}, c.solvers...); err != nil {
		return err
	}
	if c.options.Neural() && !flags.Changed("accuracies") { // each solver finds a minimum of its own
		c.accuracies = []float64{1e-1, 1e-2, 1e-3}
	}
	slices.Sort(c.accuracies)
	slices.Sort(c.values)
	err := errors.Join(
		badSubject,
		require(c.holdOut >= 0 && c.holdOut < 1, "--hold-out must be at least 0 and below 1"),
		require(len(c.accuracies) > 0 && c.accuracies[0] > 0 && c.accuracies[len(c.accuracies)-1] < 1, "--accuracies must be between 0 and 1"),
		require(!slices.ContainsFunc(c.values, func(v float64) bool { return math.IsNaN(v - v) }), "--values must be finite"),
	)
	return cmp.Or(err, c.checkArguments(args))
}

// chosen returns the solvers that --solvers names, or else some of each kind that suits the problem.
func (c *compareCommand) chosen() []linear.Solver {
	names := c.names
	switch {
	case slices.Equal(names, []string{"all"}):
		names = optimize.Names()
		if !c.formula && !c.options.Neural() {
			names = append(names, string(linear.ProxNewton))
		}
	case len(names) > 0:
	case c.bounds != "":
		names = []string{"gd-linesearch", "fista", "cd", "lbfgs", "orthant-newton"}
	case c.options.Neural():
		names = []string{"sgd", "adam", "lbfgs", "gauss-newton", "trust-region"}
	case c.penalty.l1 > 0:
		names = []string{"fista", "cd", "owlqn", "orthant-newton", "prox-newton"}
	case c.formula:
		names = []string{"gd", "momentum", "nesterov", "cg", "lbfgs", "newton-cg", "trust-region", "newton"}
	default:
		names = []string{"gd", "nesterov", "sgd", "adam", "svrg", "lbfgs", "newton-cg", "subsampled-newton"}
	}
	return lists.Map(names, func(name string) linear.Solver { return linear.Solver(name) })
}

// A target is a value of the objective to reach.
type target struct {
	Accuracy float64 `json:"accuracy,omitempty"`
	Value    float64 `json:"value"`
}

// targets lists them from the easiest.
func (c *compareCommand) targets(start, lowest float64) []target {
	targets := lists.Map(c.values, func(value float64) target { return target{Value: value} })
	if len(targets) == 0 {
		targets = lists.Map(c.accuracies, func(accuracy float64) target { return target{accuracy, lowest + accuracy*(start-lowest)} })
	}
	slices.Reverse(targets)
	return targets
}
