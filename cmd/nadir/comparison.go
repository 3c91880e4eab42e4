package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/compare"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/report"
	"github.com/nadir/nadir/table"
)

// A comparison is a problem for the solvers, and then their runs on it.
type comparison struct {
	report.Comparison
	course compare.Course
	method func(linear.Solver) (optimize.Method, error)
	data   *table.Table // nil on a formula

	targets     []target
	finalScores [][]float64 // of each trace
}

func (c *compareCommand) run(ctx context.Context, args []string) error {
	if err := c.checkDestinations(c.input.files(args), c.traces, c.report.destination); err != nil {
		return err
	}
	prepare := c.onData
	if c.formula {
		prepare = c.onFormula
	}
	r, err := prepare(ctx, args)
	if err != nil {
		return err
	}
	if c.traces.path != "" || c.report.path != "" {
		r.course.Scores = r.Scores
	}
	if err := r.data.Guard(func() error { return c.runSolvers(ctx, r) }); err != nil {
		return err
	}
	return errors.Join(
		c.traces.write(func(w io.Writer) error { return r.course.WriteCSV(w, r.Traces) }),
		c.print(r.object(), r.describe),
		c.report.write(ctx, c.console, r.Page),
	)
}

// runSolvers runs them in turn, so that none takes time from another.
func (c *compareCommand) runSolvers(ctx context.Context, r *comparison) (err error) {
	if r.Start, err = r.course.StartValue(ctx); err != nil {
		return err
	}
	r.Lowest = r.Start
	// A run on data is expensive, so it ends at the last target. That needs the minimum, which only a linear model is sure of.
	if !c.formula && !c.options.Neural() {
		if c.values == nil {
			reference := r.course
			reference.Settings, reference.Scores = optimize.Settings{Tol: 1e-12, Seed: c.options.Seed}, nil
			if _, err := r.run(ctx, reference, linear.Auto, c.progress); err != nil {
				return err
			}
		}
		targets := c.targets(r.Start, r.Lowest)
		r.Finish = &targets[len(targets)-1].Value
		r.course.Finish = r.Finish
	}
	for _, solver := range c.solvers {
		trace, err := r.run(ctx, r.course, solver, c.progress)
		if err != nil {
			return err
		}
		scores := make([]float64, len(r.Scores))
		for i, score := range r.Scores {
			if scores[i], err = score.At(ctx, trace.X); err != nil {
				return err
			}
		}
		r.Traces, r.finalScores = append(r.Traces, trace), append(r.finalScores, scores)
	}
	r.targets = c.targets(r.Start, r.Lowest)
	return nil
}

// run runs one solver, and updates the lowest value found.
func (r *comparison) run(ctx context.Context, course compare.Course, s linear.Solver, p *progress) (compare.Trace, error) {
	method, err := r.method(s)
	if err != nil {
		return compare.Trace{}, err
	}
	course.Settings.Trace = func(at optimize.Result) {
		p.say(fmt.Sprintf("%s: %.0f passes, objective %.9g", s, at.Passes, at.F))
	}
	trace, err := course.Run(ctx, string(s), method)
	if trace.F < r.Lowest && trace.Status != optimize.Unbounded { // an unbounded run has no minimum to measure the others by
		r.Lowest = trace.F
	}
	return trace, err
}

func (c *compareCommand) onData(ctx context.Context, names []string) (*comparison, error) {
	data, err := c.read(ctx, names, c.input)
	if err != nil {
		return nil, err
	}
	o := c.options
	if o.L2 == nil && !o.Neural() {
		o.L1, o.L2 = new(0.0), new(1/float64(max(data.Rows(), 1)))
	}
	function, err := nadir.HoldOut(ctx, data, o, c.holdOut)
	if err != nil {
		return nil, err
	}
	r := &comparison{data: data, method: func(s linear.Solver) (optimize.Method, error) { return function.Method(s, o.Tuning) }}
	r.course = compare.Course{Problem: function.Problem, Start: function.Start, Settings: o.Settings(o.Seed)}
	r.course.Settings.MaxPasses = cmp.Or(o.MaxPasses, dataPasses)

	training, heldOut := function.Rows()
	family, size := function.Family(), len(function.Start)
	model := fmt.Sprintf("A %s model of %s, with l1 = %s and", family, count(size, "coefficient"), fourDigits(c.penalty.l1))
	if o.Neural() {
		model = fmt.Sprintf("A network (%s) of %s, with", nameModel(family, o.Hidden, ""), count(size, "weight"))
	}
	r.Description = fmt.Sprintf("%s l2 = %s, on %s; %d held out. The loss is %s.",
		model, fourDigits(function.L2()), count(training, "row"), heldOut, function.Metric().Name())
	r.Scores = []compare.Score{{Name: "training_loss", At: function.TrainingLoss}}
	if heldOut > 0 {
		r.Scores = append(r.Scores, compare.Score{Name: "held_out_loss", At: function.HeldOutLoss})
	}
	return r, nil
}

