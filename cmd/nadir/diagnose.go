package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/diagnose"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table"
)

type diagnoseCommand struct {
	*app
	subjectFlags
}

func (c *diagnoseCommand) define(command *cobra.Command) {
	command.Use = "diagnose FORMULA|DATA..."
	command.Short = "Check derivatives, convexity and conditioning"
	command.Long = `Explain what makes a formula, or a model on DATA, easy or hard to minimise.

It checks the derivatives against central differences, proves or refutes
convexity, and finds the Hessian's extreme eigenvalues, with the best step and
momentum that follow from them, at the start and at the minimum reached from it.

` + formulaHelp
	command.Example = `  nadir diagnose '(1-x)^2 + 100*(y-x^2)^2' --start x=-1.2,y=1
  nadir diagnose penguins.csv --target species --l2 0.01`

	flags := command.Flags()
	flags.SortFlags = false
	c.add(command, "where to look at a formula: `NAME=VALUE,...` (default: at random)")
	flags.Lookup("l2").Usage = "the model's `PENALTY`"
	flags.Uint64Var(&c.options.Seed, "seed", 0, "the seed `N` for random points")
	flags.BoolVar(&c.json, "json", false, "print the diagnosis as JSON")
}

func (c *diagnoseCommand) resolve(command *cobra.Command, args []string) error {
	return cmp.Or(c.subjectFlags.resolve(command.Flags(), args), c.checkArguments(args))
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

func (d *diagnosis) brief(x []float64) string { return brief(d.names, x) }

// figures are the rows of the table of conditioning, and its keys in JSON.
var figures = []struct {
	key, words string
	of         func(*diagnose.Conditioning) float64
}{
	{"least", "least eigenvalue", func(c *diagnose.Conditioning) float64 { return c.Least.Value }},
	{"greatest", "greatest eigenvalue", func(c *diagnose.Conditioning) float64 { return c.Greatest.Value }},
	{"kappa", "condition number κ", func(c *diagnose.Conditioning) float64 { return c.Kappa }},
	{"max_step", "gradient descent: largest stable step", func(c *diagnose.Conditioning) float64 { return c.MaxStep }},
	{"step", "  best step", func(c *diagnose.Conditioning) float64 { return c.Step }},
	{"rate", "  rate (κ−1)/(κ+1)", func(c *diagnose.Conditioning) float64 { return c.Rate }},
	{"momentum_step", "with momentum: best step", func(c *diagnose.Conditioning) float64 { return c.MomentumStep }},
	{"momentum", "  best momentum", func(c *diagnose.Conditioning) float64 { return c.Momentum }},
	{"momentum_rate", "  rate (√κ−1)/(√κ+1)", func(c *diagnose.Conditioning) float64 { return c.MomentumRate }},
}

func (d *diagnosis) describe(p *page) {
	for line := range strings.SplitSeq(d.subject, "\n") {
		p.line(line)
	}
	p.line()
	p.line("Derivatives, against central differences at the start")
	p.line("  gradient", d.describeCheck(d.Gradient))
	p.line("  Hessian product", d.describeCheck(d.Hessian))
	p.line()
	p.linef("Convexity is %s: %s.", d.Convexity.Verdict, d.Convexity.Reason)
	if w := d.Convexity.Witness; w != nil {
		if d.onData {
			p.line("  Its ends, a and b, are two sets of weights, which --json gives.")
		} else {
			p.line("  a", d.brief(w.A))
			p.line("  b", d.brief(w.B))
		}
		p.linef("  With t = %g, f(t·a + (1−t)·b) is %s and t·f(a) + (1−t)·f(b) is only %s.",
			w.T, tenDigits(w.Value), tenDigits(w.Chord))
		if d.curvesDown() && !d.onData {
			p.linef("  At the start it curves downward along %s.", d.brief(d.Conditioning.Least.Vector))
		}
	}
	p.line()
	d.describeConditioning(p)
}

func (d *diagnosis) curvesDown() bool {
	return d.Convexity.Verdict == diagnose.Refuted && math.IsNaN(d.Conditioning.Kappa)
}

func (d *diagnosis) describeCheck(c optimize.Check) string {
	switch {
	case c.Checked == 0:
		return "not checked, since the start is at the edge of the domain"
	case c.OK():
		return fmt.Sprintf("agrees in %s; the worst is %s, by %.0e", count(c.Checked, "coordinate"), d.names[c.Coordinate], c.Error)
	default:
		return fmt.Sprintf("DISAGREES in %s: it is %.6g and differences give %.6g", d.names[c.Coordinate], c.Claimed, c.Measured)
	}
}

func (d *diagnosis) describeConditioning(p *page) {
	heading, places := []string{"Conditioning", "at the start"}, []*diagnose.Conditioning{&d.Conditioning}
	if d.atMinimum != nil {
		heading, places = append(heading, "at the minimum"), append(places, d.atMinimum)
	}
	p.line(heading...)
	for _, figure := range figures {
		p.row("  "+figure.words, lists.Map(lists.Map(places, figure.of), describeFigure))
	}
	p.line()
	for i, c := range places {
		switch {
		case math.IsNaN(c.Kappa):
			p.linef("The Hessian has negative curvature %s, so no step is best there.", heading[i+1])
		case math.IsInf(c.Kappa, 1):
			p.linef("The Hessian is singular %s, as far as float64 can tell.", heading[i+1])
		case !c.Converged:
			p.linef("The eigenvalues %s had not settled after %d products, so κ may be larger.", heading[i+1], c.Iterations)
		case c.Rate > 0.5:
			p.linef("A tenfold gain %s takes %.0f steps of gradient descent, or %.0f with momentum.",
				heading[i+1], stepsToTenfold(c.Kappa), stepsToTenfold(math.Sqrt(c.Kappa)))
		}
	}
	switch {
	case d.atMinimum == nil:
		p.linef("No minimum was examined (%s): %s.", d.end.Status, d.end.Reason)
	case !d.onData:
		p.linef("The minimum reached is %s, at %s.", tenDigits(d.end.F), d.brief(d.end.X))
	}
}

// stepsToTenfold is the number of steps that divide the error by ten, at the rate (k−1)/(k+1).
func stepsToTenfold(k float64) float64 { return math.Ceil(-math.Ln10 / math.Log1p(-2/(k+1))) }

// describeFigure gives a rate that is close to 1 enough digits to tell it from 1.
func describeFigure(v float64) string {
	switch {
	case math.IsNaN(v):
		return "none"
	case math.IsInf(v, 0):
		return "infinite"
	case v > 0.99 && v < 1-1e-15:
		return fmt.Sprintf("%.*f", min(16, 2-int(math.Log10(1-v))), v)
	default:
		return fourDigits(v)
	}
}

func (d *diagnosis) object() map[string]any {
	convexity := map[string]any{"verdict": d.Convexity.Verdict, "reason": d.Convexity.Reason, "witness": nil, "direction": nil}
	if w := d.Convexity.Witness; w != nil {
		convexity["witness"] = map[string]any{
			"a": assignment(d.names, w.A), "b": assignment(d.names, w.B), "t": w.T, "value": w.Value, "chord": w.Chord,
		}
	}
	if d.curvesDown() {
		convexity["direction"] = assignment(d.names, d.Conditioning.Least.Vector)
	}
	return map[string]any{
		"gradient": d.checkObject(d.Gradient), "hessian": d.checkObject(d.Hessian), "convexity": convexity,
		"start": d.placeObject(d.start, &d.Conditioning), "minimum": d.placeObject(d.end.X, d.atMinimum),
	}
}

func (d *diagnosis) checkObject(c optimize.Check) map[string]any {
	if c.Checked == 0 {
		return nil
	}
	return map[string]any{
		"ok": c.OK(), "checked": c.Checked, "worst": d.names[c.Coordinate],
		"error": orNull(c.Error), "claimed": orNull(c.Claimed), "measured": orNull(c.Measured),
	}
}

func (d *diagnosis) placeObject(x []float64, c *diagnose.Conditioning) map[string]any {
	if c == nil {
		return nil
	}
	place := map[string]any{"settled": c.Converged}
	if !d.onData {
		place["point"] = assignment(d.names, x)
	}
	for _, figure := range figures {
		place[figure.key] = orNull(figure.of(c))
	}
	return place
}
