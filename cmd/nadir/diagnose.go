package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/diagnose"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table"
)

type diagnoseCommand struct {
	*app
	subjectFlags
}

func newDiagnose(a *app) *cobra.Command {
	c := &diagnoseCommand{app: a}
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
			return cmp.Or(c.resolve(command.Flags(), args), c.checkArguments(args))
		},
		RunE: a.action(c.run),
	}
	flags := command.Flags()
	flags.SortFlags = false
	c.add(command, "where to look at a formula: `NAME=VALUE,...` (default: at random)")
	flags.Lookup("l2").Usage = "the model's `PENALTY`"
	flags.Uint64Var(&c.options.Seed, "seed", 0, "the seed `N` for random points")
	flags.BoolVar(&a.json, "json", false, "print the diagnosis as JSON")
	return command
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

func (c *diagnoseCommand) run(ctx context.Context, args []string) error {
	examine := c.onData
	if c.formula {
		examine = c.onFormula
	}
	d, err := examine(ctx, args)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	return c.print(d.object(), d.describe)
}

func (c *diagnoseCommand) onFormula(ctx context.Context, args []string) (*diagnosis, error) {
	s, start, err := c.readFormula(ctx, c.console, args[0])
	if err != nil {
		return nil, err
	}
	d := &diagnosis{names: s.Variables, start: start}
	d.subject = fmt.Sprintf("A formula of %s, starting at %s.", count(len(d.names), "variable"), d.brief(start))
	c.progress.say("diagnosing")
	options := diagnose.Options{Seed: c.options.Seed}
	if d.Report, err = diagnose.Formula(ctx, s.Formula, start, s.problem.Lower, s.problem.Upper, options); err != nil {
		return nil, fmt.Errorf("at %s: %w", d.brief(start), err)
	}
	d.examineMinimum(ctx, s.problem, s.method(), options)
	return d, nil
}

func (c *diagnoseCommand) onData(ctx context.Context, names []string) (*diagnosis, error) {
	data, err := c.read(ctx, names, c.input)
	if err != nil {
		return nil, err
	}
	if !c.options.Neural() {
		c.options.L2 = &c.penalty.l2
	}
	c.progress.say("diagnosing")
	return guarded(data, func() (*diagnosis, error) { return diagnoseModel(ctx, data, c.options) })
}

func diagnoseModel(ctx context.Context, data *table.Table, o nadir.Options) (*diagnosis, error) {
	function, err := nadir.Objective(ctx, data, o)
	if err != nil {
		return nil, err
	}
	d := &diagnosis{names: function.Variables(), start: function.Start, onData: true}
	rows := count(function.Problem.Terms, "row")
	d.subject = fmt.Sprintf("A %s model with an L2 penalty of %g on %s, in %s of standardised columns.",
		function.Family(), function.L2(), rows, count(len(d.names), "coefficient"))
	const convex = "it is a mean of convex losses of linear scores, plus a multiple of a squared norm"
	options := diagnose.Options{Seed: o.Seed, Proof: convex, Flat: function.Flat()}
	solver := linear.Auto
	if o.Neural() {
		solver, options.Proof = linear.LBFGS, "" // Adam never converges to a stationary point
		d.subject = fmt.Sprintf("A network (%s) with an L2 penalty of %g on %s, in %s, from a random start.",
			nameModel(function.Family(), o.Hidden, ""), function.L2(), rows, count(len(d.names), "weight"))
	}
	method, err := function.Method(solver, linear.Tuning{})
	if err != nil {
		return nil, err
	}
	if options.Flat != nil {
		d.subject += "\nRaising all the intercepts together changes nothing, so that direction is left out."
	}
	if d.Report, err = diagnose.Problem(ctx, function.Problem, d.start, options); err != nil {
		return nil, err
	}
	d.examineMinimum(ctx, function.Problem, method, options)
	return d, nil
}

// examineMinimum finds the conditioning at the minimum too. If there is none, the diagnosis says so, and it is no error.
func (d *diagnosis) examineMinimum(ctx context.Context, p optimize.Problem, m optimize.Method, o diagnose.Options) {
	const mostIterations = 1000 // the search is only a part of the diagnosis
	d.end, _ = optimize.Minimize(ctx, p, d.start, m, optimize.Settings{MaxIterations: mostIterations})
	if d.end.Status != optimize.Converged {
		return
	}
	if c, err := diagnose.Condition(ctx, p, d.end.X, o); err == nil {
		d.atMinimum = &c
	} else {
		d.end.Reason = err.Error()
	}
}

func (d *diagnosis) brief(x []float64) string { return assignment{d.names, x}.brief() }