func (c *compareCommand) onFormula(ctx context.Context, args []string) (*comparison, error) {
	s, start, err := c.readFormula(ctx, c.console, args[0])
	if err != nil {
		return nil, err
	}
	description := fmt.Sprintf("A formula of %s, from %s.",
		count(len(s.Variables), "variable"), brief(s.Variables, start))
	return &comparison{
		Comparison: report.Comparison{Description: description, Formula: new(s.forReport())},
		course:     compare.Course{Problem: s.problem, Start: start, Settings: c.options.Settings(c.options.Seed)},
		method:     func(s linear.Solver) (optimize.Method, error) { return optimize.Named(string(s), c.options.Tuning) },
	}, nil
}

func (r *comparison) describe(p *page) {
	p.line(r.Description)
	p.linef("The objective is %s at the start, and the lowest found is %s.", tenDigits(r.Start), tenDigits(r.Lowest))
	r.describeCosts(p, "Passes to", func(s compare.Step) string { return strconv.FormatFloat(s.Passes, 'f', 1, 64) })
	r.describeCosts(p, "Seconds to", func(s compare.Step) string { return strconv.FormatFloat(s.Seconds, 'g', 3, 64) })

	words := strings.NewReplacer("held_", "held-", "_", " ")
	losses := lists.Map(r.Scores, func(loss compare.Score) string { return words.Replace(loss.Name) })
	p.line()
	p.row("At the end", append([]string{"status", "passes", "objective"}, losses...))
	for i, t := range r.Traces {
		scores := lists.Map(r.finalScores[i], func(score float64) string { return strconv.FormatFloat(score, 'g', 6, 64) })
		p.row("  "+t.Name, append([]string{string(t.Status), fmt.Sprintf("%.1f", t.Passes), tenDigits(t.F)}, scores...))
	}
	for _, t := range r.Traces {
		if t.Status != optimize.Converged && t.Status != optimize.Stopped {
			p.linef("%s: %s.", t.Name, t.Reason)
		}
	}
}

func (r *comparison) describeCosts(p *page, title string, cost func(compare.Step) string) {
	p.line()
	p.row(title, lists.Map(r.targets, func(goal target) string {
		if goal.Accuracy > 0 {
			return strconv.FormatFloat(goal.Accuracy, 'e', -1, 64)
		}
		return tenDigits(goal.Value)
	}))
	for _, t := range r.Traces {
		p.row("  "+t.Name, lists.Map(r.targets, func(goal target) string {
			if step, ok := t.Reach(goal.Value); ok {
				return cost(step)
			}
			return "-"
		}))
	}
}

func (r *comparison) object() any {
	solvers := make([]map[string]any, len(r.Traces))
	for i, t := range r.Traces {
		reached := make([]map[string]float64, len(r.targets))
		for k, target := range r.targets {
			if step, ok := t.Reach(target.Value); ok {
				reached[k] = map[string]float64{"passes": step.Passes, "seconds": step.Seconds}
			}
		}
		solvers[i] = map[string]any{
			"solver": t.Name, "status": t.Status, "reason": t.Reason, "objective": orNull(t.F),
			"iterations": t.Iterations, "passes": t.Passes, "seconds": t.Elapsed.Seconds(), "reached": reached,
		}
		for k, loss := range r.Scores {
			solvers[i][loss.Name] = orNull(r.finalScores[i][k])
		}
	}
	return map[string]any{"start": r.Start, "lowest": r.Lowest, "targets": r.targets, "solvers": solvers}
}
