package optimize

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// constraints are a problem's bounds and its L1 term, which acts within an orthant like a bound at zero.
// A breakpoint of a coordinate is one of its bounds, or zero if it has an L1 weight. Between breakpoints the
// function is smooth, and these methods keep a step there. Each slice is nil if the problem has none.
type constraints struct{ l1, lower, upper []float64 }

func (c *constraints) bounded() bool     { return c.lower != nil || c.upper != nil }
func (c *constraints) constrained() bool { return c.l1 != nil || c.bounded() }

func (c *constraints) weight(j int) float64 {
	if c.l1 == nil {
		return 0
	}
	return c.l1[j]
}

func (c *constraints) bounds(j int) (lower, upper float64) {
	lower, upper = math.Inf(-1), math.Inf(1)
	if c.lower != nil {
		lower = c.lower[j]
	}
	if c.upper != nil {
		upper = c.upper[j]
	}
	return lower, upper
}

// clamp moves x to the nearest place within the bounds, and returns it.
func (c *constraints) clamp(x []float64) []float64 {
	for j, lower := range c.lower {
		x[j] = max(x[j], lower)
	}
	for j, upper := range c.upper {
		x[j] = min(x[j], upper)
	}
	return x
}

func (c *constraints) feasible(x []float64) bool {
	return !c.bounded() || slices.Equal(c.clamp(slices.Clone(x)), x)
}

// boundedAlong reports whether a bound lies in the direction d.
func (c *constraints) boundedAlong(d []float64) bool {
	for j, move := range d {
		if lower, upper := c.bounds(j); move < 0 && isFinite(lower) || move > 0 && isFinite(upper) {
			return true
		}
	}
	return false
}

// stepToBound returns the multiple of d that takes x to the nearest bound in that direction.
func (c *constraints) stepToBound(x, d []float64) float64 {
	step := math.Inf(1)
	for j, move := range d {
		if lower, upper := c.bounds(j); move != 0 {
			step = min(step, max((lower-x[j])/move, (upper-x[j])/move))
		}
	}
	return step
}

// onBreakpoint has a [kernel.Bit] for each coordinate, which is set if x is on one.
func (c *constraints) onBreakpoint(x []float64) []uint8 {
	on := make([]uint8, len(x))
	for j, weight := range c.l1 {
		on[j] = kernel.Bit(x[j] == 0) & kernel.Bit(weight > 0)
	}
	for j, lower := range c.lower {
		on[j] |= kernel.Bit(x[j] <= lower)
	}
	for j, upper := range c.upper {
		on[j] |= kernel.Bit(x[j] >= upper)
	}
	return on
}

// active returns the active set: the coordinates on a breakpoint from which no move leads downhill. The others are free.
func (c *constraints) active(at *Point) []int {
	if !c.constrained() {
		return nil
	}
	active, count := make([]int, len(at.X)), 0
	for j, on := range c.onBreakpoint(at.X) {
		active[count] = j
		count += int(on & kernel.Bit(at.slope[j] == 0))
	}
	return active[:count]
}

// stronglyActive lists the coordinates that are on a breakpoint, and cannot leave it without changing f to first order.
func (c *constraints) stronglyActive(at *Point) []int {
	on := c.onBreakpoint(at.X)
	return where(len(on), func(j int) bool { return on[j] == 1 && (at.Grad[j] != 0 || c.weight(j) > 0) })
}

// A freeSolver returns a step from the slope g, which is zero in the fixed coordinates.
type freeSolver func(g []float64, fixed []int) []float64

// twoMetricStep is the two-metric projection of Bertsekas (1982). A coordinate that a gradient step of the given length
// would take past a breakpoint takes that step, since it would spoil any other by stopping early. The free
// coordinates that remain take the step that solve finds.
func (c *constraints) twoMetricStep(at *Point, active []int, length float64, solve freeSolver) []float64 {
	g, fixed := slices.Clone(at.slope), slices.Clone(active)
	for j, x := range at.X {
		next := x - length*g[j]
		lower, upper := c.bounds(j)
		if next < lower || next > upper || crossesZero(x, next) && c.weight(j) > 0 {
			g[j], fixed = 0, append(fixed, j)
		}
	}
	d := solve(g, fixed)
	for _, j := range fixed {
		d[j] = -length * at.slope[j]
	}
	return d
}

func crossesZero(from, to float64) bool {
	return kernel.Bit(from > 0)&kernel.Bit(to < 0)|kernel.Bit(from < 0)&kernel.Bit(to > 0) == 1
}

// permitted returns d without its moves off a breakpoint that are not downhill.
func (c *constraints) permitted(from *Point, d []float64) []float64 {
	if !c.constrained() {
		return d
	}
	d = slices.Clone(d)
	for j, on := range c.onBreakpoint(from.X) {
		slope := from.slope[j]
		d[j] = kernel.ZeroIf(on&(kernel.Bit(slope == 0)|kernel.Bit(math.Signbit(slope) == math.Signbit(d[j]))), d[j])
	}
	return d
}

// project returns from + step·d, with every coordinate stopped at the first breakpoint that it meets.
func (c *constraints) project(from *Point, step float64, d []float64) []float64 {
	x := along(from.X, step, c.permitted(from, d))
	c.stopAtBreakpoints(from, x)
	return x
}

// stopAtBreakpoints cuts short any move from a point to x that passes a breakpoint, and reports whether one met it.
func (c *constraints) stopAtBreakpoints(from *Point, x []float64) bool {
	if !c.constrained() {
		return false
	}
	for j, weight := range c.l1 {
		if crossesZero(from.X[j], x[j]) && weight > 0 {
			x[j] = 0
		}
	}
	for j, on := range c.onBreakpoint(c.clamp(x)) {
		if on&kernel.Bit(x[j] != from.X[j]) == 1 {
			return true
		}
	}
	return false
}

// stepBounds returns how far each coordinate may move: as far as a breakpoint, and from one only downhill.
func (c *constraints) stepBounds(at *Point, active []int) (least, most []float64) {
	least, most = make([]float64, len(at.X)), make([]float64, len(at.X))
	for j, x := range at.X {
		lower, upper := c.bounds(j)
		zero, penalised := kernel.Bit(x == 0), kernel.Bit(c.weight(j) > 0)
		lower = kernel.ZeroIf(penalised&kernel.Bit(lower < 0)&(kernel.Bit(x > 0)|zero&kernel.Bit(at.slope[j] <= 0)), lower)
		upper = kernel.ZeroIf(penalised&kernel.Bit(upper > 0)&(kernel.Bit(x < 0)|zero&kernel.Bit(at.slope[j] >= 0)), upper)
		least[j], most[j] = lower-x, upper-x
	}
	zeroAt(least, active)
	zeroAt(most, active)
	return least, most
}
