package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/diagnose"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table"
)

type diagnoseFlags struct {
	fitFlags
	start, bounds string
	onData        bool
}

// modelOptions are those of fit that say what the function is.
var modelOptions = slices.Concat([]string{
	"target", "model", "features", "drop", "categorical", "weights", "counts", "offset", "labels",
	"l2", "standardize", "no-standardize", "no-intercept",
}, readingOptions, networkOptions)

// fileName is text that was meant for a file, even if there is none.
var fileName = regexp.MustCompile(`^-$|(?i)^[^()+^]*\.(csv|tsv|txt|data?|svm|libsvm|np[yz]|jsonl|nadir|parquet|feather|arrow|xlsx|gz|bz2|zst|xz)$`)

func (a *app) diagnoseCommand() *cobra.Command {
	var f diagnoseFlags
	command := &cobra.Command{
		Use:   "diagnose FORMULA|DATA...",
		Short: "Check derivatives, convexity and conditioning",
		Long: `Explain what makes a formula, or a model on DATA, easy or hard to minimise.

It checks the derivatives against central differences, proves or refutes
convexity, and finds the Hessian's extreme eigenvalues, with the best step and
momentum that follow from them, at the start and at the minimum reached from it.

` + formulaHelp,
		Example: `  nadir diagnose '(1-x)^2 + 100*(y-x^2)^2' --start x=-1.2,y=1
  nadir diagnose penguins.csv --target species --l2 0.01`,
		Args: arguments("FORMULA or DATA..."),
		PreRunE: func(command *cobra.Command, args []string) error {
			return cmp.Or(f.resolve(command.Flags(), args[0]), oneFormula(!f.onData, args))
		},
		RunE: a.action(func(ctx context.Context, args []string) error { return a.diagnose(ctx, args, f) }),
	}
	command.SetFlagErrorFunc(hintAtMinus)
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.start, "start", "", "where to look at a formula: `NAME=VALUE,...` (default: at random)")
	flags.StringVar(&f.bounds, "bounds", "", "where a formula's variables may lie: `NAME=LOW:HIGH,...`")
	var fit cobra.Command
	f.add(&fit)
	for _, name := range modelOptions {
		flags.AddFlag(fit.Flag(name))
	}
	flags.Lookup("l2").Usage = "the model's `PENALTY`"
	flags.Uint64Var(&f.options.Seed, "seed", 0, "the seed `N` for random points")
	flags.BoolVar(&a.json, "json", false, "print the diagnosis as JSON")
	return command
}

func (f *diagnoseFlags) resolve(flags *pflag.FlagSet, subject string) error {
	ofModel, ofFormula := slices.ContainsFunc(modelOptions, flags.Changed), flags.Changed("start") || flags.Changed("bounds")
	info, err := os.Stat(subject)
	f.onData = ofModel || !ofFormula && (err == nil && !info.IsDir() || fileName.MatchString(subject))
	err = f.fitFlags.resolve(flags)
	if !f.options.Neural() {
		f.options.L2 = &f.penalty.l2
	}
	return errors.Join(err, require(!ofModel || !ofFormula, "--start and --bounds are for a formula, so they cannot go with the options of a model"))
}

// oneFormula refuses more arguments after a formula, which is as a rule one that lacks its quotes.
func oneFormula(isFormula bool, args []string) error {
	if !isFormula {
		return nil
	}
	return arguments("FORMULA")(nil, args)
}

// A diagnosis is a report at the start, and the conditioning at the minimum if one was reached.
type diagnosis struct {
	diagnose.Report
	subject string // in words
	names   []string
	start   []float64
	onData  bool

	end       optimize.Result
	atMinimum *diagnose.Conditioning
}

func (a *app) diagnose(ctx context.Context, subjects []string, f diagnoseFlags) (err error) {
	var d *diagnosis
	if f.onData {
		d, err = a.diagnoseModel(ctx, subjects, f)
	} else {
		d, err = a.diagnoseFormula(ctx, subjects[0], f)
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return err
	case a.json:
		return a.printJSON(d.object())
	}
	var p page
	p.describeDiagnosis(d)
	return a.print(&p)
}

