package report

import (
	"context"
	"fmt"
	"strings"

	"github.com/nadir/nadir/compare"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/report/internal/plot"
)

// A Minimum is a search of a formula from one start or several.
type Minimum struct {
	Formula
	Survey optimize.Survey
	Runs   *compare.Recorder // that traced the survey
	// Maximize says that the runs were of the formula's negative. The Problem and the Survey are of the formula itself.
	Maximize bool
}

// mostListed bounds the rows of a table of variables or parameters.
const mostListed = 50

// Page has the answer, the best run's convergence and, in two variables, every run's track. The only error is the context's.
func (m Minimum) Page(ctx context.Context) (*Page, error) {
	best := m.Survey.Best
	p := &Page{content{Command: "minimize", Verdict: verdictOn(best.Status, best.Reason)}}
	p.setFormulaTitle(m.Text)
	one, many, sign := "minimum", "minima", 1.0
	if m.Maximize {
		one, many, sign = "maximum", "maxima", -1
	}
	if best.Status == optimize.Converged {
		p.addFact("Local "+one, number(best.F, 10))
	} else {
		p.addFact("Best value reached", number(best.F, 10))
	}
	p.addFact("At", m.place(best.X, 10))
	p.addFact("Iterations", english.Sprint(best.Iterations))

	steps := m.Runs.Through(sign * best.F)
	if best.Status != optimize.Interrupted {
		if err := m.addMap(ctx, p, m.tracks(steps), m.marks(one), m.Maximize); err != nil {
			return nil, err
		}
	}
	var figures []figure
	if len(steps) > 1 {
		figures = append(figures, descent(scaled(steps, sign), best.Status, "The formula", "Evaluations and Hessian products"))
	}
	if starts := len(m.Survey.Runs); starts > 1 {
		p.addFact("Starts", english.Sprint(starts))
		list := &listing{Head: []string{"At", "Value", "Starts"}}
		for _, found := range m.Survey.Minima[:min(len(m.Survey.Minima), 10)] {
			list.Rows = append(list.Rows, []string{m.place(found.X, 5), number(found.F, 6), english.Sprint(found.Count)})
		}
		figures = append(figures, figure{
			Title: "Distinct " + many, Table: list, Caption: english.Sprintf("The runs found %d, listed from the best.", len(m.Survey.Minima)),
		})
	}
	p.add("Convergence", "", figures...)
	return p, nil
}

// tracks puts the best run on top of some of the others.
func (m Minimum) tracks(best []compare.Step) (tracks []track) {
	const most = 30
	label := "the run"
	if runs := m.Runs.Runs(); len(runs) > 1 {
		label = "the best run; the others are grey"
		for _, steps := range runs[:min(len(runs), most)] {
			tracks = append(tracks, track{steps: steps})
		}
	}
	return append(tracks, newTrack(label, best, m.Survey.Best))
}

// marks rings the minima, and names the best.
func (m Minimum) marks(label string) (marks []plot.Mark) {
	if len(m.Variables) != 2 {
		return nil
	}
	for i, found := range m.Survey.Minima[:min(len(m.Survey.Minima), mostListed)] {
		if i > 0 || m.Survey.Best.Status != optimize.Converged {
			label = ""
		}
		marks = append(marks, plot.Mark{Point: m.onMap(found.X), Label: label})
	}
	return marks
}

// place writes the first few variables' values.
func (m Minimum) place(x []float64, digits int) string {
	const most = 8
	var values []string
	for j, variable := range m.Variables[:min(len(x), most)] {
		values = append(values, fmt.Sprintf("%s\u00a0=\u00a0%s", name(variable), number(x[j], digits)))
	}
	if len(x) > most {
		values = append(values, english.Sprintf("and %d more", len(x)-most))
	}
	return strings.Join(values, ", ")
}
