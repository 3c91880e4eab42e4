package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/nadir/nadir/compare"
	"github.com/nadir/nadir/optimize"
)

// A comparison is the outcome of a contest.
type comparison struct {
	description   string
	start, lowest float64
	targets       []target
	finish        *float64 // where the runs were stopped, if anywhere
	losses        []compare.Score
	traces        []compare.Trace
	scores        [][]float64 // each trace's losses at its answer
}

func (c *comparison) include(t compare.Trace) {
	// A run that has fled has no minimum to measure the others by.
	if t.F < c.lowest && t.Status != optimize.Unbounded {
		c.lowest = t.F
	}
}

func (a *app) reportComparison(c comparison) error {
	if a.json {
		return a.printJSON(c.object())
	}
	var p page
	p.line(c.description)
	p.linef("The objective is %s at the start, and the lowest found is %s.", precisely(c.start), precisely(c.lowest))
	p.describeCosts(c, "Passes to", func(s compare.Step) string { return strconv.FormatFloat(s.Passes, 'f', 1, 64) })
	p.describeCosts(c, "Seconds to", func(s compare.Step) string { return strconv.FormatFloat(s.Seconds, 'g', 3, 64) })

	header := []string{"At the end", "status", "passes", "objective"}
	for _, loss := range c.losses {
		header = append(header, strings.NewReplacer("held_", "held-", "_", " ").Replace(loss.Name))
	}
	p.line()
	p.line(header...)
	for i, t := range c.traces {
		row := []string{"  " + t.Name, string(t.Status), fmt.Sprintf("%.1f", t.Passes), precisely(t.F)}
		for _, score := range c.scores[i] {
			row = append(row, strconv.FormatFloat(score, 'g', 6, 64))
		}
		p.line(row...)
	}
	for _, t := range c.traces {
		if t.Status != optimize.Converged && t.Status != optimize.Stopped {
			p.linef("%s: %s.", t.Name, t.Reason)
		}
	}
	return a.print(&p)
}

func (p *page) describeCosts(c comparison, title string, cost func(compare.Step) string) {
	header := []string{title}
	for _, target := range c.targets {
		if target.Accuracy > 0 {
			header = append(header, strconv.FormatFloat(target.Accuracy, 'e', -1, 64))
		} else {
			header = append(header, precisely(target.Value))
		}
	}
	p.line()
	p.line(header...)
	for _, t := range c.traces {
		row := []string{"  " + t.Name}
		for _, target := range c.targets {
			if step, ok := t.Reach(target.Value); ok {
				row = append(row, cost(step))
			} else {
				row = append(row, "-")
			}
		}
		p.line(row...)
	}
}

func (c comparison) object() any {
	solvers := make([]map[string]any, len(c.traces))
	for i, t := range c.traces {
		reached := make([]map[string]float64, len(c.targets))
		for k, target := range c.targets {
			if step, ok := t.Reach(target.Value); ok {
				reached[k] = map[string]float64{"passes": step.Passes, "seconds": step.Seconds}
			}
		}
		solvers[i] = map[string]any{
			"solver": t.Name, "status": t.Status, "reason": t.Reason, "objective": orNull(t.F),
			"iterations": t.Iterations, "passes": t.Passes, "seconds": t.Elapsed.Seconds(), "reached": reached,
		}
		for k, loss := range c.losses {
			solvers[i][loss.Name] = orNull(c.scores[i][k])
		}
	}
	return map[string]any{"start": c.start, "lowest": c.lowest, "targets": c.targets, "solvers": solvers}
}
