package optimize

import (
	"context"
	"math"
	"slices"
)

// ValueFunc makes a Problem of a function that has no gradient. A run takes central differences, at two calls for each
// variable. If they lead to no clear minimum, as with noise or corners, it goes on by [NelderMead].
func ValueFunc(f func(x []float64) float64) Problem {
	value := func(x []float64) float64 { return f(slices.Clone(x)) }
	return Problem{At: func(_ context.Context, x []float64) (*Point, error) {
		return &Point{F: value(x), value: value}, nil
	}}
}

const (
	// centralStep is the share of a size that balances truncation against rounding: about the cube root of epsilon.
	centralStep = 0x1p-17
	// differenceTol is the finest tolerance that such a gradient can be relied on to meet.
	differenceTol = 1e-6
)

// gradientError is the relative error of a point's gradient.
func (p *Point) gradientError() float64 {
	if p.differenced {
		return centralStep * centralStep
	}
	return epsilon
}

// differentiate gives a point of a [ValueFunc] its gradient, and returns the number of calls that took.
// The function is of the coordinates that c picks.
func (f *evaluator) differentiate(at *Point, x []float64, c Constraint) (calls int) {
	if at == nil || at.value == nil || at.differenced || f.direct {
		return 0
	}
	x, at.Grad, at.differenced = slices.Clone(x), make([]float64, len(x)), true
	for k := 0; k < len(x) && isFinite(at.F) && f.ready(); k++ {
		j, from := k, x[k]
		if c.Of != nil {
			j = c.Of[k]
		}
		lower, upper := f.bounds(j)
		// chord returns a step that can be written and the slope over it, which is NaN outside the bounds or the domain.
		chord := func(step float64) (h, slope float64) {
			defer func() { x[k] = from }()
			if x[k] += step; x[k] < lower || x[k] > upper {
				return step, math.NaN()
			}
			calls++
			return x[k] - from, (at.value(x) - at.F) / (x[k] - from)
		}
		if h := min(f.step*f.scales.finalSize(j, from, 1), (upper-lower)/4); h > 0 {
			at.Grad[k] = slopeOfParabola(chord, h)
		}
	}
	return calls
}

// slopeOfParabola extrapolates two chords to a step of zero. They lie on either side, or else both on the side that is defined.
func slopeOfParabola(chord func(step float64) (h, slope float64), h float64) float64 {
	a, first := chord(h)
	b, second := chord(-h)
	switch {
	case !isFinite(first):
		a, first = chord(-2 * h)
	case !isFinite(second):
		b, second = chord(2 * h)
	}
	return (b*first - a*second) / (b - a)
}

// gainsLittle reports whether f has settled too. The tolerance of differences is so loose that a step within it may gain much.
func (c *stationarity) gainsLittle(at *Point, m model) bool {
	gain := math.Abs(dot(at.slope, m.step))
	return gain <= max(c.scales.tol*math.Abs(at.F), DefaultTol*DefaultTol*(c.scales.start.F-at.F))
}

// errDifferencesDisagree ends a descent whose gradient is not to be trusted.
var errDifferencesDisagree = endAs(Stalled, "differences of two lengths disagree, so the function is noisy or bends too sharply")

// endByDifferences judges a point at which a gradient by differences has all but vanished. It takes
// that gradient again with steps twice as long, which makes its error four times as great.
func (c *stationarity) endByDifferences(at *Point) error {
	if !c.last.inBasin {
		return endAs(Stalled, "differences show no clear minimum where the descent has ended")
	}
	c.f.step *= 2
	again := c.f.at(at.X)
	c.f.step /= 2
	bias, step := scaled(1.0/3, difference(again.Grad, at.Grad)), make([]float64, len(at.X))
	zeroAt(bias, c.basin.fixed)
	if !again.finite() {
		return errDifferencesDisagree
	}
	if c.basin.inverse(step, bias); c.basin.stretch > wideStretch {
		step = c.solveIn(c.basin, at, CG{Tol: epsilon, MaxIterations: c.basin.steps + 1}, bias).X
	} else {
		step = scaled(c.basin.stretch, step)
	}
	if c.result.Gap = max(c.result.Gap, c.modelOfStep(at, step).gap); !(c.result.Gap <= c.scales.tol) {
		return errDifferencesDisagree
	}
	return endAs(Converged, "Newton's step, by differences, is within %g", c.scales.tol)
}
