package report

import (
	"math"
	"slices"

	"github.com/nadir/nadir/compare"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/report/internal/plot"
)

// rounding is the least relative difference that a log scale shows. Anything less is drawn there.
const rounding = 1e-16

// addDescent shows one run. It goes by passes and not by seconds, so that the same command writes the same page.
func (p *Page) addDescent(steps []compare.Step, status optimize.Status, quantity string) {
	if len(steps) > 1 {
		p.add("Convergence", "", descent(steps, status, quantity, "Passes over the data"))
	}
}

func descent(steps []compare.Step, status optimize.Status, quantity, cost string) figure {
	chart := plot.Chart{X: plot.Axis{Title: cost, Whole: true}}
	first, last := steps[0].F, steps[len(steps)-1].F
	// Any run would seem to converge if it were measured from its own end, so one that did not shows its values.
	if status != optimize.Converged || first == last {
		points := along(steps, passes, objective)
		chart.Y = plot.Axis{Title: quantity, Log: positive(points)}
		addRun(&chart, 0, points)
		return figure{Title: quantity + " at each iteration", Chart: chart.Draw()}
	}
	if gap := steps[len(steps)-1].Gap; gap < 1 && last > 0 {
		chart.Y = plot.Axis{Title: "Relative gap, at most", Log: true}
		addRun(&chart, 0, along(steps, passes, func(s compare.Step) float64 { return (max(s.F-last, 0) + gap*last) / s.F }))
		caption := "The last fit, to all the training rows. Each iterate is measured from the lower bound that was proven at the end."
		return figure{Title: "Distance from the optimum", Caption: caption, Chart: chart.Draw()}
	}
	floor := rounding * max(math.Abs(last), rounding*math.Abs(first))
	chart.Y = plot.Axis{Title: quantity + ", less its final value", Log: true}
	addRun(&chart, 0, along(steps, passes, func(s compare.Step) float64 { return max(math.Abs(s.F-last), floor) }))
	return figure{Title: "Distance from the final value", Caption: "The lowest points are at that value, but for rounding.", Chart: chart.Draw()}
}

// scaled returns a copy of the steps with their values multiplied.
func scaled(steps []compare.Step, factor float64) []compare.Step {
	steps = slices.Clone(steps)
	for i := range steps {
		steps[i].F *= factor
	}
	return steps
}

func passes(s compare.Step) float64    { return s.Passes }
func seconds(s compare.Step) float64   { return s.Seconds }
func objective(s compare.Step) float64 { return s.F }

// positive reports whether a log scale could show the points.
func positive(points []plot.Point) bool {
	return !slices.ContainsFunc(points, func(p plot.Point) bool { return p.Y <= 0 })
}

func along(steps []compare.Step, x, y func(compare.Step) float64) []plot.Point {
	return lists.Map(steps, func(s compare.Step) plot.Point { return plot.Point{X: x(s), Y: y(s)} })
}

// addRun adds a line, with a dot at each iterate if they are few.
func addRun(chart *plot.Chart, i int, points []plot.Point) {
	const few = 40
	chart.Add("", plot.Line, seriesClass(i), points...)
	if len(points) <= few {
		chart.Add("", plot.Dots, "small "+seriesClass(i), points...)
	}
}
