package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/nadir/nadir/compare"
	"github.com/nadir/nadir/optimize"
)

func (c *comparison) describe(p *page) {
	p.line(c.Description)
	p.linef("The objective is %s at the start, and the lowest found is %s.", tenDigits(c.Start), tenDigits(c.Lowest))
	c.describeCosts(p, "Passes to", func(s compare.Step) string { return strconv.FormatFloat(s.Passes, 'f', 1, 64) })
	c.describeCosts(p, "Seconds to", func(s compare.Step) string { return strconv.FormatFloat(s.Seconds, 'g', 3, 64) })

	header := []string{"At the end", "status", "passes", "objective"}
	for _, loss := range c.Scores {
		header = append(header, strings.NewReplacer("held_", "held-", "_", " ").Replace(loss.Name))
	}
	p.line()
	p.line(header...)
	for i, t := range c.Traces {
		row := []string{"  " + t.Name, string(t.Status), fmt.Sprintf("%.1f", t.Passes), tenDigits(t.F)}
		for _, score := range c.finalScores[i] {
			row = append(row, strconv.FormatFloat(score, 'g', 6, 64))
		}
		p.line(row...)
	}
	for _, t := range c.Traces {
		if t.Status != optimize.Converged && t.Status != optimize.Stopped {
			p.linef("%s: %s.", t.Name, t.Reason)
		}
	}
}

func (c *comparison) describeCosts(p *page, title string, cost func(compare.Step) string) {
	header := []string{title}
	for _, target := range c.targets {
		if target.Accuracy > 0 {
			header = append(header, strconv.FormatFloat(target.Accuracy, 'e', -1, 64))
		} else {
			header = append(header, tenDigits(target.Value))
		}
	}
	p.line()
	p.line(header...)
	for _, t := range c.Traces {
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

func (c *comparison) object() any {
	solvers := make([]map[string]any, len(c.Traces))
	for i, t := range c.Traces {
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
		for k, loss := range c.Scores {
			solvers[i][loss.Name] = orNull(c.finalScores[i][k])
		}
	}
	return map[string]any{"start": c.Start, "lowest": c.Lowest, "targets": c.targets, "solvers": solvers}
}
