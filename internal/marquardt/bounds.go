package marquardt

import (
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/optimize"
)

// Bounds limit the parameters. Each list is nil if there is none, and an entry may be infinite.
type Bounds struct{ Lower, Upper []float64 }

// Of returns the bounds of parameter j.
func (b Bounds) Of(j int) (lower, upper float64) {
	lower, upper = math.Inf(-1), math.Inf(1)
	if b.Lower != nil {
		lower = b.Lower[j]
	}
	if b.Upper != nil {
		upper = b.Upper[j]
	}
	return lower, upper
}

// Check refuses bounds that are not for so many parameters, or that leave one no value.
func (b Bounds) Check(parameters int, name func(j int) string) error {
	for _, list := range [][]float64{b.Lower, b.Upper} {
		if list != nil && len(list) != parameters {
			return fmt.Errorf("there are %d bounds for %d parameters", len(list), parameters)
		}
	}
	for j := range parameters {
		if lower, upper := b.Of(j); !(lower <= upper) || math.IsInf(lower, 1) || math.IsInf(upper, -1) {
			return fmt.Errorf("no value of %s lies between its bounds, %v and %v", name(j), lower, upper)
		}
	}
	return nil
}

// Fixes reports whether the bounds of parameter j are equal.
func (b Bounds) Fixes(j int) bool {
	lower, upper := b.Of(j)
	return lower == upper
}

// Touches reports whether x is on a bound of parameter j.
func (b Bounds) Touches(j int, x float64) bool { return b.blocks(j, x, -1) || b.blocks(j, x, 1) }

// Presses reports whether the slope at a point presses parameter j against a bound.
func (b Bounds) Presses(at *optimize.Point, j int) bool { return b.blocks(j, at.X[j], -at.Grad[j]) }

func (b Bounds) blocks(j int, x, move float64) bool {
	lower, upper := b.Of(j)
	return move < 0 && x <= lower || move > 0 && x >= upper
}

// Clamp returns the nearest place to x within the bounds. A NaN stays one.
func (b Bounds) Clamp(x []float64) []float64 {
	x = slices.Clone(x)
	for j := range x {
		lower, upper := b.Of(j)
		x[j] = min(max(x[j], lower), upper)
	}
	return x
}

// Hold returns a copy of units that is infinite for each parameter that has no effect, or that the slope presses on a bound.
func (b Bounds) Hold(at *optimize.Point, units []float64) []float64 {
	units = slices.Clone(units)
	for j, unit := range units {
		if unit == 0 || b.Presses(at, j) {
			units[j] = math.Inf(1)
		}
	}
	return units
}