func (a *app) diagnoseFormula(ctx context.Context, text string, f diagnoseFlags) (*diagnosis, error) {
	s, err := a.readFormula(text, f.start, f.bounds)
	if err != nil {
		return nil, err
	}
	starts, err := s.starts(ctx, 1, f.options.Seed)
	if err != nil {
		return nil, err
	}
	d := &diagnosis{names: s.Variables, start: starts[0]}
	d.subject = fmt.Sprintf("A formula of %s, starting at %s.", count(len(d.names), "variable"), d.brief(d.start))
	a.progress.say("diagnosing")
	options := diagnose.Options{Seed: f.options.Seed}
	if d.Report, err = diagnose.Formula(ctx, s.Formula, d.start, s.problem.Lower, s.problem.Upper, options); err != nil {
		return nil, fmt.Errorf("at %s: %w", d.brief(d.start), err)
	}
	end, _ := optimize.Minimize(ctx, s.problem, d.start, s.method(), optimize.Settings{MaxIterations: searchIterations})
	d.examineEnd(ctx, s.problem, end, options)
	return d, nil
}

func (a *app) diagnoseModel(ctx context.Context, names []string, f diagnoseFlags) (*diagnosis, error) {
	data, err := a.read(ctx, names, f.input)
	if err != nil {
		return nil, err
	}
	a.progress.say("diagnosing")
	return guarded(data, func() (*diagnosis, error) { return diagnoseTable(ctx, data, f) })
}

func diagnoseTable(ctx context.Context, data *table.Table, f diagnoseFlags) (*diagnosis, error) {
	function, err := nadir.Objective(ctx, data, f.options)
	if err != nil {
		return nil, err
	}
	d := &diagnosis{names: function.Variables(), start: function.Start, onData: true}
	d.subject = fmt.Sprintf("A %s model with an L2 penalty of %g on %s, in %s of standardised columns.",
		function.Family(), f.penalty.l2, count(function.Problem.Terms, "row"), count(len(d.names), "coefficient"))
	options := diagnose.Options{Seed: f.options.Seed, Proof: "it is a mean of convex losses of linear scores, plus a multiple of a squared norm"}
	solver := linear.Auto
	if f.options.Neural() {
		solver, options.Proof = linear.LBFGS, "" // Adam never settles on a stationary point
		d.subject = fmt.Sprintf("A network (%s) with an L2 penalty of %g on %s, in %s, from a random start.",
			nameModel(function.Family(), f.options.Hidden, ""), function.L2(), count(function.Problem.Terms, "row"), count(len(d.names), "weight"))
	}
	method, err := function.Method(solver, linear.Tuning{})
	if err != nil {
		return nil, err
	}
	if options.Flat = function.Flat(); options.Flat != nil {
		d.subject += "\nRaising all the intercepts together changes nothing, so that direction is left out."
	}
	if d.Report, err = diagnose.Problem(ctx, function.Problem, d.start, options); err != nil {
		return nil, err
	}
	end, _ := optimize.Minimize(ctx, function.Problem, d.start, method, optimize.Settings{MaxIterations: searchIterations})
	d.examineEnd(ctx, function.Problem, end, options)
	return d, nil
}

// searchIterations bounds the search for a minimum, which is only a part of the diagnosis.
const searchIterations = 1000

// examineEnd looks at the minimum too. Finding none is a finding, not a failure.
func (d *diagnosis) examineEnd(ctx context.Context, p optimize.Problem, end optimize.Result, o diagnose.Options) {
	if d.end = end; end.Status != optimize.Converged {
		return
	}
	if c, err := diagnose.Condition(ctx, p, d.end.X, o); err == nil {
		d.atMinimum = &c
	} else {
		d.end.Reason = err.Error()
	}
}

func (d *diagnosis) brief(x []float64) string { return assignment{d.names, x}.brief() }
