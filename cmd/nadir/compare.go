package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/compare"
	"github.com/nadir/nadir/internal/atomicfile"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/report"
	"github.com/nadir/nadir/table"
)

func (a *app) compareCommand() *cobra.Command {
	var f compareFlags
	command := &cobra.Command{
		Use:   "compare DATA...|FORMULA",
		Short: "Run several optimizers on one problem from one start",
		Long: `Run several solvers on one problem from one start, and show the passes and
seconds that each needed to reach each accuracy.

An accuracy is the share of the way from the start to the lowest value that is
still to go. A pass is one evaluation or Hessian product on all the rows.

On DATA the problem is that of fit with a fixed penalty, by default 1/rows, and
some rows are held out to score each answer. The solvers use the problem's
preconditioner unless you give --no-precondition.`,
		Example: `  nadir compare penguins.csv --target species --no-precondition
  nadir compare train.svm --l2 1e-4 --solvers sgd,svrg,lbfgs --traces traces.csv
  nadir compare '(1-x)^2 + 100*(y-x^2)^2' --start x=-1.2,y=1`,
		Args: arguments("DATA or FORMULA..."),
		PreRunE: func(command *cobra.Command, args []string) error {
			return cmp.Or(f.resolve(command.Flags(), args[0]), oneFormula(f.formula, args))
		},
		RunE: a.action(func(ctx context.Context, args []string) error { return a.compare(ctx, args, f) }),
	}
	f.add(command)
	command.Flags().BoolVar(&a.json, "json", false, "print the comparison as JSON")
	return command
}

// A contest is a problem for the solvers.
type contest struct {
	compare.Course
	description string
	method      func(linear.Solver) (optimize.Method, error)
	losses      []compare.Score
	formula     *report.Formula // nil on data
	data        *table.Table    // nil on a formula
}

func (a *app) compare(ctx context.Context, sources []string, f compareFlags) error {
	if err := a.checkDestinations(f.fit.input.files(sources), destination{"--traces", f.traces}, f.report.destination()); err != nil {
		return err
	}
	var c contest
	var err error
	if f.formula {
		c, err = a.formulaContest(ctx, sources[0], f)
	} else {
		c, err = a.dataContest(ctx, sources, f)
	}
	if err != nil {
		return err
	}
	if f.traces != "" || f.report.file != "" {
		c.Scores = c.losses
	}
	table := comparison{description: c.description, losses: c.losses}
	if err := c.data.Guard(func() error { return a.race(ctx, c, f, &table) }); err != nil {
		return err
	}
	if f.traces != "" {
		err = failedOutput("--traces", atomicfile.Write(f.traces, func(w io.Writer) error { return c.WriteCSV(w, table.traces) }))
	}
	return errors.Join(err, a.reportComparison(table), a.writeReport(ctx, f.report, table.drawn(c.formula).Page))
}

// race runs the solvers in turn, so that none takes time from another.
func (a *app) race(ctx context.Context, c contest, f compareFlags, table *comparison) error {
	start, err := c.StartValue(ctx)
	if err != nil {
		return err
	}
	table.start, table.lowest = start, start
	// On data a run is dear, so it ends at the last target. A formula or a network may have a lower minimum yet to find.
	if !f.formula && !f.fit.options.Neural() {
		if f.values == nil {
			reference := c
			reference.Settings, reference.Scores = optimize.Settings{Tol: 1e-12, Seed: c.Settings.Seed}, nil
			trace, err := a.runSolver(ctx, reference, linear.Auto)
			if err != nil {
				return err
			}
			table.include(trace)
		}
		targets := f.targets(table.start, table.lowest)
		c.Finish = &targets[len(targets)-1].Value
		table.finish = c.Finish
	}
	for _, solver := range f.solvers {
		trace, err := a.runSolver(ctx, c, solver)
		if err != nil {
			return err
		}
		losses := make([]float64, len(c.losses))
		for i, loss := range c.losses {
			if losses[i], err = loss.At(ctx, trace.X); err != nil {
				return err
			}
		}
		table.include(trace)
		table.traces, table.scores = append(table.traces, trace), append(table.scores, losses)
	}
	table.targets = f.targets(table.start, table.lowest)
	return nil
}

func (a *app) runSolver(ctx context.Context, c contest, solver linear.Solver) (compare.Trace, error) {
	method, err := c.method(solver)
	if err != nil {
		return compare.Trace{}, err
	}
	c.Settings.Trace = func(r optimize.Result) {
		a.progress.say(fmt.Sprintf("%s: %.0f passes, objective %.9g", solver, r.Passes, r.F))
	}
	return c.Run(ctx, string(solver), method)
}

func (a *app) dataContest(ctx context.Context, names []string, f compareFlags) (contest, error) {
	data, err := a.read(ctx, names, f.fit.input)
	if err != nil {
		return contest{}, err
	}
	o := f.fit.options
	if o.L2 == nil && !o.Neural() {
		o.L1, o.L2 = new(0.0), new(1/float64(max(data.Rows(), 1)))
	}
	function, err := nadir.HoldOut(ctx, data, o, f.holdOut)
	if err != nil {
		return contest{}, err
	}
	training, heldOut := function.Rows()
	c := contest{
		data:   data,
		Course: compare.Course{Problem: function.Problem, Start: function.Start, Settings: o.Settings(o.Seed)},
		description: fmt.Sprintf("A %s model of %s, with l1 = %s and l2 = %s, on %s; %d held out. The loss is %s.",
			function.Family(), count(len(function.Start), "coefficient"), digits(f.fit.penalty.l1), digits(function.L2()),
			count(training, "row"), heldOut, function.Metric().Name()),
		losses: []compare.Score{{Name: "training_loss", At: function.TrainingLoss}},
		method: func(solver linear.Solver) (optimize.Method, error) {
			return function.Method(solver, o.Tuning)
		},
	}
	if o.Neural() {
		c.description = fmt.Sprintf("A network (%s) of %s, with l2 = %s, on %s; %d held out. The loss is %s.",
			nameModel(function.Family(), o.Hidden, ""), count(len(function.Start), "weight"), digits(function.L2()),
			count(training, "row"), heldOut, function.Metric().Name())
	}
	if heldOut > 0 {
		c.losses = append(c.losses, compare.Score{Name: "held_out_loss", At: function.HeldOutLoss})
	}
	c.Settings.MaxPasses = cmp.Or(c.Settings.MaxPasses, dataPasses)
	return c, nil
}

func (a *app) formulaContest(ctx context.Context, text string, f compareFlags) (contest, error) {
	s, err := a.readFormula(text, f.start, f.bounds)
	if err != nil {
		return contest{}, err
	}
	o := f.fit.options
	starts, err := s.starts(ctx, 1, o.Seed)
	if err != nil {
		return contest{}, err
	}
	return contest{
		Course:      compare.Course{Problem: s.problem, Start: starts[0], Settings: o.Settings(o.Seed)},
		description: fmt.Sprintf("A formula of %s, from %s.", count(len(s.Variables), "variable"), assignment{s.Variables, starts[0]}.brief()),
		method:      func(solver linear.Solver) (optimize.Method, error) { return optimize.Named(string(solver), o.Tuning) },
		formula:     new(s.drawn()),
	}, nil
}
