package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nadir/nadir/formula"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/report"
)

// A formulaProblem is a formula to minimise, with what the command line says of its variables.
type formulaProblem struct {
	*formula.Formula
	problem optimize.Problem
	given   []float64 // NaN where there is no start
}

func readFormula(out *console, text, start, bounds string, constraints ...string) (*formulaProblem, error) {
	f, err := formula.Parse(text)
	if err != nil {
		return nil, err
	}
	var subjectTo []optimize.Constraint
	for _, text := range constraints {
		c, err := f.Constraint(text)
		if err != nil {
			return nil, fmt.Errorf("--subject-to: %w", err)
		}
		subjectTo = append(subjectTo, c)
	}
	if len(f.Variables) == 0 {
		return nil, errors.New("the formula has no variables")
	}
	s := &formulaProblem{Formula: f, problem: f.Problem()}
	s.problem.Constraints = subjectTo
	if s.given, err = readStart(out, start, f.Variables); err != nil || bounds == "" {
		return s, err
	}
	if s.problem.Lower, s.problem.Upper, err = formula.Bounds(bounds, f.Variables); err != nil {
		return nil, fmt.Errorf("--bounds: %w", err)
	}
	for j, x := range s.given {
		if x < s.problem.Lower[j] || x > s.problem.Upper[j] {
			s.given[j] = min(max(x, s.problem.Lower[j]), s.problem.Upper[j])
			out.note("the start of %s is outside its bounds, so it is moved to %g", f.Variables[j], s.given[j])
		}
	}
	return s, nil
}

func (s *formulaProblem) forReport() report.Formula {
	return report.Formula{Text: s.Root.Text, Variables: s.Variables, Problem: s.problem}
}

// method makes use of the exact second derivatives where it can.
func (s *formulaProblem) method() optimize.Method {
	if s.problem.Lower != nil || s.problem.Constraints != nil {
		return optimize.LBFGS{}
	}
	return optimize.TrustRegion{}
}

// starts returns up to n places at which the formula is defined. The first has
// all the values that were given, and the others are scattered around it.
func (s *formulaProblem) starts(ctx context.Context, n int, seed uint64) (starts [][]float64, err error) {
	if !slices.ContainsFunc(s.given, math.IsNaN) {
		starts = append(starts, s.given)
	}
	// Each round has another centre. The later ones also try positive values, where logarithms and roots are defined.
	for round, center := range []float64{0, 1, 0.1, 10, 100, 1e4} {
		const drawsPerStart = 10
		around := slices.Clone(s.given)
		for j := range around {
			if math.IsNaN(around[j]) {
				around[j] = center
			}
		}
		for draw := 0; draw < drawsPerStart*max(n, 10) && len(starts) < n; draw++ {
			x, err := s.draw(around, len(starts) == 0, round > 0 && draw%2 == 0, seed+uint64(round)<<56+uint64(draw)<<32)
			if err != nil {
				return nil, err
			}
			if s.isDefined(ctx, x) {
				starts = append(starts, x)
			} else if ctx.Err() != nil {
				return nil, ctx.Err()
			}
		}
	}
	if starts == nil {
		return nil, errors.New("the formula was not finite at any start tried; give one with --start")
	}
	return starts, nil
}

// isDefined reports whether the formula, its constraints and their gradients are all finite at x.
func (s *formulaProblem) isDefined(ctx context.Context, x []float64) bool {
	for _, c := range s.problem.Constraints {
		if _, err := optimize.Evaluate(ctx, optimize.Problem{At: c.At}, kernel.Pick(x, c.Of)); err != nil {
			return false
		}
	}
	_, err := optimize.Evaluate(ctx, s.problem, x)
	return err == nil
}

func (s *formulaProblem) draw(around []float64, keepGiven, positive bool, seed uint64) ([]float64, error) {
	drawn, err := optimize.RandomStarts(s.problem, around, 1, seed)
	if err != nil {
		return nil, err
	}
	x := drawn[0]
	for j, given := range s.given {
		switch {
		case keepGiven && !math.IsNaN(given):
			x[j] = given
		case positive && (s.problem.Upper == nil || -x[j] <= s.problem.Upper[j]):
			x[j] = math.Abs(x[j])
		}
	}
	return x, nil
}

// readStart returns a value for each name, which is NaN where --start has none.
func readStart(out *console, list string, names []string) ([]float64, error) {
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
	if len(missing) > 0 && len(missing) < len(names) { // it may be an oversight
		out.note("--start has no value for %s, so one is chosen at random", strings.Join(missing, ", "))
	}
	return start, nil
}

// subjectFlags are for a command that works on either a formula or a model of some data.
type subjectFlags struct {
	fitFlags
	start, bounds string
	formula       bool
	ofModel       pflag.FlagSet // the flags that are not for a formula
}

// modelFlags are those of fit that say what the function is.
var modelFlags = slices.Concat([]string{
	"target", "model", "features", "drop", "categorical", "text", "add", "weights", "counts", "offset", "labels",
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
