package plot

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// An Axis says how to lay out one coordinate.
type Axis struct {
	Title    string
	Log      bool
	Whole    bool // it counts, so no tick is a fraction
	Reversed bool
	Clock    Clock
	// Min and Max fix the range if Min is less. Otherwise it is the data's, with a margin.
	Min, Max float64
}

// A Tick is a labelled place on an axis.
type Tick struct{ At, Label string }

// maxMagnitude bounds the values that are drawn, so that the length of an axis does not overflow.
const maxMagnitude = 1e300

func (a Axis) holds(v float64) bool {
	return math.Abs(v) <= maxMagnitude && (!a.Log || v >= 1/maxMagnitude)
}

func (a Axis) forward(v float64) float64 {
	if a.Log {
		return math.Log10(v)
	}
	return v
}

// Scale fixes the range, given the values to show. The methods below need that done.
func (a Axis) Scale(values []float64) Axis {
	if a.Min < a.Max {
		return a
	}
	values = slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !a.holds(v) })
	if len(values) == 0 {
		values = []float64{1}
	}
	low, high := a.forward(slices.Min(values)), a.forward(slices.Max(values))
	margin := 0.04 * (high - low)
	size := math.Abs(high)
	switch { // the values may all be equal, to within rounding
	case a.Log && margin <= 1e-14*max(size, 1):
		margin = 1
	case margin <= max(1e-14*size, 1/maxMagnitude):
		margin = 0.1 * size
		if margin < 1/maxMagnitude {
			margin = 1
		}
	}
	if a.Whole && high-low < 1 {
		margin = max(margin, 1)
	}
	a.Min, a.Max = low-margin, high+margin
	if a.Log {
		a.Min, a.Max = math.Pow(10, max(a.Min, -305)), math.Pow(10, min(a.Max, 305))
	}
	return a
}

// share is how far along the axis a value lies, from 0 to 1 if it is in range.
func (a Axis) share(v float64) float64 {
	share := (a.forward(v) - a.forward(a.Min)) / (a.forward(a.Max) - a.forward(a.Min))
	if a.Reversed {
		return 1 - share
	}
	return share
}

func (a Axis) shows(v float64) bool { return v >= a.Min && v <= a.Max }

// Percent is a value's place as an SVG length.
func (a Axis) Percent(v float64) string {
	return strconv.FormatFloat(100*a.share(v), 'f', 1, 64) + "%"
}

// phoneWidth is how many characters fit along an axis on a phone.
const phoneWidth = 34

// Ticks returns some round values. If they go across the page, they are few enough for their labels not to touch.
func (a Axis) Ticks(across bool) (ticks []Tick) {
	for most := 7.0; most >= 1; most-- {
		values, labels := a.roundValues(most)
		if len(values) < 2 && ticks != nil {
			break
		}
		ticks = ticks[:0]
		fits := true
		for i, v := range values {
			ticks = append(ticks, Tick{a.Percent(v), labels[i]})
			if across && i > 0 {
				needed := float64(len([]rune(labels[i-1]+labels[i])))/2 + 1.5
				fits = fits && phoneWidth*math.Abs(a.share(v)-a.share(values[i-1])) >= needed
			}
		}
		if fits {
			return ticks
		}
	}
	return ticks[len(ticks)/2:][:1]
}

// roundValues returns values that part the range into at most so many steps.
func (a Axis) roundValues(most float64) (values []float64, labels []string) {
	if a.tellsTime() {
		return a.roundTimes(most)
	}
	low, high := a.forward(a.Min), a.forward(a.Max)
	if a.Log && high-low >= 0.8 {
		return a.powers(low, high, most)
	}
	step := roundStep((a.Max - a.Min) / most)
	if a.Whole {
		step = max(step, 1)
	}
	for i := range int(most) + 1 {
		if v := (math.Ceil(a.Min/step) + float64(i)) * step; v <= a.Max {
			values, labels = append(values, v), append(labels, label(v, step, max(-a.Min, a.Max)))
		}
	}
	return values, labels
}

// powers returns powers of ten, with values between them if there is room.
func (a Axis) powers(low, high, most float64) (values []float64, labels []string) {
	multiples, step := []float64{1}, max(roundStep((high-low)/most), 1)
	switch room := most / (high - low); {
	case room >= 3:
		multiples = []float64{1, 2, 5}
	case room >= 2:
		multiples = []float64{1, 3}
	}
	for power := step * math.Floor(low/step); power <= high; power += step {
		for _, multiple := range multiples {
			v := multiple * math.Pow10(int(power))
			switch {
			case !a.shows(v):
			case low > -4 && high < 5 || v >= 1 && v <= 1000:
				values, labels = append(values, v), append(labels, strconv.FormatFloat(v, 'f', max(-int(power), 0), 64))
			default:
				values, labels = append(values, v), append(labels, Tidy(strconv.FormatFloat(v, 'e', 0, 64)))
			}
		}
	}
	return values, labels
}

// roundStep rounds up to 1, 2 or 5 times a power of ten.
func roundStep(least float64) float64 {
	power := math.Pow10(int(math.Floor(math.Log10(least))))
	for _, multiple := range []float64{1, 2, 5} {
		if multiple*power >= least {
			return multiple * power
		}
	}
	return 10 * power
}

// label writes v with the digits that tell it from its neighbours, in a form that suits the largest.
func label(v, step, largest float64) string {
	place := func(v float64) int { return int(math.Floor(math.Log10(math.Abs(v)) + 1e-9)) }
	switch {
	case v == 0:
		return "0"
	case step >= 1e8 || largest < 1e-3:
		return Tidy(strconv.FormatFloat(v, 'e', place(v)-place(step), 64))
	case step >= 1e5 && largest >= 1e6:
		return label(v/1e6, step/1e6, 1) + "M"
	case step >= 1e3 && largest >= 2e4:
		return label(v/1e3, 1, 1) + "k"
	}
	return Tidy(strconv.FormatFloat(v, 'f', max(-place(step), 0), 64))
}

var tidier = strings.NewReplacer(".0e+0", "e", ".0e+", "e", ".0e-0", "e−", ".0e-", "e−", "e+0", "e", "e+", "e", "e-0", "e−", "-", "−")

// Tidy gives a number a true minus sign and a short exponent.
func Tidy(number string) string { return tidier.Replace(number) }
