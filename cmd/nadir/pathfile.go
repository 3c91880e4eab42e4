package main

import (
	"encoding/csv"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/internal/atomicfile"
	"github.com/nadir/nadir/internal/family"
)

// savePath writes the path of a model that kept one.
func savePath(file string, m *nadir.Model) error {
	if m.Path() == nil {
		return nil
	}
	return atomicfile.Write(file, func(w io.Writer) error { return writePath(w, m) })
}

// writePath writes a line for each penalty tried: its held-out scores, and the
// coefficients of the fit to all the rows. One that is always zero gets no column.
func writePath(w io.Writer, m *nadir.Model) error {
	path, v, features := m.Path(), m.Training().Validation, m.Features()
	metrics := slices.Sorted(maps.Keys(v.Points[0].Scores))
	header := []string{"l1", "l2", "chosen", "status", "nonzero"}
	for _, metric := range metrics {
		header = append(header, string(metric), string(metric)+"_stderr")
	}
	// With a prefix, a name cannot clash with another column's.
	name := func(stem string, output int) string {
		if family.Of(m.Family()).Link == family.Multinomial {
			stem += ":" + m.Classes()[output]
		}
		return asText(stem)
	}
	outputs := len(path[0].Intercept)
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
		record := []string{exact(point.L1), exact(point.L2), strconv.FormatBool(i == v.Best), string(point.Status), strconv.Itoa(len(point.Coef))}
		for _, metric := range metrics {
			record = append(record, exact(v.Points[i].Scores[metric].Mean), exact(v.Points[i].Scores[metric].StdErr))
		}
		for _, intercept := range point.Intercept {
			record = append(record, exact(intercept))
		}
		record = append(record, slices.Repeat([]string{"0"}, len(columns))...)
		for _, c := range point.Coef {
			record[columns[c.Feature*outputs+c.Output]] = exact(c.Value)
		}
		_ = out.Write(record)
	}
	out.Flush()
	return out.Error()
}
