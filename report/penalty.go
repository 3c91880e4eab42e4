package report

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/report/internal/plot"
	"github.com/nadir/nadir/validate"
)

// addPenalty shows how the penalty was chosen, and what each one does to the coefficients.
func (f Fit) addPenalty(ctx context.Context, p *Page) {
	const mostTrails = 40
	t := f.Model.Training()
	v := t.Validation
	rule := "the best"
	if v.OneStandardError {
		rule = "the largest within one standard error of the best"
	}
	text := fmt.Sprintf("The penalty is %s of %d, by %s.", rule, len(v.Points), v.Scheme.Describe(v.Folds))
	figures := []figure{validationCurve(v)}
	if finished(t.Status) && len(v.Points) > 1 {
		if f.Options.Progress != nil {
			f.Options.Progress("following the coefficients along the path")
		}
		o := f.Options
		o.Progress = nil
		if trails, err := f.Model.Trails(ctx, f.Table, o, mostTrails); err != nil {
			text += fmt.Sprintf(" The coefficients' paths are left out: %s.", option.TextOf(err).WithFlags())
		} else if len(trails) > 0 {
			figures = append(figures, f.paths(v, trails))
		}
	}
	p.add("Choosing the penalty", text, figures...)
}

// penaltyChart starts a chart against the penalty, with the chosen one marked.
func penaltyChart(v *nadir.Validation, title string) plot.Chart {
	kind := cmp.Or(map[float64]string{0: "L2", 1: "L1"}[v.Mix], "L1 + L2")
	return plot.Chart{
		X: plot.Axis{Title: kind + " penalty", Log: true}, Y: plot.Axis{Title: title},
		Marks: []plot.Mark{{Point: plot.Point{X: v.Points[v.Best].Penalty, Y: math.NaN()}, Label: "chosen"}},
	}
}

func validationCurve(v *nadir.Validation) figure {
	chart := penaltyChart(v, "Held-out "+v.Metric.Name())
	var means, bars []plot.Point
	baseline := v.Baseline[v.Metric].Mean
	least, most := math.Inf(1), baseline
	for _, point := range v.Points {
		e := point.Scores[v.Metric]
		means = append(means, plot.Point{X: point.Penalty, Y: e.Mean})
		bars = append(bars, errorBar(point.Penalty, e.Mean-e.StdErr, e.Mean+e.StdErr)...)
		least, most = min(least, e.Mean), max(most, e.Mean)
	}
	// On a linear scale, a loss that falls by a large factor would look flat around its minimum.
	chart.Y.Log = least > 0 && most > 10*least && positive(bars)
	chart.Add("", plot.Line, "thin k0 c0", bars...)
	chart.Add("this model", plot.Line, seriesClass(0), means...)
	chart.Add("", plot.Dots, seriesClass(0), means...)
	chart.Add("no skill", plot.Line, "k1 guide", plot.Point{X: means[0].X, Y: baseline}, plot.Point{X: means[len(means)-1].X, Y: baseline})
	caption := "Bars are ± one standard error over the splits. No skill is an intercept alone."
	if v.Folds == 1 {
		caption = "One split gives no standard error. No skill is an intercept alone."
	}
	return figure{Title: "Validation curve", Caption: caption, Chart: chart.Draw()}
}

// errorBar returns a vertical piece of a line.
func errorBar(x, low, high float64) []plot.Point {
	return []plot.Point{{X: x, Y: low}, {X: x, Y: high}, plot.Break}
}

func (f Fit) paths(v *nadir.Validation, trails []nadir.Trail) figure {
	const named = 6
	chart := penaltyChart(v, "Coefficient per standard deviation")
	features := f.Model.Features()
	penalties := lists.Map(v.Points, func(point validate.Point) float64 { return point.Penalty })
	for _, trail := range trails[min(named, len(trails)):] {
		chart.Add("", plot.Line, "faint", zip(penalties, trail.Values)...)
	}
	for i, trail := range trails[:min(named, len(trails))] {
		label := f.coefficientName(features[trail.Feature], f.classOf(trail.Output))
		chart.Add(label, plot.Line, seriesClass(i), zip(penalties, trail.Values)...)
	}
	caption := "Fitted to all the rows under each penalty."
	if len(trails) < len(features) {
		caption += fmt.Sprintf(" It shows %d of %s.", len(trails), count(len(features), "feature"))
	}
	if len(trails) > named {
		caption += " The largest are named."
	}
	return figure{Title: "Coefficient paths", Caption: caption, Chart: chart.Draw()}
}
