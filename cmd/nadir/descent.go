package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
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

// add takes the name of the command's own solver, which is the default, and the usage of --starts.
func (f *descentFlags) add(command *cobra.Command, own, starts string) {
	command.SetFlagErrorFunc(hintAtMinus)
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.start, "start", "", "where to begin: `NAME=VALUE,...`")
	flags.IntVar(&f.starts, "starts", 0, starts)
	flags.Uint64Var(&f.seed, "seed", 0, "the seed `N` for random starts")
	flags.StringVar((*string)(&f.solving.Solver), "solver", own, "`NAME`: "+commaList(formulaSolvers(own)))

	var ofFit pflag.FlagSet
	addSolverFlags(&ofFit, &f.solving)
	for _, name := range []string{
		"step", "momentum", "memory", "forcing", "nonconvex", "cg-steps", "epochs",
		"tol", "max-iterations", "min-change", "min-gradient", "max-time",
	} {
		flags.AddFlag(ofFit.Lookup(name))
	}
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
	if name != own {
		f.method, err = optimize.Named(name, f.solving.Tuning)
	}
	return errors.Join(err, require(!flags.Changed("starts") || f.starts > 0 && f.starts <= 100_000, "--starts must be from 1 to 100000"))
}

func (f *descentFlags) settings() optimize.Settings {
	s := f.solving.Settings(f.seed)
	s.Tol, s.Trace = cmp.Or(s.Tol, optimize.RoundingFloor), f.report.trace()
	return s
}

func formulaSolvers(own string) []string {
	return append([]string{own}, slices.DeleteFunc(optimize.Names(), func(name string) bool { return name == own })...)
}

// hintAtMinus explains why a formula such as -x^2 was taken for an option.
func hintAtMinus(_ *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() != "" {
		return fmt.Errorf("%w\nIf that is a formula, put it last, after --", err)
	}
	return err
}

// descent is how a run went, in JSON.
type descent struct {
	Status      optimize.Status `json:"status"`
	Reason      string          `json:"reason"`
	Iterations  int             `json:"iterations"`
	Evaluations int             `json:"evaluations"`
}

func descentOf(r optimize.Result) descent {
	return descent{r.Status, r.Reason, r.Iterations, r.Evaluations}
}

func describeDescent(p *page, r optimize.Result, runs int) {
	work := count(r.Iterations, "iteration")
	if runs > 1 {
		work += " in " + count(runs, "run")
	}
	p.linef("Status: %s after %s: %s.", r.Status, work, r.Reason)
}

// An assignment is a value for each name. In JSON it is an object that keeps their order.
type assignment struct {
	names  []string
	values []float64
}

func (a assignment) MarshalJSON() ([]byte, error) {
	members := make([]string, len(a.names))
	for j, name := range a.names {
		value, err := json.Marshal(orNull(a.values[j]))
		if err != nil {
			return nil, err
		}
		members[j] = jsonString(name) + ":" + string(value)
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

// brief writes it as --start takes it, or the beginning of a long one.
func (a assignment) brief() string {
	const most = 8
	var pairs []string
	for j, name := range a.names[:min(len(a.names), most)] {
		pairs = append(pairs, name+"="+tenDigits(a.values[j]))
	}
	if len(a.names) > most {
		pairs = append(pairs, "...")
	}
	return strings.Join(pairs, ",")
}
