package report

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/compare"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/report/internal/plot"
)

// A Formula is a function that was minimised.
type Formula struct {
	Text      string
	Variables []string
	Problem   optimize.Problem
}

// longestFormula is how many characters of one a title shows.
const longestFormula = 200

// A track is a run as a map shows it. One with no name is drawn faintly.
type track struct {
	name   string
	steps  []compare.Step
	status optimize.Status
}

// addMap draws tracks over the contours, if there are two variables. Its shade deepens the way the runs went.
func (f Formula) addMap(ctx context.Context, p *Page, tracks []track, marks []plot.Mark, uphill bool) error {
	const levels, mostPoints = 14, 30_000
	if len(f.Variables) != 2 {
		return nil
	}
	chart := plot.Chart{X: f.window(tracks, 0), Y: f.window(tracks, 1), Class: "map"}
	if !(chart.X.Min < chart.X.Max && chart.Y.Min < chart.Y.Max) {
		return nil
	}
	grid, err := f.survey(ctx, chart.X, chart.Y)
	if err != nil {
		return err
	}
	way, deeper := "down", "lower"
	if uphill {
		way, deeper = "up", "higher"
		floats.Scale(-1, grid.Values)
	}
	room := mostPoints
	for _, level := range grid.Levels(levels) {
		if outline := grid.Below(level); len(outline) <= room {
			chart.Add("", plot.Area, "band", outline...)
			room -= len(outline)
		}
	}
	named := 0
	for _, t := range tracks {
		points := along(t.steps, func(s compare.Step) float64 { return s.X[0] }, func(s compare.Step) float64 { return s.X[1] })
		if len(points) == 0 {
			continue
		}
		if t.name == "" {
			chart.Add("", plot.Line, "other", points...)
			chart.Add("", plot.Dots, "other small", points[0])
			continue
		}
		addRun(&chart, t.name, named, points)
		chart.Add("", plot.Dots, ink(named), points[len(points)-1])
		if named++; named == 1 {
			marks = append(marks, plot.Mark{Point: points[0], Label: "start"})
		}
	}
	chart.Marks = marks
	caption := "The deeper the shade, the " + deeper + " the value. Contours are spaced by the area they enclose, not by height."
	if named > 1 {
		caption += " Point at a name, or tap it, to see its track alone."
	}
	p.add("Tracks", "", figure{Title: "Contours, and the way " + way, Caption: caption, Chart: chart.Draw()})
	return nil
}

// window is the range of variable j that has the starts, the ends of the runs that did
// not flee, and as much of the way between as lies near those.
func (f Formula) window(tracks []track, j int) plot.Axis {
	low, high := math.Inf(1), math.Inf(-1)
	for _, t := range tracks {
		for i, step := range t.steps {
			if i == 0 || i == len(t.steps)-1 && t.status != optimize.Diverged && t.status != optimize.Unbounded && t.status != optimize.Failed {
				low, high = min(low, step.X[j]), max(high, step.X[j])
			}
		}
	}
	// A start and an end may share a coordinate, and then its own size sets the scale.
	near := max(high-low, math.Abs(low), math.Abs(high))
	if near == 0 {
		near = 1
	}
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

// survey evaluates the function over a window. It is NaN where it is undefined or out of bounds.
func (f Formula) survey(ctx context.Context, x, y plot.Axis) (plot.Grid, error) {
	const columns, rows = 200, 140
	grid := plot.Grid{X: floats.Span(make([]float64, columns), x.Min, x.Max), Y: floats.Span(make([]float64, rows), y.Min, y.Max)}
	for _, y := range grid.Y {
		for _, x := range grid.X {
			value := math.NaN()
			if at := []float64{x, y}; f.allows(at) {
				if point, err := f.Problem.At(ctx, at); err == nil {
					value = point.F
				}
			}
			if err := ctx.Err(); err != nil {
				return grid, err
			}
			grid.Values = append(grid.Values, value)
		}
	}
	return grid, nil
}

func (f Formula) allows(at []float64) bool {
	for j, x := range at {
		if f.Problem.Lower != nil && x < f.Problem.Lower[j] || f.Problem.Upper != nil && x > f.Problem.Upper[j] {
			return false
		}
	}
	return true
}
