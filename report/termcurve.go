package report

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"

	"github.com/nadir/nadir/effect"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/report/internal/plot"
)

// bandWidth is how many standard deviations a band reaches on each side.
const bandWidth = 2

// curve draws a number's effect over the density of its rows.
func (t term) curve() figure {
	const mostClasses = 4
	x, points := t.across()
	chart := plot.Chart{X: x, Y: plot.Axis{Title: "Effect"}}
	chart.Add("", plot.Line, "guide", plot.Point{X: points[0]}, plot.Point{X: points[len(points)-1]})
	outputs := t.movedMost(mostClasses)
	for i, output := range outputs {
		// Dashes tell the classes apart where colours do not.
		label, class := "", fmt.Sprintf("k%d c%[1]d d%[1]d", i)
		if t.byClass() {
			label = name(t.classes[output])
		}
		values := t.Values[output][:len(points)]
		if t.Band != nil {
			side := func(sign float64) []plot.Point {
				return trace(x, points, floats.AddScaledTo(slices.Clone(values), values, sign*bandWidth, t.Band[output][:len(points)]))
			}
			lower := side(-1)
			slices.Reverse(lower)
			chart.Add("", plot.Area, "doubt "+class, append(side(1), lower...)...)
		}
		chart.Add(label, plot.Line, class, trace(x, points, values)...)
	}
	caption := t.ofClasses(len(outputs))
	if t.Shares != nil {
		addDensity(&chart, points, t.Shares)
		caption += t.offTheCurve()
	}
	return figure{Caption: caption, Chart: chart.Draw()}
}

// across returns a curve's axis, and its points in the units of that axis.
func (t term) across() (plot.Axis, []float64) {
	a := t.Axes[0]
	x, points := plot.Axis{Title: name(a.Name)}, slices.Clone(a.Points)
	first, last := points[0], points[len(points)-1]
	switch clock := plot.Clock(a.Unit); clock {
	case plot.Date:
		x.Clock, x.Title = clock, fmt.Sprintf("%s, %s to %s", x.Title, a.Format(first), a.Format(last))
	case plot.Hour, plot.Season:
		x.Clock = clock
		points = lists.Map(points, func(v float64) float64 { return scalar.Round(v, 6) }) // a part of a date carries its rounding
	default:
		x.Log = first > 0 && t.Shares != nil && crowded(points, t.Shares[:len(points)])
		x.Whole = whole(points)
		if a.Unit != "" {
			x.Title += " (" + a.Unit + ")"
		}
		if a.Unit == "%" {
			floats.Scale(100, points)
		}
	}
	return x, points
}

func whole(points []float64) bool {
	return !slices.ContainsFunc(points, func(v float64) bool { return v != math.Trunc(v) })
}

// crowded reports whether most rows lie in the first tenth of the range, so that a log scale would show them better.
func crowded(points, shares []float64) bool {
	first, last := points[0], points[len(points)-1]
	within, _ := slices.BinarySearch(points, first+(last-first)/10)
	return last > 20*first && floats.Sum(shares[:within]) > 0.6*floats.Sum(shares)
}

// trace joins some values. What is straight between two points bends on a log scale, so it gets more of them.
func trace(x plot.Axis, points, values []float64) []plot.Point {
	if !x.Log {
		return zip(points, values)
	}
	const steps = 6
	line := []plot.Point{{X: points[0], Y: values[0]}}
	for i := range len(points) - 1 {
		for _, at := range floats.LogSpan(make([]float64, steps+1), points[i], points[i+1])[1:] {
			share := (at - points[i]) / (points[i+1] - points[i])
			line = append(line, plot.Point{X: at, Y: values[i] + share*(values[i+1]-values[i])})
		}
	}
	return line
}

// addDensity makes room under a chart's series for a histogram of the rows.
func addDensity(chart *plot.Chart, points, shares []float64) {
	const bars, room = 40, 0.2
	var shown []float64
	for _, s := range chart.Series {
		shown = append(shown, lists.Map(s.Points, func(p plot.Point) float64 { return p.Y })...)
	}
	chart.Y = chart.Y.Scale(shown)
	height := room * (chart.Y.Max - chart.Y.Min)
	chart.Y.Min -= height

	span := floats.Span
	if chart.X.Log {
		span = floats.LogSpan
	}
	reaches := reachesOf(points)
	edges := span(make([]float64, bars+1), reaches[0], reaches[len(points)])
	heights := spread(shares, reaches, edges)
	outline := []plot.Point{{X: edges[0], Y: chart.Y.Min}}
	for bar, share := range heights {
		top := chart.Y.Min + height*share/slices.Max(heights)
		outline = append(outline, plot.Point{X: edges[bar], Y: top}, plot.Point{X: edges[bar+1], Y: top})
	}
	chart.Add("", plot.Area, "density", append(outline, plot.Point{X: edges[bars], Y: chart.Y.Min})...)
}

// reachesOf parts a range among the nearest points. A whole number reaches half a unit past either end.
func reachesOf(points []float64) []float64 {
	margin := 0.0
	if whole(points) {
		margin = 0.5
	}
	reaches := []float64{points[0] - margin}
	for i, point := range points[1:] {
		reaches = append(reaches, (points[i]+point)/2)
	}
	return append(reaches, points[len(points)-1]+margin)
}

// spread returns the share of the rows between each two edges, if those between two reaches lie evenly.
func spread(shares, reaches, edges []float64) []float64 {
	sums := make([]float64, len(edges)-1)
	for i, to := range reaches[1:] {
		for bar := range sums {
			if overlap := min(to, edges[bar+1]) - max(reaches[i], edges[bar]); overlap > 0 {
				sums[bar] += shares[i] * overlap / (to - reaches[i])
			}
		}
	}
	return sums
}

// offTheCurve gives the effects of a number's codes for unknown, and of its missing cells.
func (t term) offTheCurve() (text string) {
	const most = 4
	a := t.Axes[0]
	for _, label := range greatest(len(a.Labels), most, func(label int) float64 { return t.Shares[len(a.Points)+label] }) {
		place := len(a.Points) + label
		output := greatest(len(t.Values), 1, func(output int) float64 { return math.Abs(t.Values[output][place]) })[0]
		cell := "The code " + a.Label(place)
		if a.Label(place) == effect.Missing {
			cell = "A missing cell"
		}
		text += fmt.Sprintf(" %s (%s of the rows) adds %s", cell, percent(t.Shares[place]), signed(t.Values[output][place]))
		if t.byClass() {
			text += " for " + name(t.classes[output])
		}
		text += "."
	}
	return text
}
