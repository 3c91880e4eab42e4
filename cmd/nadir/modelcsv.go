package main

import (
	"encoding/csv"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/internal/lists"
)

// writeCoefficients writes CSV with a line for each coefficient, and its test if it has one.
func writeCoefficients(w io.Writer, m *nadir.Model, test nadir.Wald) error {
	if m.Network() != nil {
		return errors.New("a network has no coefficients to list; its weights are in the model file")
	}
	coef, intercept := m.Coefficients()
	out := csv.NewWriter(w)
	write := func(class string, cells ...string) {
		if len(coef) > 1 {
			cells = append([]string{asText(class)}, cells...)
		}
		_ = out.Write(cells) // Error reports it below
	}
	if terms, withheld := m.Terms(test); withheld == nil {
		write("class", "feature", "coef", "stderr", "statistic", "p", "low", "high")
		for _, t := range terms {
			numbers := lists.Map([]float64{t.Coef, t.StdErr, t.Statistic, t.P, t.Low, t.High}, allDigits)
			write(t.Class, append([]string{asText(termName(t))}, numbers...)...)
		}
	} else {
		write("class", "feature", "coef")
		features, classes := m.Features(), append(m.Classes(), "")
		for k := range coef {
			write(classes[k], "(intercept)", allDigits(intercept[k]))
			for j, name := range features {
				write(classes[k], asText(name), allDigits(coef[k][j]))
			}
		}
	}
	out.Flush()
	return out.Error()
}

// writePath writes a line for each penalty tried: its held-out scores, and the
// coefficients of the fit to all the rows. One that is always zero gets no column.
func writePath(w io.Writer, m *nadir.Model) error {
	path, v, features := m.Path(), m.Training().Validation, m.Features()
	outputs := len(path[0].Intercept)
	metrics := slices.Sorted(maps.Keys(v.Points[0].Scores))
	header := []string{"l1", "l2", "chosen", "status", "nonzero"}
	for _, metric := range metrics {
		header = append(header, string(metric), string(metric)+"_stderr")
	}
	// With a prefix, a name cannot clash with another column's.
	name := func(stem string, output int) string {
		if outputs > 1 {
			stem += ":" + m.Classes()[output]
		}
		return asText(stem)
	}
	for k := range outputs {
		header = append(header, name("intercept", k))
	}
	columns := map[int]int{}
	for _, point := range path {
		for _, c := range point.Coef {
			columns[c.Feature*outputs+c.Output] = 0
		}
	}
	for _, id := range slices.Sorted(maps.Keys(columns)) {
		columns[id], header = len(header), append(header, name("coef_"+features[id/outputs], id%outputs))
	}

	out := csv.NewWriter(w)
	_ = out.Write(header) // Error reports it below
	for i, point := range path {
		record := []string{allDigits(point.L1), allDigits(point.L2),
			strconv.FormatBool(i == v.Best), string(point.Status), strconv.Itoa(len(point.Coef))}
		for _, metric := range metrics {
			record = append(record, allDigits(v.Points[i].Scores[metric].Mean), allDigits(v.Points[i].Scores[metric].StdErr))
		}
		record = slices.Concat(record, lists.Map(point.Intercept, allDigits), slices.Repeat([]string{"0"}, len(columns)))
		for _, c := range point.Coef {
			record[columns[c.Feature*outputs+c.Output]] = allDigits(c.Value)
		}
		_ = out.Write(record)
	}
	out.Flush()
	return out.Error()
}
