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

// A forest is a row for each coefficient, over one axis. Its names are HTML, so that they can wrap.
type forest struct {
	Zero  string
	Rows  []tree
	Ticks []plot.Tick
}

type tree struct {
	Name, Class   string
	At, Low, High string // places; the last two are empty with no interval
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
	m := f.Model
	features, deviations := m.Features(), m.Deviations()
	var effects []effect
	shown := figure{Title: "Estimates with 95% intervals"}
	const scaled = "Each is drawn times its feature's standard deviation, so that sizes can be compared."
	terms, withheld := m.Terms(nadir.Wald{})
	if withheld == nil {
		effects = f.withIntervals(terms)
		if shown.Caption = scaled + " Grey intervals include zero."; family.Of(m.Family()).Link == family.Multinomial {
			shown.Caption += fmt.Sprintf(" Every class is against %s.", name(m.Classes()[0]))
		}
		if reason := m.RobustBecause(); reason != "" {
			shown.Caption += fmt.Sprintf(" They are robust, because %s.", reason)
		}
		if len(effects) > mostCoefficients {
			shown.Title = english.Sprintf("The largest %d of %d, with 95%% intervals", mostCoefficients, len(effects))
			effects = effects[:mostCoefficients]
		}
	} else {
		for _, c := range m.Largest(mostCoefficients) {
			effects = append(effects, effect{f.coefficientName(features[c.Feature], c.Output), c.Value, math.NaN(), math.NaN(), deviations[c.Feature]})
		}
		if shown.Title = "Estimates"; len(effects) < len(features) {
			shown.Title = english.Sprintf("The largest %d of %d", len(effects), len(features))
		}
		if len(effects) < min(len(features), mostCoefficients) {
			shown.Title = english.Sprintf("The %d of %d that are not zero", len(effects), len(features))
		}
		if shown.Caption = scaled; family.Of(m.Family()).Link == family.Multinomial {
			shown.Caption += " A feature is shown for the class that it moves most."
		}
		shown.Caption += fmt.Sprintf(" There are no intervals: %s.", option.TextOf(withheld).WithFlags())
	}
	if effects == nil {
		p.add("Coefficients", "No feature has a coefficient other than zero.")
		return
	}
	shown.Forest = newForest(effects)
	p.add("Coefficients", "", shown)
}

// withIntervals lists the terms but for the intercept, the largest first.
func (f Fit) withIntervals(terms []nadir.Term) (effects []effect) {
	deviations := f.Model.Deviations()
	for _, term := range terms {
		if term.Feature == "" {
			continue
		}
		label := f.featureName(term.Feature)
		if term.Class != "" {
			label += " → " + name(term.Class)
		}
		effects = append(effects, effect{label, term.Coef, term.Low, term.High, deviations[len(effects)%len(deviations)]})
	}
	slices.SortStableFunc(effects, func(a, b effect) int {
		return cmp.Compare(math.Abs(b.value*b.deviation), math.Abs(a.value*a.deviation))
	})
	return effects
}

func (f Fit) featureName(feature string) string {
	if f.Model.Encoding().Numbered != nil {
		return "feature " + feature
	}
	return name(feature)
}

func (f Fit) coefficientName(feature string, output int) string {
	if family.Of(f.Model.Family()).Link == family.Multinomial {
		return f.featureName(feature) + " → " + name(f.Model.Classes()[output])
	}
	return f.featureName(feature)
}

func newForest(effects []effect) *forest {
	reach := []float64{0}
	for _, e := range effects {
		reach = append(reach, e.value*e.deviation, e.low*e.deviation, e.high*e.deviation)
	}
	scale := plot.Axis{}.Scale(reach)
	f := &forest{Zero: scale.Percent(0), Ticks: scale.Ticks(true)}
	for _, e := range effects {
		row := tree{Name: e.name, Class: "c0", At: scale.Percent(e.value * e.deviation), Value: number(e.value, 4)}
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
