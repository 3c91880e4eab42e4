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

const marquardt = "gauss-newton"

type curveFlags struct {
	descentFlags
	input   input
	weights string
}

func (a *app) curveCommand() *cobra.Command {
	var f curveFlags
	command := &cobra.Command{
		Use:   "curve DATA... FORMULA",
		Short: "Fit a curve by nonlinear least squares",
		Long: `Fit an equation such as 'y = a*exp(-b*x)' to DATA, and give standard errors.

A name in FORMULA is a column if DATA has one so named, and otherwise a parameter.
Parameters that --start leaves out are searched for from seeded random starts.

` + formulaHelp,
		Example: `  nadir curve decay.csv 'y = a*exp(-k*t) + c'
  nadir curve enzyme.csv 'rate = top*s/(half + s)' --start top=200,half=0.1`,
		Args: arguments("DATA...", "FORMULA"),
		PreRunE: func(command *cobra.Command, _ []string) error {
			return f.resolve(command.Flags(), marquardt)
		},
		RunE: a.action(func(ctx context.Context, args []string) error {
			return a.curve(ctx, args[:len(args)-1], args[len(args)-1], f)
		}),
	}
	f.add(command, marquardt, "try `N` random starts for what --start leaves out (default 40)")
	command.Flags().StringVar(&f.weights, "weights", "", "a column `COL` that multiplies each squared residual, such as 1/variance")
	f.input.addFlags(command, false)
	command.Flags().BoolVar(&a.json, "json", false, "print the outcome as JSON")
	return command
}

func (a *app) curve(ctx context.Context, names []string, equation string, f curveFlags) error {
	if _, _, err := formula.ParseEquation(equation); err != nil { // before a long read
		return err
	}
	if err := a.checkDestinations(names, f.report.destination()); err != nil {
		return err
	}
	data, err := a.read(ctx, names, f.input)
	if err != nil {
		return err
	}
	model, err := guarded(data, func() (*curve.Model, error) { return curve.FromFormula(equation, data, f.weights) })
	if err != nil {
		return err
	}
	start, err := a.readStart(f.start, model.Parameters)
	if err != nil {
		return err
	}
	if f.starts > 1 && !slices.ContainsFunc(start, math.IsNaN) {
		return errors.New("--starts has nothing to search for, since --start gives every parameter")
	}
	if skipped := data.Rows() - model.Rows(); skipped > 0 {
		a.note("left out %s with a missing value or no weight", count(skipped, "row"))
	}
	a.progress.say("fitting")
	result, outcome := curve.Fit(ctx, model, start, curve.Options{Settings: f.settings(), Method: f.method, Starts: f.starts})
	if result.X == nil || result.Status == optimize.Failed {
		return outcome
	}
	return errors.Join(a.reportCurve(model, result), a.writeReport(ctx, f.report, func(ctx context.Context) (*report.Page, error) {
		return report.Curve{Model: model, Result: result, Steps: f.report.runs.Through(result.F), Seed: f.seed}.Page(ctx)
	}), outcome)
}

func (a *app) reportCurve(model *curve.Model, result curve.Result) error {
	if a.json {
		return a.printJSON(struct {
			descent
			RSS          *float64   `json:"rss"`
			Parameters   assignment `json:"parameters"`
			StdErr       assignment `json:"stderr"`
			Undetermined []string   `json:"undetermined"`
			Rows         int        `json:"rows"`
			Freedom      int        `json:"degrees_of_freedom"`
		}{
			descentOf(result.Result), orNull(result.RSS), assignment{model.Parameters, result.X}, assignment{model.Parameters, result.StdErr},
			append([]string{}, result.Undetermined...), model.Rows(), result.Freedom,
		})
	}
	var p page
	p.line("Parameter", "Estimate", "Standard error")
	for j, name := range model.Parameters {
		spread := "none"
		if !math.IsNaN(result.StdErr[j]) {
			spread = digits(result.StdErr[j])
		}
		p.line("  "+name, precisely(result.X[j]), spread)
	}
	p.line()
	fit := fmt.Sprintf("The residual sum of squares is %s on %s", precisely(result.RSS), count(model.Rows(), "row"))
	if result.Freedom > 0 {
		p.linef("%s; the residual standard deviation is %s.", fit, digits(math.Sqrt(result.RSS/float64(result.Freedom))))
	} else {
		p.linef("%s, which leave none to estimate the errors from.", fit)
	}
	if result.Status == optimize.Converged && result.Undetermined != nil {
		p.linef("The data do not determine %s: other values fit as well.", strings.Join(result.Undetermined, ", "))
	}
	p.describeDescent(result.Result, result.Runs)
	return a.print(&p)
}
