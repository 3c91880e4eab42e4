package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nadir/nadir/formula"
	"github.com/nadir/nadir/optimize"
)

var formulaHelp = `A formula has + - * /, ^ or ** for powers, brackets, pi, and the functions
` + strings.Join(wrap(formula.Functions()), "\n") + `.
Put -- before one that begins with a minus, after the other options.`

// descentFlags are the options of the commands that minimise a formula.
type descentFlags struct {
	start, solver string
	starts        int
	settings      optimize.Settings
	method        optimize.Method // nil for the command's own
}

// add takes the name of the solver that the command has of its own, and its words for --starts.
func (f *descentFlags) add(command *cobra.Command, own, starts string) {
	command.SetFlagErrorFunc(hintAtMinus)
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.start, "start", "", "where to begin: `NAME=VALUE,...`")
	flags.IntVar(&f.starts, "starts", 0, starts)
	flags.Uint64Var(&f.settings.Seed, "seed", 0, "the seed `N` for random starts")
	flags.StringVar(&f.solver, "solver", own, "`NAME`: "+strings.Join(wrap(solversBeside(own)), "\n"))
	flags.Float64Var(&f.settings.Tol, "tol", 0, "stop when Newton's step changes no value by more than `T` of itself (default: as far as float64 allows)")
	flags.IntVar(&f.settings.MaxIterations, "max-iterations", 0, "give up a run after `N` iterations")
}

func (f *descentFlags) resolve(flags *pflag.FlagSet, own string) (err error) {
	s := &f.settings
	if s.Tol == 0 {
		s.Tol = optimize.RoundingFloor
	}
	if err = oneOf("solver", f.solver, solversBeside(own)...); err == nil && f.solver != own {
		f.method, err = optimize.Named(f.solver, optimize.Tuning{})
	}
	return errors.Join(err,
		require(s.Tol > 0 && s.Tol < 1, "--tol must be at least 0 and below 1"),
		require(!flags.Changed("max-iterations") || s.MaxIterations > 0, "--max-iterations must be at least 1"),
		require(!flags.Changed("starts") || f.starts > 0 && f.starts <= 100_000, "--starts must be from 1 to 100000"),
	)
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

var coordinate = regexp.MustCompile(`coordinate (\d+)`)

// nameVariables puts names in place of the coordinates' numbers in a run's reason and its error.
func nameVariables(result *optimize.Result, err error, names []string) error {
	rename := func(text string) string {
		return coordinate.ReplaceAllStringFunc(text, func(match string) string {
			if j, err := strconv.Atoi(coordinate.FindStringSubmatch(match)[1]); err == nil && j < len(names) {
				return "the coordinate " + names[j]
			}
			return match
		})
	}
	result.Reason = rename(result.Reason)
	if err == nil {
		return nil
	}
	return reworded{err, rename(err.Error())}
}

// A reworded error still is what it was to [errors.Is].
type reworded struct {
	cause error
	text  string
}

func (r reworded) Error() string { return r.text }
func (r reworded) Unwrap() error { return r.cause }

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

func (p *page) describeDescent(r optimize.Result, runs int) {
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
	members := make([][]byte, len(a.names))
	for j, name := range a.names {
		object, err := json.Marshal(map[string]*float64{name: orNull(a.values[j])})
		if err != nil {
			return nil, err
		}
		members[j] = object[1 : len(object)-1]
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}

// String writes it as --start takes it.
func (a assignment) String() string {
	pairs := make([]string, len(a.names))
	for j, name := range a.names {
		pairs[j] = name + "=" + precisely(a.values[j])
	}
	return strings.Join(pairs, ",")
}

// precisely writes ten significant digits. JSON has them all.
func precisely(v float64) string {
	if v == 0 { // of either sign
		return "0"
	}
	return strconv.FormatFloat(v, 'g', 10, 64)
}
