package main

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/option"
)

type showCommand struct {
	*app
	test    nadir.Wald
	csv     bool
	filters filterFlags
}

func newShow(a *app) *cobra.Command {
	c := &showCommand{app: a}
	command := &cobra.Command{
		Use:   "show MODEL",
		Short: "Print a model's coefficients, their standard errors, and how it was fitted",
		Long: `Print how MODEL was fitted, and all its coefficients in the data's own units.

A model fitted with --penalty none has standard errors, p-values, intervals,
AIC and BIC too, unless its columns are collinear. A network has layers instead.`,
		Example: "  nadir show model.json\n  nadir show model.json --robust --level 0.99\n  nadir show model.json --csv > coefficients.csv",
		Args:    arguments("MODEL"),
		PreRunE: c.resolve,
		RunE:    a.action(c.run),
	}
	flags := command.Flags()
	flags.BoolVar(&c.test.Robust, "robust", false,
		"use sandwich standard errors, which hold even if the model's variance is wrong")
	flags.Float64Var(&c.test.Level, "level", 0.95, "the confidence `LEVEL` of the intervals")
	c.filters.add(flags)
	flags.BoolVar(&a.json, "json", false, "print the model as JSON")
	flags.BoolVar(&c.csv, "csv", false, "print the coefficients as CSV")
	command.MarkFlagsMutuallyExclusive("json", "csv")
	return command
}

func (c *showCommand) resolve(command *cobra.Command, _ []string) error {
	return errors.Join(
		require(c.test.Level > 0 && c.test.Level < 1, "--level must be between 0 and 1, as in 0.95"),
		c.filters.resolve(command.Flags()),
	)
}

func (c *showCommand) run(ctx context.Context, args []string) error {
	if err := c.checkDestinations(args, c.filters.destination); err != nil {
		return err
	}
	model, err := load(ctx, args[0])
	if err == nil {
		err = c.filters.draw(model)
	}
	if err != nil {
		return err
	}
	c.test.Robust = c.test.Robust || model.RobustBecause() != ""
	switch {
	case c.json:
		return c.printJSON(newShown(model, c.test))
	case c.csv:
		c.noteUnfinished(model)
		return writeCoefficients(c.stdout, model, c.test)
	default:
		return c.printText(func(p *page) { describeInFull(p, model, c.test) })
	}
}

func describeInFull(p *page, model *nadir.Model, test nadir.Wald) {
	describeData(p, model)
	describeModel(p, model)
	if network := model.Network(); network != nil {
		describeLayers(p, network)
	} else if terms, withheld := model.Terms(test); withheld == nil {
		describeTerms(p, model, terms, test)
		describeLikelihood(p, model, test)
	} else {
		describeCoefficients(p, model)
		p.linef("No standard errors: %s.", option.TextOf(withheld).WithFlags())
		p.line()
	}
	describeOutcome(p, model)
}

func describeCoefficients(p *page, model *nadir.Model) {
	coef, intercept := model.Coefficients()
	heading := []string{"Coefficients"}
	if len(coef) > 1 {
		for _, class := range model.Classes() {
			heading = append(heading, " "+class)
		}
	}
	p.line(heading...)
	row := func(name string, value func(output int) float64) {
		cells := []string{"  " + name}
		for k := range coef {
			cells = append(cells, signed(value(k)))
		}
		p.line(cells...)
	}
	row("(intercept)", func(k int) float64 { return intercept[k] })
	for j, name := range model.Features() {
		row(name, func(k int) float64 { return coef[k][j] })
	}
	p.line()
}

// shown is a model as show prints it in JSON.
type shown struct {
	summary
	Target    string      `json:"target"`
	Classes   []string    `json:"classes"`
	Features  []string    `json:"features"`
	Coef      [][]float64 `json:"coef"`
	Intercept []float64   `json:"intercept"`

	Withheld string `json:"stderr_withheld,omitempty"`
	*shownInference
}

type shownInference struct {
	// StdErr is shaped like Coef. For softmax it is of each class's contrast with the first, which has none.
	StdErr [][]*float64 `json:"stderr"`
	Robust bool         `json:"robust"`
	Level  float64      `json:"level"`
	Terms  []shownTerm  `json:"terms"`
	AIC    *float64     `json:"aic"`
	BIC    *float64     `json:"bic"`
}

type shownTerm struct {
	Class     string   `json:"class,omitempty"`
	Feature   string   `json:"feature"`
	Coef      *float64 `json:"coef"`
	StdErr    float64  `json:"stderr"`
	Statistic *float64 `json:"statistic"`
	P         *float64 `json:"p"`
	Low       *float64 `json:"low"`
	High      *float64 `json:"high"`
	Ratio     *float64 `json:"ratio,omitempty"` // of odds or rates
}

func newShown(model *nadir.Model, test nadir.Wald) shown {
	s := shown{summary: summarize(model), Target: model.Target(), Classes: model.Classes(), Features: append([]string{}, model.Features()...)}
	s.Coef, s.Intercept = model.Coefficients()
	terms, withheld := model.Terms(test)
	if withheld != nil {
		s.Withheld = option.TextOf(withheld).WithFlags()
		return s
	}
	aic, bic := s.Inference.Criteria()
	s.shownInference = &shownInference{Robust: test.Robust, Level: test.Level, AIC: orNull(aic), BIC: orNull(bic)}
	s.StdErr = slices.Repeat([][]*float64{{}}, len(s.Coef))
	if len(s.Coef) > 1 {
		s.StdErr[0] = make([]*float64, len(s.Features))
	}
	for _, t := range terms {
		term := shownTerm{
			t.Class, termName(t), orNull(t.Coef), t.StdErr, orNull(t.Statistic), orNull(t.P), orNull(t.Low), orNull(t.High), nil,
		}
		if family.Of(model.Family()).Likelihood.Ratio != "" {
			term.Ratio = orNull(math.Exp(t.Coef))
		}
		s.Terms = append(s.Terms, term)
		if t.Feature != "" {
			output := max(slices.Index(s.Classes, t.Class), 0)
			s.StdErr[output] = append(s.StdErr[output], &t.StdErr)
		}
	}
	return s
}
