package report

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"

	"github.com/nadir/nadir/effect"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/report/internal/plot"
)

const mostLevels = 16

// levels draws a bar for each level, in a model with one output.
func (t term) levels() figure {
	places, caption := t.weightiest()
	if t.Kind == effect.Levels { // the others have an order of their own
		descending(places, func(place int) float64 { return t.Values[0][place] })
	}
	bars := t.bars(places)
	bars.Head[2] = "Coefficient"
	if t.Shares != nil {
		bars.Head[2] = "Effect, rows"
		for at, place := range places {
			bars.Rows[at].Range = percent(t.Shares[place])
		}
	}
	return figure{Caption: caption, Forest: bars}
}

// levelsByClass shades each level's effect on each class.
func (t term) levelsByClass() figure {
	const mostClasses = 8
	places, caption := t.weightiest()
	outputs := t.movedMost(mostClasses)
	y, places := downwards(t.Axes[0], places)
	shaded := plot.HeatMap{
		X: plot.Strip{Title: "Class", Labels: lists.Map(kernel.Pick(t.classes, outputs), shortLabel)}, Y: y,
		At: func(x, y int) (float64, bool) { return t.Values[outputs[x]][places[y]], true },
	}
	return figure{Caption: caption + t.ofClasses(len(outputs)), Map: shaded.Draw()}
}

// weightiest returns the levels that make up most of the term's importance, and what a caption should say of that.
func (t term) weightiest() (places []int, caption string) {
	all := t.Axes[0].Len()
	places = greatest(all, mostLevels, func(place int) (size float64) {
		for _, values := range t.Values {
			size = math.Hypot(size, values[place])
		}
		return size * t.weight(place)
	})
	switch {
	case all <= mostLevels:
	case t.Shares == nil:
		caption = english.Sprintf("These %d levels have the largest coefficients.", mostLevels)
	default:
		caption = english.Sprintf("These %d of the %d levels matter most, by their effects and their rows.", mostLevels, all)
	}
	return places, caption
}

// bars draws the first output at some places, with intervals if there is a band.
func (t term) bars(places []int) *forestPlot {
	bars := newForestPlot(lists.Map(places, func(place int) estimate {
		value, reach := t.Values[0][place], math.NaN()
		if t.Band != nil {
			reach = bandWidth * t.Band[0][place]
		}
		return estimate{name(t.Axes[0].Label(place)), value, value - reach, value + reach, 1}
	}))
	bars.Head, bars.Ticks = [3]string{}, nil // the figure is narrow, and each bar has its value beside it
	largest := floats.Norm(t.Values[0], math.Inf(1))
	for at, place := range places {
		value := t.Values[0][place]
		if largest > 0 { // no value needs finer digits than the largest
			value = scalar.Round(value, 2-int(math.Floor(math.Log10(largest))))
		}
		bars.Rows[at].Value, bars.Rows[at].Range = signed(value), ""
	}
	return bars
}
