package report

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/compare"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/wording"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/report/internal/plot"
)

// A Comparison is several methods' runs on one problem, from one start.
type Comparison struct {
	Description   string  // of the problem, in a sentence
	Start, Lowest float64 // the function at the start, and the least that is known
	Traces        []compare.Trace
	// Scores are those of the course, if the traces have them.
	Scores []compare.Score
	// Finish, if set, is the value at which the runs were stopped.
	Finish *float64
	// Formula is nil if the problem is not one.
	Formula *Formula
}

// Page has the runs' convergence and, for a formula in two variables, their tracks. The only error is the context's.
func (c Comparison) Page(ctx context.Context) (*Page, error) {
	p := &Page{content{Command: "compare", Title: "A comparison of " + count(len(c.Traces), "solver"), Verdict: c.verdict()}}
	p.addFact("Objective at the start", number(c.Start, 10))
	p.addFact("Lowest found", number(c.Lowest, 10))
	p.addFact("Problem", c.Description)
	if c.Formula != nil {
		p.setFormulaTitle(c.Formula.Text)
		tracks := lists.Map(c.Traces, func(t compare.Trace) track { return newTrack(t.Name, t.Steps, t.Result) })
		if err := c.Formula.addMap(ctx, p, tracks, c.marks(), false); err != nil {
			return nil, err
		}
	}
	if c.Start > c.Lowest {
		c.addConvergence(p)
	}
	p.add("Outcomes", "", c.outcomes())
	return p, nil
}

// marks rings the lowest point found, if there are two variables.
func (c Comparison) marks() []plot.Mark {
	for _, t := range c.Traces {
		if t.F == c.Lowest && c.Lowest < c.Start && len(t.X) == 2 {
			return []plot.Mark{{Point: c.Formula.onMap(t.X), Label: "lowest"}}
		}
	}
	return nil
}

// arrived reports whether a run converged, or was stopped at the finish.
func (c Comparison) arrived(t compare.Trace) bool {
	return t.Status == optimize.Converged || t.Status == optimize.Stopped && c.Finish != nil && t.F <= *c.Finish
}

func (c Comparison) verdict() verdict {
	short := slices.DeleteFunc(slices.Clone(c.Traces), c.arrived)
	switch {
	case len(short) == 0 && c.Finish == nil:
		return verdict{"good", "Converged", "every solver reached a stationary point."}
	case len(short) == 0:
		return verdict{"good", "All arrived", "every solver converged, or was stopped at the last target."}
	}
	names := lists.Map(short, func(t compare.Trace) string { return fmt.Sprintf("%s (%s)", t.Name, t.Status) })
	v := verdict{"wary", fmt.Sprintf("%d of %d did not converge", len(short), len(c.Traces)), lists.Join(names) + "."}
	if c.Finish != nil {
		v.Heading += " or reach the last target"
	}
	if !slices.ContainsFunc(c.Traces, func(t compare.Trace) bool { return finished(t.Status) }) {
		v.Tone = "bad"
	}
	return v
}

func (c Comparison) addConvergence(p *Page) {
	text, quantity, value := "A dot is where a run ended.", "Objective", objective
	// The distance from the lowest value is shown only if that is a minimum, or else the run that set it would seem to converge.
	if c.Finish != nil || slices.ContainsFunc(c.Traces, func(t compare.Trace) bool {
		return t.Status == optimize.Converged && t.F-c.Lowest <= 1e-9*(c.Start-c.Lowest)
	}) {
		text, quantity = "The way is from the objective at the start to the lowest found. "+text, "Share of the way still to go"
		value = func(s compare.Step) float64 { return max((s.F-c.Lowest)/(c.Start-c.Lowest), rounding) }
	}
	figures := []figure{{
		Title: "By passes", Chart: c.chart("Passes", quantity, passes, value),
		Caption: "A pass is one evaluation or Hessian product, on all the rows if there are any.",
	}, {
		Title: "By seconds", Chart: c.chart("Seconds", quantity, seconds, value),
		Caption: "The solvers ran one after another. Times differ from one run to the next.",
	}}
	for k, score := range c.Scores {
		figures = append(figures, figure{
			Title: wording.Capital(strings.NewReplacer("held_", "held-", "_", " ").Replace(score.Name)),
			Chart: c.chart("Passes", "Loss, without the penalty", passes, func(s compare.Step) float64 { return s.Scores[k] }),
		})
	}
	p.add("Convergence", text, figures...)
}

// chart draws a value against the cost of reaching it, for every run.
func (c Comparison) chart(unit, quantity string, cost, value func(compare.Step) float64) *plot.Drawing {
	chart := plot.Chart{X: plot.Axis{Title: unit}, Y: plot.Axis{Title: quantity, Log: true}, Class: "tall"}
	var shown []float64
	cheapest, costliest := math.Inf(1), 0.0
	for i, t := range c.Traces {
		points := along(t.Steps, cost, value)
		chart.Add(t.Name, plot.Line, seriesClass(i), points...)
		chart.Y.Log = chart.Y.Log && positive(points)
		for _, p := range points {
			if start := points[0].Y; p.Y <= start+100*math.Abs(start) { // a run that diverges goes off the top of the chart
				shown = append(shown, p.Y)
			}
		}
		if last := len(points) - 1; last > 0 {
			chart.Add("", plot.Dots, seriesClass(i), points[last])
			cheapest, costliest = min(cheapest, points[last].X), max(costliest, points[last].X)
		}
	}
	chart.X.Log, chart.Y = costliest > 10*cheapest, chart.Y.Scale(shown)
	return chart.Draw()
}

func (c Comparison) outcomes() figure {
	list := &listing{Head: []string{"Solver", "Status", "Passes", "Seconds", "Objective"}}
	var reasons []string
	solvers := map[string][]string{} // by their reason
	for _, t := range c.Traces {
		status := string(t.Status)
		if t.Status == optimize.Stopped && c.arrived(t) {
			status = "at target"
		}
		list.Rows = append(list.Rows, []string{t.Name, status, number(t.Passes, 4), number(t.Elapsed.Seconds(), 2), number(t.F, 7)})
		if !c.arrived(t) {
			if solvers[t.Reason] == nil {
				reasons = append(reasons, t.Reason)
			}
			solvers[t.Reason] = append(solvers[t.Reason], t.Name)
		}
	}
	for i, reason := range reasons {
		reasons[i] = fmt.Sprintf("%s: %s.", strings.Join(solvers[reason], ", "), reason)
	}
	return figure{Title: "Where each run ended", Table: list, Caption: strings.Join(reasons, " ")}
}
