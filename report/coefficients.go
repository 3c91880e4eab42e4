package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/report/internal/plot"
	"github.com/nadir/nadir/validate"
)

// A forestPlot has a row for each coefficient, over one axis. Its names are HTML text, so that they can wrap.
type forestPlot struct {
	Head  [3]string // of the names, the axis and the values
	Zero  string
	Rows  []forestRow
	Ticks []plot.Tick
}

type forestRow struct {
	Name, Kind, Class string
	At, Low, High     string // places on the axis; the last two are empty if there is no interval
	Value, Range      string
}

// An estimate is a coefficient in the data's units, and its feature's standard deviation.
type estimate struct {
	name             string
	value, low, high float64 // the interval is NaN if there is none
	deviation        float64
}

const mostCoefficients = 20

func (f Fit) addCoefficients(p *Page) {
	var estimates []estimate
	var title, caption string
	if terms, withheld := f.Model.Terms(nadir.Wald{}); withheld == nil {
		estimates, title, caption = f.withIntervals(terms)
	} else {
		estimates, title, caption = f.withoutIntervals(withheld)
	}
	if estimates == nil {
		p.add("Coefficients", "No feature has a coefficient other than zero.")
		return
	}
	caption = "Each is drawn times its feature's standard deviation, so that sizes can be compared. " + caption
	p.add("Coefficients", "", figure{Title: title, Caption: caption, Forest: newForestPlot(estimates)})
}

// withIntervals lists the largest terms, other than intercepts.
func (f Fit) withIntervals(terms []nadir.Term) (estimates []estimate, title, caption string) {
	deviations := f.Model.Deviations()
	for at, t := range lists.Filter(terms, func(t nadir.Term) bool { return t.Feature != "" }) {
		if !t.Aliased {
			estimates = append(estimates, estimate{f.coefficientName(t.Feature, t.Class), t.Coef, t.Low, t.High, deviations[at%len(deviations)]})
		}
	}
	slices.SortStableFunc(estimates, func(a, b estimate) int {
		return cmp.Compare(math.Abs(b.value*b.deviation), math.Abs(a.value*a.deviation))
	})
	title, caption = "Estimates with 95% intervals", "Grey intervals include zero."
	if len(estimates) > mostCoefficients {
		title = english.Sprintf("The largest %d of %d, with 95%% intervals", mostCoefficients, len(estimates))
		estimates = estimates[:mostCoefficients]
	}
	if reference := f.classOf(0); reference != "" {
		caption += fmt.Sprintf(" Every class is against %s.", name(reference))
	}
	if aliased := f.Model.Training().Aliased; aliased != nil {
		caption += fmt.Sprintf(" These are aliased with others, and were left at 0: %s.", lists.Brief(lists.Map(aliased, name)))
	}
	if reason := f.Model.RobustBecause(); reason != "" {
		caption += fmt.Sprintf(" They are robust, because %s.", reason)
	}
	return estimates, title, caption
}

// withoutIntervals lists the largest coefficients, given the reason why their standard errors are withheld.
func (f Fit) withoutIntervals(withheld error) (estimates []estimate, title, caption string) {
	features, deviations := f.Model.Features(), f.Model.Deviations()
	for _, c := range f.Model.Largest(mostCoefficients) {
		label := f.coefficientName(features[c.Feature], f.classOf(c.Output))
		estimates = append(estimates, estimate{label, c.Value, math.NaN(), math.NaN(), deviations[c.Feature]})
	}
	switch len(estimates) {
	case len(features):
		title = "Estimates"
	case mostCoefficients:
		title = english.Sprintf("The largest %d of %d", len(estimates), len(features))
	default:
		title = english.Sprintf("The %d of %d that are not zero", len(estimates), len(features))
	}
	if f.classOf(0) != "" {
		caption = "A feature is shown for the class that it moves most. "
	}
	return estimates, title, caption + fmt.Sprintf("There are no intervals: %s.", option.TextOf(withheld).WithFlags())
}

// classOf returns the class of an output, or "" unless each class has an output of its own.
func (f Fit) classOf(output int) string {
	if family.Of(f.Model.Family()).Link != family.Multinomial {
		return ""
	}
	return f.Model.Classes()[output]
}

func (f Fit) coefficientName(feature, class string) string {
	label := name(feature)
	if f.Model.Encoding().Numbered != nil {
		label = "feature " + feature
	}
	if class != "" {
		label += " → " + name(class)
	}
	return label
}

func newForestPlot(estimates []estimate) *forestPlot {
	shown := []float64{0}
	for _, e := range estimates {
		shown = append(shown, e.value*e.deviation, e.low*e.deviation, e.high*e.deviation)
	}
	scale := plot.Axis{}.Scale(shown)
	f := &forestPlot{Head: [3]string{"Feature", "Per standard deviation", "Per unit"}, Zero: scale.Percent(0), Ticks: scale.Ticks(true)}
	for _, e := range estimates {
		row := forestRow{Name: e.name, Class: "c0", At: scale.Percent(e.value * e.deviation), Value: number(e.value, 4)}
		if e.value < 0 {
			row.Class = "c1"
		}
		if !math.IsNaN(e.low) {
			row.Low, row.High = scale.Percent(e.low*e.deviation), scale.Percent(e.high*e.deviation)
			row.Range = fmt.Sprintf("(%s to %s)", number(e.low, 3), number(e.high, 3))
		}
		if e.low <= 0 && e.high >= 0 {
			row.Class = "faint"
		}
		f.Rows = append(f.Rows, row)
	}
	return f
}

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
	if finished(t.Status) && len(v.Points) > 1 && f.Table != nil {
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
