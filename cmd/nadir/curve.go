package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir/curve"
	"github.com/nadir/nadir/formula"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/leastsq"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/report"
	"github.com/nadir/nadir/table"
)

type curveCommand struct {
	*app
	descentFlags
	input          input
	weights, sigma string
	bounds, fix    string
	loss           string
	delta          float64
}

func (c *curveCommand) define(command *cobra.Command) {
	command.Use = "curve DATA... FORMULA"
	command.Short = "Fit a curve by nonlinear least squares"
	command.Long = `Fit an equation such as 'y = a*exp(-b*x)' to DATA, and give standard errors.

A name in FORMULA is a column if DATA has one so named, and otherwise a parameter.
Parameters that --start leaves out are searched for from seeded random starts.

` + formulaHelp
	command.Example = `  nadir curve decay.csv 'y = a*exp(-k*t) + c'
  nadir curve enzyme.csv 'rate = top*s/(half + s)' --start top=200,half=0.1
  nadir curve decay.csv 'y = a*exp(-k*t) + c' --sigma sd --bounds k=0: --fix c=0.5`

	flags := command.Flags()
	c.add(command, "gauss-newton", "try `N` random starts for what --start leaves out (default 40)")
	flags.StringVar(&c.weights, "weights", "", "a column `COL` that multiplies each squared residual, such as 1/variance")
	flags.StringVar(&c.sigma, "sigma", "", "a column `COL` with each row's known standard deviation")
	flags.StringVar(&c.bounds, "bounds", "", "where the parameters may lie: `NAME=LOW:HIGH,...`; an end may be left out")
	flags.StringVar(&c.fix, "fix", "", "parameters whose values are known: `NAME=VALUE,...`")
	flags.StringVar(&c.loss, "loss", plainLoss, "`NAME`: squares, or huber or cauchy to resist outliers")
	flags.Float64Var(&c.delta, "delta", 0, "the residual `SIZE` beyond which a robust loss gives way (default: from the residuals)")
	c.input.addFlags(command, false)
	flags.BoolVar(&c.json, "json", false, "print the outcome as JSON")
}

const plainLoss = "squares"

func (c *curveCommand) resolve(command *cobra.Command, args []string) error {
	hasDelta := command.Flags().Changed("delta")
	return errors.Join(
		c.descentFlags.resolve(command, args),
		oneOf("loss", c.loss, plainLoss, string(leastsq.Huber), string(leastsq.Cauchy)),
		require(!hasDelta || c.loss != plainLoss, "--delta needs --loss huber or --loss cauchy"),
		require(!hasDelta || c.delta > 0 && !math.IsInf(c.delta, 1), "--delta must be a positive number"),
		require(c.sigma == "" || c.weights == "", "give --sigma for known errors or --weights for relative ones, not both"),
	)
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
	model, err := guarded(data, func() (*curve.Model, error) { return c.model(equation, data) })
	if err != nil {
		return err
	}
	start, err := c.readStart(model)
	if err != nil {
		return err
	}
	if c.starts > 1 && !slices.ContainsFunc(start, math.IsNaN) {
		return errors.New("--starts has nothing to search for, since every parameter has a value")
	}
	if skipped := data.Rows() - model.Rows(); skipped > 0 {
		c.note("left out %s with a missing value or no weight", count(skipped, "row"))
	}
	c.progress.say("fitting")
	result, outcome := curve.Fit(ctx, model, start, curve.Options{Settings: c.settings(), Method: c.method, Starts: c.starts})
	if result.X == nil || result.Status == optimize.Failed {
		return outcome
	}
	for _, name := range result.Aliased {
		if !math.IsNaN(start[slices.Index(model.Parameters, name)]) {
			c.note("%s was moved to a lower frequency that fits as well; use --bounds to keep the higher", name)
		}
	}
	printed := c.print(curveObject(model, result), func(p *page) { describeCurve(p, model, result) })
	return errors.Join(printed, c.report.write(ctx, c.console, func(ctx context.Context) (*report.Page, error) {
		return report.Curve{Model: model, Result: result, Steps: c.report.runs.Through(result.F), Seed: c.seed}.Page(ctx)
	}), outcome)
}

// model applies the options that are part of the problem.
func (c *curveCommand) model(equation string, data *table.Table) (model *curve.Model, err error) {
	if c.sigma != "" {
		model, err = curve.FromFormulaAndSigma(equation, data, c.sigma)
	} else {
		model, err = curve.FromFormula(equation, data, c.weights)
	}
	if err != nil {
		return nil, err
	}
	if left, _, _ := formula.ParseEquation(equation); c.sigma != "" && left.Root.Op != formula.Variable {
		c.note("--sigma is taken for the standard deviation of %s, the whole left side", left.Root.Text)
	}
	if c.loss != plainLoss {
		model.Loss = leastsq.Loss{Kind: leastsq.LossKind(c.loss), Delta: c.delta}
	}
	if model.Lower, model.Upper, err = formula.Bounds(c.bounds, model.Parameters); err != nil {
		return nil, fmt.Errorf("--bounds: %w", err)
	}
	fixed, err := formula.Values(c.fix, model.Parameters)
	if err != nil {
		return nil, fmt.Errorf("--fix: %w", err)
	}
	for j, value := range fixed {
		if value < model.Lower[j] || value > model.Upper[j] {
			return nil, fmt.Errorf("--fix puts %s outside its --bounds", model.Parameters[j])
		}
		if !math.IsNaN(value) {
			model.Lower[j], model.Upper[j] = value, value
		}
	}
	return model, nil
}

// readStart returns NaN for each parameter that is to be searched for.
func (c *curveCommand) readStart(model *curve.Model) ([]float64, error) {
	start, err := formula.Values(c.start, model.Parameters)
	if err != nil {
		return nil, fmt.Errorf("--start: %w", err)
	}
	var missing []string
	for j, name := range model.Parameters {
		switch {
		case model.Fixed(j):
			start[j] = model.Lower[j]
		case math.IsNaN(start[j]):
			missing = append(missing, name)
		case start[j] < model.Lower[j] || start[j] > model.Upper[j]:
			c.note("--start puts %s outside its bounds, so it begins on the nearer one", name)
		}
	}
	if missing != nil && c.start != "" { // it may be an oversight
		c.note("--start has no value for %s, so one is chosen at random", lists.Join(missing))
	}
	return start, nil
}
