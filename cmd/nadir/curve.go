package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir/curve"
	"github.com/nadir/nadir/formula"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/report"
)

type curveCommand struct {
	*app
	descentFlags
	input   input
	weights string
}

func (c *curveCommand) define(command *cobra.Command) {
	command.Use = "curve DATA... FORMULA"
	command.Short = "Fit a curve by nonlinear least squares"
	command.Long = `Fit an equation such as 'y = a*exp(-b*x)' to DATA, and give standard errors.

A name in FORMULA is a column if DATA has one so named, and otherwise a parameter.
Parameters that --start leaves out are searched for from seeded random starts.

` + formulaHelp
	command.Example = `  nadir curve decay.csv 'y = a*exp(-k*t) + c'
  nadir curve enzyme.csv 'rate = top*s/(half + s)' --start top=200,half=0.1`

	flags := command.Flags()
	c.add(command, "gauss-newton", "try `N` random starts for what --start leaves out (default 40)")
	flags.StringVar(&c.weights, "weights", "", "a column `COL` that multiplies each squared residual, such as 1/variance")
	c.input.addFlags(command, false)
	flags.BoolVar(&c.json, "json", false, "print the outcome as JSON")
}

func (c *curveCommand) run(ctx context.Context, args []string) error {
	names, equation := args[:len(args)-1], args[len(args)-1]
	if _, _, err := formula.ParseEquation(equation); err != nil { // before a long read
		return err
	}
	if err := c.checkDestinations(names, c.report.destination); err != nil {
		return err
	}
	data, err := c.read(ctx, names, c.input)
	if err != nil {
		return err
	}
	model, err := guarded(data, func() (*curve.Model, error) { return curve.FromFormula(equation, data, c.weights) })
	if err != nil {
		return err
	}
	start, err := readStart(c.console, c.start, model.Parameters)
	if err != nil {
		return err
	}
	if c.starts > 1 && !slices.ContainsFunc(start, math.IsNaN) {
		return errors.New("--starts has nothing to search for, since --start gives every parameter")
	}
	if skipped := data.Rows() - model.Rows(); skipped > 0 {
		c.note("left out %s with a missing value or no weight", count(skipped, "row"))
	}
	c.progress.say("fitting")
	result, outcome := curve.Fit(ctx, model, start, curve.Options{Settings: c.settings(), Method: c.method, Starts: c.starts})
	if result.X == nil || result.Status == optimize.Failed {
		return outcome
	}
	printed := c.print(curveObject(model, result), func(p *page) { describeCurve(p, model, result) })
	return errors.Join(printed, c.report.write(ctx, c.console, func(ctx context.Context) (*report.Page, error) {
		return report.Curve{Model: model, Result: result, Steps: c.report.runs.Through(result.F), Seed: c.seed}.Page(ctx)
	}), outcome)
}

func curveObject(model *curve.Model, result curve.Result) object {
	return descentObject(result.Result, object{
		{"rss", orNull(result.RSS)}, {"parameters", assignment(model.Parameters, result.X)},
		{"stderr", assignment(model.Parameters, result.StdErr)}, {"undetermined", append([]string{}, result.Undetermined...)},
		{"rows", model.Rows()}, {"degrees_of_freedom", result.DegreesOfFreedom},
	})
}

func describeCurve(p *page, model *curve.Model, result curve.Result) {
	p.line("Parameter", "Estimate", "Standard error")
	for j, name := range model.Parameters {
		stderr := "none"
		if !math.IsNaN(result.StdErr[j]) {
			stderr = fourDigits(result.StdErr[j])
		}
		p.line("  "+name, tenDigits(result.X[j]), stderr)
	}
	p.line()
	fit := fmt.Sprintf("The residual sum of squares is %s on %s", tenDigits(result.RSS), count(model.Rows(), "row"))
	if result.DegreesOfFreedom > 0 {
		p.linef("%s; the residual standard deviation is %s.", fit, fourDigits(math.Sqrt(result.RSS/float64(result.DegreesOfFreedom))))
	} else {
		p.linef("%s, which leave none to estimate the errors from.", fit)
	}
	if result.Status == optimize.Converged && result.Undetermined != nil {
		p.linef("The data do not determine %s: other values fit as well.", strings.Join(result.Undetermined, ", "))
	}
	describeDescent(p, result.Result, result.Runs)
}
