package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/report/internal/plot"
)

// A forestPlot has a row for each coefficient, over one axis. Its names are HTML text, so that they can wrap.
type forestPlot struct {
	Zero  string
	Rows  []forestRow
	Ticks []plot.Tick
}

type forestRow struct {
	Name, Class   string
	At, Low, High string // places on the axis; the last two are empty if there is no interval
	Value, Range  string
}

// An effect is a coefficient in the data's units, and its feature's standard deviation.
type effect struct {
	name             string
	value, low, high float64 // the interval is NaN if there is none
	deviation        float64
}

const mostCoefficients = 20

func (f Fit) addCoefficients(p *Page) {
	var effects []effect
	var title, caption string
	if terms, withheld := f.Model.Terms(nadir.Wald{}); withheld == nil {
		effects, title, caption = f.withIntervals(terms)
	} else {
		effects, title, caption = f.withoutIntervals(withheld)
	}
	if effects == nil {
		p.add("Coefficients", "No feature has a coefficient other than zero.")
		return
	}
	caption = "Each is drawn times its feature's standard deviation, so that sizes can be compared. " + caption
	p.add("Coefficients", "", figure{Title: title, Caption: caption, Forest: newForestPlot(effects)})
}

// withIntervals lists the largest terms, other than intercepts.
func (f Fit) withIntervals(terms []nadir.Term) (effects []effect, title, caption string) {
	deviations := f.Model.Deviations()
	for _, t := range terms {
		if t.Feature != "" {
			deviation := deviations[len(effects)%len(deviations)]
			effects = append(effects, effect{f.coefficientName(t.Feature, t.Class), t.Coef, t.Low, t.High, deviation})
		}
	}
	slices.SortStableFunc(effects, func(a, b effect) int {
		return cmp.Compare(math.Abs(b.value*b.deviation), math.Abs(a.value*a.deviation))
	})
	title, caption = "Estimates with 95% intervals", "Grey intervals include zero."
	if len(effects) > mostCoefficients {
		title = english.Sprintf("The largest %d of %d, with 95%% intervals", mostCoefficients, len(effects))
		effects = effects[:mostCoefficients]
	}
	if reference := f.classOf(0); reference != "" {
		caption += fmt.Sprintf(" Every class is against %s.", name(reference))
	}
	if reason := f.Model.RobustBecause(); reason != "" {
		caption += fmt.Sprintf(" They are robust, because %s.", reason)
	}
	return effects, title, caption
}

// withoutIntervals lists the largest coefficients, given the reason why their standard errors are withheld.
func (f Fit) withoutIntervals(withheld error) (effects []effect, title, caption string) {
	features, deviations := f.Model.Features(), f.Model.Deviations()
	for _, c := range f.Model.Largest(mostCoefficients) {
		label := f.coefficientName(features[c.Feature], f.classOf(c.Output))
		effects = append(effects, effect{label, c.Value, math.NaN(), math.NaN(), deviations[c.Feature]})
	}
	switch len(effects) {
	case len(features):
		title = "Estimates"
	case mostCoefficients:
		title = english.Sprintf("The largest %d of %d", len(effects), len(features))
	default:
		title = english.Sprintf("The %d of %d that are not zero", len(effects), len(features))
	}
	if f.classOf(0) != "" {
		caption = "A feature is shown for the class that it moves most. "
	}
	return effects, title, caption + fmt.Sprintf("There are no intervals: %s.", option.TextOf(withheld).WithFlags())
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

func newForestPlot(effects []effect) *forestPlot {
	shown := []float64{0}
	for _, e := range effects {
		shown = append(shown, e.value*e.deviation, e.low*e.deviation, e.high*e.deviation)
	}
	scale := plot.Axis{}.Scale(shown)
	f := &forestPlot{Zero: scale.Percent(0), Ticks: scale.Ticks(true)}
	for _, e := range effects {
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
