package main

import (
	"context"
	"errors"
	"math"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/option"
)

func (a *app) showCommand() *cobra.Command {
	var test nadir.Wald
	var asCSV bool
	var filters filterFlags
	command := &cobra.Command{
		Use:   "show MODEL",
		Short: "Print a model's coefficients, their standard errors, and how it was fitted",
		Long: `Print how MODEL was fitted, and all its coefficients in the data's own units.

A model fitted with --penalty none has standard errors, p-values, intervals,
AIC and BIC too, unless its columns are collinear. A network has layers instead.`,
		Example: "  nadir show model.json\n  nadir show model.json --robust --level 0.99\n  nadir show model.json --csv > coefficients.csv",
		Args:    arguments("MODEL"),
		PreRunE: func(command *cobra.Command, _ []string) error {
			return errors.Join(require(test.Level > 0 && test.Level < 1, "--level must be between 0 and 1, as in 0.95"), filters.resolve(command.Flags()))
		},
		RunE: a.action(func(ctx context.Context, args []string) error {
			if err := a.checkDestinations(args, filters.destination()); err != nil {
				return err
			}
			model, err := load(ctx, args[0])
			if err == nil {
				err = filters.draw(model)
			}
			if err != nil {
				return err
			}
			test.Robust = test.Robust || model.RobustBecause() != ""
			if a.json {
				return a.printJSON(newShown(model, test))
			}
			if asCSV {
				a.noteUnfinished(model)
				return writeCoefficients(a.stdout, model, test)
			}
			return a.show(model, test)
		}),
	}
	command.Flags().BoolVar(&test.Robust, "robust", false, "use sandwich standard errors, which hold even if the model's variance is wrong")
	command.Flags().Float64Var(&test.Level, "level", 0.95, "the confidence `LEVEL` of the intervals")
	filters.add(command.Flags())
	command.Flags().BoolVar(&a.json, "json", false, "print the model as JSON")
	command.Flags().BoolVar(&asCSV, "csv", false, "print the coefficients as CSV")
	command.MarkFlagsMutuallyExclusive("json", "csv")
	return command
}

func (a *app) show(model *nadir.Model, test nadir.Wald) error {
	var p page
	p.describeData(model)
	p.describeModel(model)
	if network := model.Network(); network != nil {
		p.describeLayers(network)
	} else if terms, withheld := model.Terms(test); withheld == nil {
		p.describeTerms(model, terms, test)
		p.describeLikelihood(model, test)
	} else {
		p.describeCoefficients(model)
		p.linef("No standard errors: %s.", option.TextOf(withheld).WithFlags())
		p.line()
	}
	p.describeOutcome(model)
	return a.print(&p)
}

func (p *page) describeCoefficients(model *nadir.Model) {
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
	for range s.Coef {
		s.StdErr = append(s.StdErr, []*float64{})
	}
	output := 0
	if family.Of(model.Family()).Link == family.Multinomial {
		s.StdErr[0] = make([]*float64, len(s.Features))
	}
	for _, t := range terms {
		term := shownTerm{t.Class, termName(t), orNull(t.Coef), t.StdErr, orNull(t.Statistic), orNull(t.P), orNull(t.Low), orNull(t.High), nil}
		if family.Of(model.Family()).Likelihood.Ratio != "" {
			term.Ratio = orNull(math.Exp(t.Coef))
		}
		if s.Terms = append(s.Terms, term); t.Feature == "" {
			continue
		}
		if len(s.StdErr[output]) == len(s.Features) {
			output++
		}
		s.StdErr[output] = append(s.StdErr[output], &t.StdErr)
	}
	return s
}
