package main

import (
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
)

// describePenalty says what the penalty was, how it was chosen, and what it left.
func (p *page) describePenalty(m *nadir.Model) {
	t := m.Training()
	var parts []string
	for i, size := range []float64{t.L1, t.L2} {
		if size > 0 {
			parts = append(parts, fmt.Sprintf("l%d = %.3g", i+1, size))
		}
	}
	penalty := strings.Join(parts, " and ")
	if t.Standardized {
		penalty += " in standard units"
	}
	switch v := t.Validation; {
	case parts == nil:
		p.line("Penalty: none")
	case v == nil:
		p.linef("Penalty: %s", penalty)
	case v.OneStandardError:
		p.linef("Penalty: %s, the largest within one standard error of the best of %d by %s", penalty, len(v.Points), v.Scheme.Describe(v.Folds))
	default:
		p.linef("Penalty: %s, the best of %d by %s", penalty, len(v.Points), v.Scheme.Describe(v.Folds))
	}
	p.describeList("Penalty factors:", spell(t.Factors, func(name string, factor float64) string { return fmt.Sprintf("%s × %g", name, factor) }))
	p.describeList("Bounds:", spell(t.Bounds, func(name string, b nadir.Interval) string {
		return fmt.Sprintf("%s from %g to %g", name, b.Lower, b.Upper)
	}))
	if t.L1 > 0 {
		p.linef("Kept: %d of %s", len(m.Used()), count(m.Encoding().Len(), "feature"))
	}
}

func spell[T any](values map[string]T, one func(name string, value T) string) (items []string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		items = append(items, one(name, values[name]))
	}
	return items
}

func (p *page) describeList(heading string, items []string) {
	if len(items) == 0 {
		return
	}
	for _, line := range wrap(items) {
		p.linef("%s %s", heading, line)
		heading = " "
	}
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
	// With a prefix, a name can neither clash with another column's nor be run as a formula.
	name := func(stem string, output int) string {
		if m.Family() == linear.Softmax {
			stem += ":" + m.Classes()[output]
		}
		return plain(stem)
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

// exact writes a number with all its digits, and nothing for NaN.
func exact(v float64) string {
	if math.IsNaN(v) {
		return ""
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}
