package main

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/effect"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/option"
)

type showCommand struct {
	*app
	test    nadir.Wald
	csv     bool
	filters filterFlags
}

func (c *showCommand) define(command *cobra.Command) {
	command.Use = "show MODEL"
	command.Short = "Print a model's effects or coefficients, and how it was fitted"
	command.Long = `Print how MODEL was fitted, and what it learned. A model with curves, pairs or
words has a list of their effects, and --csv gives its coefficients. Any other has
all its coefficients, in the data's own units.

A model fitted with --penalty none has standard errors, p-values, intervals,
AIC and BIC too. A network has layers instead.`
	command.Example = "  nadir show model.json\n  nadir show model.json --robust --level 0.99\n  nadir show model.json --csv > coefficients.csv"

	flags := command.Flags()
	flags.BoolVar(&c.test.Robust, "robust", false,
		"use sandwich standard errors, which hold even if the model's variance is wrong")
	flags.Float64Var(&c.test.Level, "level", 0.95, "the confidence `LEVEL` of the intervals")
	c.filters.add(flags)
	flags.BoolVar(&c.json, "json", false, "print the model as JSON")
	flags.BoolVar(&c.csv, "csv", false, "print the coefficients as CSV")
	command.MarkFlagsMutuallyExclusive("json", "csv")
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
	const mostCoefficients = 200
	effects := searchedEffects(model)
	describeData(p, model)
	describeModel(p, model, effects)
	if network := model.Network(); network != nil {
		describeLayers(p, network)
	} else if beyondLines(effects) || effects != nil && model.Encoding().Len() > mostCoefficients {
		describeEffects(p, model, effects, inFull)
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
	var classes []string
	if len(coef) > 1 {
		classes = lists.Map(model.Classes(), func(class string) string { return " " + class })
	}
	p.row("Coefficients", classes)
	p.row("  (intercept)", lists.Map(intercept, signed))
	for j, name := range model.Features() {
		p.row("  "+name, lists.Map(coef, func(output []float64) string { return signed(output[j]) }))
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

	Effects []effect.Effect `json:"effects,omitempty"`

	Withheld string `json:"stderr_withheld,omitempty"`
	*shownInference
}

type shownInference struct {
	// StdErr is shaped like Coef. For softmax it is of each class's contrast with the first, which has none.
	StdErr [][]*float64 `json:"stderr"`
	Robust bool         `json:"robust"`
	Level  float64      `json:"level"`
	Terms  []object     `json:"terms"`
	AIC    *float64     `json:"aic"`
	BIC    *float64     `json:"bic"`
}

func newShown(model *nadir.Model, test nadir.Wald) shown {
	s := shown{summary: summarize(model), Target: model.Target(), Classes: model.Classes(), Features: append([]string{}, model.Features()...)}
	s.Coef, s.Intercept = model.Coefficients()
	s.Effects = searchedEffects(model)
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
		term := object{
			unlessZero("class", t.Class), {"feature", termName(t)}, {"coef", orNull(t.Coef)}, {"stderr", orNull(t.StdErr)},
			{"statistic", orNull(t.Statistic)}, {"p", orNull(t.P)}, {"low", orNull(t.Low)}, {"high", orNull(t.High)},
			unlessZero("aliased", t.Aliased),
		}
		if family.Of(model.Family()).Likelihood.Ratio != "" && !t.Aliased { // of odds or rates
			term = append(term, unlessZero("ratio", orNull(math.Exp(t.Coef))))
		}
		s.Terms = append(s.Terms, term)
		if t.Feature != "" {
			output := max(slices.Index(s.Classes, t.Class), 0)
			s.StdErr[output] = append(s.StdErr[output], orNull(t.StdErr))
		}
	}
	return s
}
