package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/formula"
	"github.com/nadir/nadir/internal/lists"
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

// add takes the name of the command's own solver, which is the default, and the usage of --starts.
func (f *descentFlags) add(command *cobra.Command, own, starts string) {
	command.SetFlagErrorFunc(hintAtMinus)
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.start, "start", "", "where to begin: `NAME=VALUE,...`")
	flags.IntVar(&f.starts, "starts", 0, starts)
	flags.Uint64Var(&f.seed, "seed", 0, "the seed `N` for random starts")
	flags.StringVar((*string)(&f.solving.Solver), "solver", own, "`NAME`: "+lists.Join(formulaSolvers(own)))

	var ofFit pflag.FlagSet
	addSolverFlags(&ofFit, &f.solving)
	borrowFlags(flags, &ofFit, "step", "momentum", "memory", "forcing", "nonconvex", "cg-steps", "epochs",
		"tol", "max-iterations", "min-change", "min-gradient", "max-time")
	f.report.add(flags)
	f.solving.Solver = linear.Solver(own)
	flags.Lookup("step").Usage = "the step `SIZE` of a first-order solver (default: from the curvature)"
	flags.Lookup("tol").Usage = "stop when Newton's step changes no value by more than `T` of itself (default: as far as float64 allows)"
}

func (f *descentFlags) resolve(command *cobra.Command, _ []string) (err error) {
	flags := command.Flags()
	own := flags.Lookup("solver").DefValue
	name, tuned := string(f.solving.Solver), linear.Auto // the command's own solver, like auto, takes no tuning
	if err := oneOf("solver", name, formulaSolvers(own)...); err != nil {
		return err
	}
	if name != own && slices.Contains(linear.Solvers(), f.solving.Solver) {
		tuned = f.solving.Solver
	}
	resolveZeros(flags, &f.solving)
	if err := f.solving.ValidateSolvers(given(flags), option.Solver, tuned); err != nil {
		return err
	}
	if name == directSearch {
		f.method = optimize.NelderMead{}
	} else if name != own {
		f.method, err = optimize.Named(name, f.solving.Tuning)
	}
	return errors.Join(err, require(!flags.Changed("starts") || f.starts > 0 && f.starts <= 100_000, "--starts must be from 1 to 100000"))
}

func (f *descentFlags) settings() optimize.Settings {
	s := f.solving.Settings(f.seed)
	s.Tol, s.Trace = cmp.Or(s.Tol, optimize.RoundingFloor), f.report.trace()
	return s
}

// directSearch is for minimize alone, since it is of no use for fitting a model.
const directSearch = "nelder-mead"

func formulaSolvers(own string) []string {
	names := append([]string{own}, slices.DeleteFunc(optimize.Names(), func(name string) bool { return name == own })...)
	if own == string(linear.Auto) { // which is minimize's
		names = append(names, directSearch)
	}
	return names
}

// hintAtMinus explains why a formula such as -x^2 was taken for an option.
func hintAtMinus(_ *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() != "" {
		return fmt.Errorf("%w\nIf that is a formula, put it last, after --", err)
	}
	return err
}

// descentObject is how a run went, and then more members.
func descentObject(r optimize.Result, more object) object {
	return append(object{{"status", r.Status}, {"reason", r.Reason}, {"iterations", r.Iterations}, {"evaluations", r.Evaluations}}, more...)
}

func describeDescent(p *page, r optimize.Result, runs int) {
	work := count(r.Iterations, "iteration")
	if runs > 1 {
		work += " in " + count(runs, "run")
	}
	p.linef("Status: %s after %s: %s.", r.Status, work, r.Reason)
}

// assignment has a value for each name.
func assignment(names []string, values []float64) object {
	return lists.Map(lists.UpTo(len(names)), func(j int) member { return member{names[j], orNull(values[j])} })
}

// brief writes values as --start takes them, or the first few of many.
func brief(names []string, values []float64) string {
	const most = 8
	var pairs []string
	for j, name := range names[:min(len(names), most)] {
		pairs = append(pairs, name+"="+tenDigits(values[j]))
	}
	if len(names) > most {
		pairs = append(pairs, "...")
	}
	return strings.Join(pairs, ",")
}
