package main

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/spreadsheet"
	"github.com/nadir/nadir/optimize"
)

// A traceFlag asks for the iterates of a formula's runs as CSV.
type traceFlag struct{ destination }

// during calls search once, with settings that also write each iterate as it comes. It returns the file's error.
func (f traceFlag) during(s *formulaProblem, maximize bool, settings optimize.Settings, search func(optimize.Settings)) error {
	searched := false
	err := f.write(func(w io.Writer) error {
		out, run, traced, other := csv.NewWriter(w), 0, settings, settings.Trace
		_ = out.Write(traceHeader(s)) // the writer keeps its first error
		traced.Trace = func(r optimize.Result) {
			if other != nil {
				other(r)
			}
			if r.Iterations == 0 {
				run++
			}
			if maximize {
				r = r.Negated()
			}
			values := []float64{float64(run), float64(r.Iterations), float64(r.Evaluations), r.F}
			if s.problem.Constraints != nil {
				values = append(values, r.Violation)
			}
			_ = out.Write(lists.Map(append(values, r.X...), func(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) }))
		}
		search(traced)
		searched = true
		out.Flush()
		return out.Error()
	})
	if !searched {
		search(settings)
	}
	return err
}

// traceHeader leaves each variable its own name, and adds underscores to any other column that has it too.
func traceHeader(s *formulaProblem) []string {
	header := []string{"run", "iteration", "evaluations", "value"}
	if s.problem.Constraints != nil {
		header = append(header, "violation")
	}
	for i := range header {
		for slices.Contains(s.Variables, header[i]) {
			header[i] += "_"
		}
	}
	return append(header, lists.Map(s.Variables, spreadsheet.Text)...)
}
