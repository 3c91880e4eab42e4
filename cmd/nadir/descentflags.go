package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/formula"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/option"
)

var formulaHelp = `A formula has + - * /, ^ or ** for powers, brackets, pi, and the functions
` + strings.Join(wrap(formula.Functions()), "\n") + `.
Put -- before one that begins with a minus, after the other options.`

// descentFlags are the options of the commands that minimise a formula.
type descentFlags struct {
	start   string
	starts  int
	seed    uint64
	solving nadir.Solving
	report  reportFlag
	method  optimize.Method // nil for the command's own
}

// add takes the name of the solver that the command has of its own, and its words for --starts.
func (f *descentFlags) add(command *cobra.Command, own, starts string) {
	command.SetFlagErrorFunc(hintAtMinus)
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.start, "start", "", "where to begin: `NAME=VALUE,...`")
	flags.IntVar(&f.starts, "starts", 0, starts)
	flags.Uint64Var(&f.seed, "seed", 0, "the seed `N` for random starts")
	flags.StringVar((*string)(&f.solving.Solver), "solver", own, "`NAME`: "+strings.Join(solversBeside(own), ", "))

	var ofFit pflag.FlagSet
	solverFlags{}.add(&ofFit, &f.solving)
	for _, name := range []string{"step", "momentum", "memory", "forcing", "nonconvex", "cg-steps", "epochs", "tol", "max-iterations", "min-change", "min-gradient", "max-time"} {
		flags.AddFlag(ofFit.Lookup(name))
	}
	f.report.add(command)
	f.solving.Solver = linear.Solver(own)
	flags.Lookup("step").Usage = "the step `SIZE` of a first-order solver (default: from the curvature)"
	flags.Lookup("tol").Usage = "stop when Newton's step changes no value by more than `T` of itself (default: as far as float64 allows)"
}

func (f *descentFlags) resolve(flags *pflag.FlagSet, own string) (err error) {
	name, asInFit := string(f.solving.Solver), linear.Auto
	if err := oneOf("solver", name, solversBeside(own)...); err != nil {
		return err
	}
	if name != own && slices.Contains(linear.Solvers(), f.solving.Solver) {
		asInFit = f.solving.Solver
	}
	solverFlags{}.resolveZeros(flags, &f.solving)
	if err := f.solving.ValidateSolvers(given(flags), option.Solver, asInFit); err != nil {
		return err
	}
	if name != own {
		f.method, err = optimize.Named(name, f.solving.Tuning)
	}
	return errors.Join(err, require(!flags.Changed("starts") || f.starts > 0 && f.starts <= 100_000, "--starts must be from 1 to 100000"))
}

func (f *descentFlags) settings() optimize.Settings {
	s := f.solving
	return optimize.Settings{
		Tol: cmp.Or(s.Tol, optimize.RoundingFloor), MaxIterations: s.MaxIterations,
		MinChange: s.MinChange, MinGradient: s.MinGradient, MaxTime: s.MaxTime, Seed: f.seed, Trace: f.report.trace(),
	}
}

func solversBeside(own string) []string {
	return append([]string{own}, slices.DeleteFunc(optimize.Names(), func(name string) bool { return name == own })...)
}

// hintAtMinus explains why a formula such as -x^2 was taken for an option.
func hintAtMinus(_ *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() != "" {
		return fmt.Errorf("%w\nIf that is a formula, put it last, after --", err)
	}
	return err
}

// readStart returns a value for each name, which is NaN where --start has none.
func (a *app) readStart(list string, names []string) ([]float64, error) {
	start, err := formula.Values(list, names)
	if err != nil {
		return nil, fmt.Errorf("--start: %w", err)
	}
	var missing []string
	for j, value := range start {
		if math.IsNaN(value) {
			missing = append(missing, names[j])
		}
	}
	if len(missing) > 0 && len(missing) < len(names) { // perhaps a slip of the finger
		a.note("--start has no value for %s, so one is chosen at random", strings.Join(missing, ", "))
	}
	return start, nil
}
