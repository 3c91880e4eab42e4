package main

import (
	"cmp"
	"fmt"
	"math"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/internal/family"
)

// describeTerms prints the table of coefficients.
func describeTerms(p *page, m *nadir.Model, terms []nadir.Term, t nadir.Wald) {
	percent := func(share float64) string { return fmt.Sprintf(" %.6g%%", 100*share) }
	heading := []string{"Coefficients", " estimate", "std. error", " z", "p", percent((1 - t.Level) / 2), percent((1 + t.Level) / 2)}
	likelihood := family.Of(m.Family()).Likelihood
	if likelihood.Dispersed {
		heading[3] = " t"
	}
	if likelihood.Ratio != "" {
		heading = append(heading, likelihood.Ratio+" (interval)")
	}
	if t.Robust {
		heading[2] = "robust s.e."
	}
	for i, term := range terms {
		if i == 0 || term.Class != terms[i-1].Class {
			if i > 0 {
				p.line()
			}
			if term.Class != "" {
				heading[0] = term.Class + " against " + m.Classes()[0]
			}
			p.line(heading...)
		}
		p.line(termCells(term)[:len(heading)]...)
	}
	p.line()
}

// termCells ends with the ratio of odds or rates, which not every model has.
func termCells(t nadir.Term) []string {
	if t.Aliased {
		return []string{"  " + termName(t), " aliased", "-", " -", "-", " -", " -", "-"}
	}
	statistic, p := " -", "-"
	if !math.IsNaN(t.P) {
		statistic, p = fmt.Sprintf("% .2f", t.Statistic), pValue(t.P)
	}
	ratio := fmt.Sprintf("%s (%s to %s)", fourDigits(math.Exp(t.Coef)), fourDigits(math.Exp(t.Low)), fourDigits(math.Exp(t.High)))
	return []string{"  " + termName(t), signed(t.Coef), fourDigits(t.StdErr), statistic, p, signed(t.Low), signed(t.High), ratio}
}

func termName(t nadir.Term) string { return cmp.Or(t.Feature, "(intercept)") }

func pValue(p float64) string {
	if p < 1e-16 {
		return "<1e-16"
	}
	return fmt.Sprintf("%.3g", p)
}

// describeLikelihood prints the measures of the fit as a whole.
func describeLikelihood(p *page, m *nadir.Model, t nadir.Wald) {
	i := m.Training().Inference
	overall, tested := m.TestOverall()
	against := fmt.Sprintf("χ² %.2f on %d", overall.Statistic, overall.Freedom)
	kind := family.Of(m.Family())
	if kind.Likelihood.Dispersed {
		against = fmt.Sprintf("F %s on %d and %.10g", fourDigits(overall.Statistic), overall.Freedom, i.Freedom())
	}
	if kind.Gaussian {
		p.linef("Residual standard error %s on %.10g degrees of freedom", fourDigits(math.Sqrt(i.Dispersion)), i.Freedom())
		if i.NullDeviance > 0 {
			p.linef("R² %s, adjusted %s",
				fourDigits(1-i.Deviance/i.NullDeviance), fourDigits(1-i.Dispersion/i.NullDeviance*(i.Observations-1)))
		}
	} else {
		p.linef("Deviance %.2f on %.10g degrees of freedom", i.Deviance, i.Freedom())
	}
	if kind.Likelihood.Dispersed && !kind.Gaussian {
		p.linef("Dispersion %s, from Pearson's residuals", fourDigits(i.Dispersion))
	}
	if i.LogLikelihood == nil && i.Deviance == 0 {
		p.line("The fit is exact but for rounding, so there is no noise to test against.")
	}
	if tested && !t.Robust { // the test assumes that the model's variance is right
		p.linef("Against the intercept alone: %s degrees of freedom, p %s", against, pValue(overall.P))
	}
	if aic, bic := i.Criteria(); i.LogLikelihood != nil {
		p.linef("Log-likelihood %.2f, AIC %.2f, BIC %.2f", *i.LogLikelihood, aic, bic)
	}
	if len(i.Aliased) > 0 {
		p.line("An aliased feature is constant, or follows from those above it. It was left at 0, and they carry its effect.")
	}
	if i.Observations != float64(m.Training().Rows) {
		p.linef("The rows stand for %.10g cases.", i.Observations)
	}
	if reason := m.RobustBecause(); reason != "" {
		p.linef("The standard errors are robust, because %s.", reason)
	}
	p.line()
}
