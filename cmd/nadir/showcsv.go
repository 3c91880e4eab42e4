package main

import (
	"encoding/csv"
	"errors"
	"io"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/internal/family"
)

// writeCoefficients writes CSV with a line for each coefficient, and its test if it has one.
func writeCoefficients(w io.Writer, m *nadir.Model, test nadir.Wald) error {
	if m.Network() != nil {
		return errors.New("a network has no coefficients to list; its weights are in the model file")
	}
	out := csv.NewWriter(w)
	write := func(class string, cells ...string) {
		if family.Of(m.Family()).Link == family.Multinomial {
			cells = append([]string{asText(class)}, cells...)
		}
		_ = out.Write(cells) // Error reports it below
	}
	if terms, withheld := m.Terms(test); withheld == nil {
		write("class", "feature", "coef", "stderr", "statistic", "p", "low", "high")
		for _, t := range terms {
			write(t.Class, asText(termName(t)), exact(t.Coef), exact(t.StdErr), exact(t.Statistic), exact(t.P), exact(t.Low), exact(t.High))
		}
	} else {
		write("class", "feature", "coef")
		coef, intercept := m.Coefficients()
		features, classes := m.Features(), append(m.Classes(), "")
		for k := range coef {
			write(classes[k], "(intercept)", exact(intercept[k]))
			for j, name := range features {
				write(classes[k], asText(name), exact(coef[k][j]))
			}
		}
	}
	out.Flush()
	return out.Error()
}
