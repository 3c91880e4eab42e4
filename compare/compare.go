// Package compare runs methods on one problem from one start, and finds what
// each had spent when it first reached a value of the function.
package compare

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/spreadsheet"
	"github.com/nadir/nadir/optimize"
)

// A Course is what every method is given alike.
type Course struct {
	Problem  optimize.Problem
	Start    []float64
	Settings optimize.Settings
	// Finish, if set, ends a run as [optimize.Stopped] when the function is that low.
	Finish *float64
	// Scores are taken at every iterate, outside the method's passes and time.
	Scores []Score
}

// A Score is a named measure of a point, such as its loss on held-out rows.
type Score struct {
	Name string
	At   func(ctx context.Context, x []float64) (float64, error)
}

// A Step is an iterate, and what it had cost.
type Step struct {
	Passes, Seconds, F float64
	Iteration          int
	Scores             []float64
	Validation         float64   // by [optimize.Settings.Validate], if that is set
	Gap                float64   // a proven bound on (f − f*)/f, or +Inf
	X                  []float64 // nil for more than two variables
}

func newStep(r optimize.Result) Step {
	step := Step{Passes: r.Passes, Seconds: r.Elapsed.Seconds(), F: r.F, Iteration: r.Iterations, Validation: r.Validation}
	step.Gap = math.Inf(1)
	if r.Proven {
		step.Gap = r.Gap
	}
	if len(r.X) <= 2 {
		step.X = slices.Clone(r.X)
	}
	return step
}

// A Trace is one method's run. Its Result says how that ended, well or badly.
type Trace struct {
	Name string
	optimize.Result
	Steps []Step // from the start on
}

// StartValue returns the function at the start, with its L1 term.
func (c Course) StartValue(ctx context.Context) (float64, error) {
	at, err := optimize.Evaluate(ctx, c.Problem, c.Start)
	if err != nil {
		return 0, fmt.Errorf("at the start: %w", err)
	}
	for j, weight := range c.Problem.L1 {
		at.F += weight * math.Abs(c.Start[j])
	}
	return at.F, nil
}

// Run runs a method. Its only errors are the context's and a score's.
func (c Course) Run(ctx context.Context, name string, m optimize.Method) (Trace, error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	var (
		trace  = Trace{Name: name}
		last   optimize.Result
		failed error
	)
	settings := c.Settings
	settings.Trace = func(r optimize.Result) {
		step := newStep(r)
		step.Scores = make([]float64, len(c.Scores))
		for i := 0; i < len(c.Scores) && failed == nil; i++ {
			step.Scores[i], failed = c.Scores[i].At(ctx, r.X)
		}
		trace.Steps, last = append(trace.Steps, step), r
		if c.Settings.Trace != nil {
			c.Settings.Trace(r)
		}
		if failed != nil || c.Finish != nil && r.F <= *c.Finish {
			stop()
		}
	}
	trace.Result, _ = optimize.Minimize(running, c.Problem, c.Start, m, settings) // its Status and Reason have the error
	if err := ctx.Err(); err != nil {
		return trace, err
	}
	if trace.Status == optimize.Interrupted {
		trace.Result, trace.Status, trace.Reason = last, optimize.Stopped, "it reached the finish"
	}
	return trace, failed
}

// Reach returns the first step at which the function was at most f, if there was one.
func (t Trace) Reach(f float64) (Step, bool) {
	for _, step := range t.Steps {
		if step.F <= f {
			return step, true
		}
	}
	return Step{}, false
}

// WriteCSV writes a row for every step of the course's traces. A score that does not exist is blank.
func (c Course) WriteCSV(w io.Writer, traces []Trace) error {
	out, scores := csv.NewWriter(w), lists.Map(c.Scores, func(s Score) string { return spreadsheet.Text(s.Name) })
	_ = out.Write(append([]string{"solver", "iteration", "passes", "seconds", "objective"}, scores...)) // Error reports it below
	for _, trace := range traces {
		for i, step := range trace.Steps {
			values := append([]float64{math.Round(1e6*step.Passes) / 1e6, step.Seconds, step.F}, step.Scores...)
			_ = out.Write(append([]string{spreadsheet.Text(trace.Name), strconv.Itoa(i)}, lists.Map(values, cell)...))
		}
	}
	out.Flush()
	return out.Error()
}

func cell(v float64) string {
	if math.IsNaN(v) {
		return ""
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}
