package report

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/nadir/nadir/compare"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/report/internal/plot"
)

// A Comparison is several methods' runs on one problem, from one start.
type Comparison struct {
	Description   string  // of the problem, in a sentence
	Start, Lowest float64 // the function at the start, and the least that is known
	Traces        []compare.Trace
	// Finish, if set, is the value at which the runs were stopped.
	Finish *float64
	// Formula is nil if the problem is not one.
	Formula *Formula
}

// Page has the runs' convergence and, for a formula in two variables, their tracks. The only error is the context's.
func (c Comparison) Page(ctx context.Context) (*Page, error) {
	p := &Page{content{Command: "compare", Title: "A comparison of " + count(len(c.Traces), "solver"), Verdict: c.verdict()}}
	p.state("Problem", c.Description)
	p.state("Objective at the start", number(c.Start, 10))
	p.state("Lowest found", number(c.Lowest, 10))
	if c.Formula != nil {
		p.Title, p.Formula = shorten(c.Formula.Text, longestFormula), true
		var tracks []track
		for _, t := range c.Traces {
			tracks = append(tracks, newTrack(t.Name, t.Steps, t.Result))
		}
		if err := c.Formula.addMap(ctx, p, tracks, c.marks(), false); err != nil {
			return nil, err
		}
	}
	if c.Start > c.Lowest {
		p.add("Convergence", "The way is from the objective at the start to the lowest found. A dot is where a run ended.",
			c.race("By passes", "Passes", passes, "A pass is one evaluation or Hessian product, on all the rows if there are any."),
			c.race("By seconds", "Seconds", seconds, "The solvers ran one after another. Times differ from one run to the next."))
	}
	p.add("Outcomes", "", c.outcomes())
	return p, nil
}

// marks rings the lowest point found, if there are two variables.
func (c Comparison) marks() []plot.Mark {
	for _, t := range c.Traces {
		if t.F == c.Lowest && c.Lowest < c.Start && len(t.X) == 2 {
			return []plot.Mark{{Point: plot.Point{X: t.X[0], Y: t.X[1]}, Label: "lowest"}}
		}
	}
	return nil
}

// arrived reports whether a run converged, or was stopped at the finish.
func (c Comparison) arrived(t compare.Trace) bool {
	return t.Status == optimize.Converged || t.Status == optimize.Stopped && c.Finish != nil && t.F <= *c.Finish
}

func (c Comparison) verdict() verdict {
	var short []string
	for _, t := range c.Traces {
		if !c.arrived(t) {
			short = append(short, fmt.Sprintf("%s (%s)", t.Name, t.Status))
		}
	}
	switch {
	case short == nil && c.Finish == nil:
		return verdict{"good", "Converged", "every solver reached a stationary point."}
	case short == nil:
		return verdict{"good", "All arrived", "every solver converged, or was stopped at the last target."}
	}
	v := verdict{"wary", fmt.Sprintf("%d of %d did not converge", len(short), len(c.Traces)), strings.Join(short, ", ") + "."}
	if c.Finish != nil {
		v.Heading += " or reach the last target"
	}
	if len(short) == len(c.Traces) {
		v.Tone = "bad"
	}
	return v
}

func (c Comparison) race(title, unit string, cost func(compare.Step) float64, caption string) figure {
	const ceiling = 100 // a run that diverges leaves by the top
	chart := plot.Chart{X: plot.Axis{Title: unit}, Y: plot.Axis{Title: "Share of the way still to go", Log: true}, Class: "tall"}
	least, most, cheapest, dearest := 1.0, 1.0, math.Inf(1), 0.0
	for i, t := range c.Traces {
		points := along(t.Steps, cost, func(s compare.Step) float64 { return max((s.F-c.Lowest)/(c.Start-c.Lowest), rounding) })
		chart.Add(t.Name, plot.Line, ink(i), points...)
		for _, p := range points {
			if !math.IsNaN(p.Y) {
				least, most = min(least, p.Y), max(most, min(p.Y, ceiling))
			}
		}
		if last := len(points) - 1; last > 0 {
			chart.Add("", plot.Dots, ink(i), points[last])
			cheapest, dearest = min(cheapest, points[last].X), max(dearest, points[last].X)
		}
	}
	chart.X.Log = dearest > 10*cheapest
	margin := math.Pow(most/least, 0.04)
	chart.Y.Min, chart.Y.Max = least/margin, most*margin
	return figure{Title: title, Caption: caption, Chart: chart.Draw()}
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
			if solvers[t.Reason] = append(solvers[t.Reason], t.Name); len(solvers[t.Reason]) == 1 {
				reasons = append(reasons, t.Reason)
			}
		}
	}
	for i, reason := range reasons {
		reasons[i] = fmt.Sprintf("%s: %s.", strings.Join(solvers[reason], ", "), reason)
	}
	return figure{Title: "Where each run ended", Table: list, Caption: strings.Join(reasons, " ")}
}
