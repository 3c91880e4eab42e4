package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/compare"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/report/internal/plot"
)

// A Formula is a function that was minimised.
type Formula struct {
	Text      string
	Variables []string
	Problem   optimize.Problem
}

// A track is a run as a map shows it. One with no name is drawn faintly.
type track struct {
	name    string
	steps   []compare.Step
	bounded bool // it did not diverge, so the map must show its end
}

func newTrack(name string, steps []compare.Step, end optimize.Result) track {
	if end.Status == optimize.Unbounded && len(steps) > 0 { // it may have diverged within one line search
		steps = append(slices.Clip(steps), compare.Step{X: end.X})
	}
	return track{name, steps, end.Status != optimize.Diverged && end.Status != optimize.Unbounded && end.Status != optimize.Failed}
}

// axes returns the variable that runs across a map and the one that runs up it.
// They go by name, so that x is across even if the formula begins with y.
func (f Formula) axes() (across, up int) {
	if f.Variables[0] > f.Variables[1] {
		return 1, 0
	}
	return 0, 1
}

// onMap returns where a map shows the variables' values.
func (f Formula) onMap(x []float64) plot.Point {
	across, up := f.axes()
	return plot.Point{X: x[across], Y: x[up]}
}

func (f Formula) points(t track) []plot.Point {
	return lists.Map(t.steps, func(s compare.Step) plot.Point { return f.onMap(s.X) })
}

// addMap draws tracks over the contours, if there are two variables. The shade deepens downhill, or uphill for a maximum.
func (f Formula) addMap(ctx context.Context, p *Page, tracks []track, ends []plot.Mark, uphill bool) error {
	tracks = slices.DeleteFunc(tracks, func(t track) bool { return len(t.steps) == 0 })
	if len(f.Variables) != 2 || len(tracks) == 0 {
		return nil
	}
	across, up := f.axes()
	all := plot.Chart{X: f.window(tracks, across), Y: f.window(tracks, up), Class: "map"}
	grid, err := f.evaluateOver(ctx, all.X, all.Y)
	if err != nil {
		return err
	}
	way, stronger := "down", "lower"
	if uphill {
		way, stronger = "up", "higher"
		floats.Scale(-1, grid.Values)
	}
	all.Backdrop = bands(grid)
	caption := "The stronger the shade, the " + stronger + " the value. Contours are spaced by the area they enclose, not by height."
	if f.Problem.Lower != nil || f.Problem.Upper != nil {
		caption += " They end at the bounds."
	}
	var alone []figure
	for _, t := range tracks {
		points := f.points(t)
		if t.name == "" {
			all.Add("", plot.Line, "other", points...)
			all.Add("", plot.Dots, "other small", points[0])
			continue
		}
		one := plot.Chart{X: all.X, Y: all.Y, Class: "map", Shares: true, Marks: []plot.Mark{{Point: points[0]}}}
		addRun(&one, len(alone), points)
		one.Add("", plot.Dots, seriesClass(len(alone)), points[len(points)-1])
		alone = append(alone, figure{Title: t.name, Chart: one.Draw()})
		one.Series[0].Name = t.name
		all.Series = append(all.Series, one.Series...)
	}
	// The labels of the start and the end face away from each other.
	start := plot.Mark{Point: f.points(tracks[len(tracks)-1])[0], Label: "start"}
	if len(ends) > 0 {
		start.Below = start.Y < ends[0].Y
		ends[0].Below = !start.Below
	}
	all.Marks = slices.Concat(ends, []plot.Mark{start})
	if len(alone) < 2 {
		alone = nil
	}
	p.Sections = append(p.Sections, section{
		Title: "Tracks", Figures: []figure{{Title: "Contours, and the way " + way, Caption: caption, Chart: all.Draw()}}, Multiples: alone,
	})
	return nil
}

// bands shades the grid, leaving out the levels whose outlines would make the page large.
func bands(grid plot.Grid) (series []plot.Series) {
	const levels = 14
	room := 30_000 // points
	for _, level := range grid.Levels(levels) {
		if outline := grid.Below(level); len(outline) <= room {
			series, room = append(series, plot.Series{Shape: plot.Area, Class: "band", Points: outline}), room-len(outline)
		}
	}
	return series
}

// window is the range of variable j that has the starts, the ends of the runs that did
// not diverge, and the steps that lie near those.
func (f Formula) window(tracks []track, j int) plot.Axis {
	low, high := math.Inf(1), math.Inf(-1)
	for _, t := range tracks {
		for i, step := range t.steps {
			if i == 0 || i == len(t.steps)-1 && t.bounded {
				low, high = min(low, step.X[j]), max(high, step.X[j])
			}
		}
	}
	// A start and an end may share a coordinate, and then its own size sets the scale.
	near := cmp.Or(max(high-low, math.Abs(low), math.Abs(high)), 1)
	from, to := low-1.5*near, high+1.5*near
	for _, t := range tracks {
		for _, step := range t.steps {
			if x := step.X[j]; x >= from && x <= to {
				low, high = min(low, x), max(high, x)
			}
		}
	}
	margin := 0.15 * (high - low)
	if margin < 1e-9*near {
		margin = near / 2
	}
	return plot.Axis{Title: name(f.Variables[j]), Min: max(low-margin, -1e300), Max: min(high+margin, 1e300)}
}

// evaluateOver evaluates the function over as much of a window as is within its bounds.
func (f Formula) evaluateOver(ctx context.Context, x, y plot.Axis) (plot.Grid, error) {
	across, up := f.axes()
	grid := plot.Grid{X: f.span(x, across, 200), Y: f.span(y, up, 140)}
	for _, y := range grid.Y {
		for _, x := range grid.X {
			if err := ctx.Err(); err != nil {
				return grid, err
			}
			value, at := math.NaN(), make([]float64, 2)
			at[across], at[up] = x, y
			if point, err := f.Problem.At(ctx, at); err == nil {
				value = point.F
			}
			grid.Values = append(grid.Values, value)
		}
	}
	return grid, nil
}

func (f Formula) span(window plot.Axis, j, n int) []float64 {
	if f.Problem.Lower != nil {
		window.Min = max(window.Min, f.Problem.Lower[j])
	}
	if f.Problem.Upper != nil {
		window.Max = min(window.Max, f.Problem.Upper[j])
	}
	return floats.Span(make([]float64, n), window.Min, window.Max)
}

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
