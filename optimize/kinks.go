package optimize

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// An L1 term and bounds are both kinks in single coordinates. Between them the
// function is smooth, and this file is all that a method needs to stay there.

func (p Problem) check(x []float64) error {
	switch {
	case p.At == nil:
		return errors.New("the problem has no function")
	case !allFinite(x):
		return errors.New("the start is not finite")
	}
	for i, list := range [][]float64{p.L1, p.Lower, p.Upper} {
		if list != nil && len(list) != len(x) {
			return fmt.Errorf("%s has %d coordinates and x has %d", []string{"L1", "Lower", "Upper"}[i], len(list), len(x))
		}
	}
	for j, weight := range p.L1 {
		if !(weight >= 0 && weight <= math.MaxFloat64) {
			return fmt.Errorf("the L1 weight of %s is %v, and it must be finite and not negative", p.name(j), weight)
		}
	}
	for j := range max(len(p.Lower), len(p.Upper)) {
		if lower, upper := p.bounds(j); !(lower <= upper) || math.IsInf(lower, 1) || math.IsInf(upper, -1) {
			return fmt.Errorf("no value of %s lies between its bounds, %v and %v", p.name(j), lower, upper)
		}
	}
	return p.Spike.check(len(x))
}

func (p *Problem) weight(j int) float64 {
	if p.L1 == nil {
		return 0
	}
	return p.L1[j]
}

func (p *Problem) bounds(j int) (lower, upper float64) {
	lower, upper = math.Inf(-1), math.Inf(1)
	if p.Lower != nil {
		lower = p.Lower[j]
	}
	if p.Upper != nil {
		upper = p.Upper[j]
	}
	return lower, upper
}

func (r *Run) bounds(j int) (lower, upper float64) { return r.problem.bounds(j) }

func (r *Run) bounded() bool { return r.problem.Lower != nil || r.problem.Upper != nil }
func (r *Run) kinked() bool  { return r.problem.L1 != nil || r.bounded() }

// clamp moves x to the nearest place within the bounds.
func (r *Run) clamp(x []float64) {
	for j, lower := range r.problem.Lower {
		x[j] = max(x[j], lower)
	}
	for j, upper := range r.problem.Upper {
		x[j] = min(x[j], upper)
	}
}

// offBounds moves a start just inside the bounds that it lies on, where a root or a logarithm
// has no finite slope. It returns the start itself if that does not help.
func (r *Run) offBounds(start *Point) (*Point, error) {
	x := slices.Clone(start.X)
	for j := range x {
		lower, upper := r.bounds(j)
		step := nudge * min(orOne(math.Abs(x[j])), upper-lower)
		switch x[j] {
		case lower:
			x[j] += step
		case upper:
			x[j] -= step
		}
	}
	if slices.Equal(x, start.X) {
		return start, nil
	}
	inside, err := r.visit(x)
	return cmp.Or(inside, start), err
}

func (r *Run) inside(x []float64) bool {
	if !r.bounded() {
		return true
	}
	clamped := slices.Clone(x)
	r.clamp(clamped)
	return slices.Equal(clamped, x)
}

// Slope returns the gradient or, with an L1 term or bounds, the subgradient of
// least norm. It is zero at a stationary point. The caller must not change it.
func (*Run) Slope(at *Point) []float64 { return at.slope }

func (r *Run) leastSubgradient(at *Point) []float64 {
	slope := slices.Clone(at.Grad)
	kernel.LeastSubgradient(slope, at.X, r.problem.L1, r.problem.Lower, r.problem.Upper)
	return slope
}

// kinks has a [kernel.Bit] for each coordinate, which is set at a bound and at a zero that is penalised.
func (r *Run) kinks(x []float64) []uint8 {
	on := make([]uint8, len(x))
	for j, weight := range r.problem.L1 {
		on[j] = kernel.Bit(x[j] == 0) & kernel.Bit(weight > 0)
	}
	for j, lower := range r.problem.Lower {
		on[j] |= kernel.Bit(x[j] <= lower)
	}
	for j, upper := range r.problem.Upper {
		on[j] |= kernel.Bit(x[j] >= upper)
	}
	return on
}

// held lists the coordinates that a kink holds in place. The others are free.
func (r *Run) held(at *Point) []int {
	if !r.kinked() {
		return nil
	}
	held, count := make([]int, len(at.X)), 0
	for j, on := range r.kinks(at.X) {
		held[count] = j
		count += int(on & kernel.Bit(at.slope[j] == 0))
	}
	return held[:count]
}

// restrict returns a's block for the free coordinates, given vectors that are zero in the held ones.
func restrict(a Operator, held []int) Operator {
	if len(held) == 0 {
		return a
	}
	return func(dst, v []float64) error {
		err := a(dst, v)
		zeroAt(dst, held)
		return err
	}
}

func zeroAt(x []float64, coordinates []int) {
	for _, j := range coordinates {
		x[j] = 0
	}
}

// stepFree returns a direction, which solve finds from the slope of the free
// coordinates. Those that a gradient step of the given length would take to a
// kink go straight there, or they would spoil the step by stopping early (Bertsekas, 1982).
func (r *Run) stepFree(at *Point, held []int, step float64, solve func(g []float64, fixed []int) ([]float64, error)) ([]float64, error) {
	g, fixed := slices.Clone(at.slope), slices.Clone(held)
	for j, x := range at.X {
		next := x - step*g[j]
		lower, upper := r.bounds(j)
		if next < lower || next > upper || crosses(x, next) && r.problem.weight(j) > 0 {
			g[j], fixed = 0, append(fixed, j)
		}
	}
	d, err := solve(g, fixed)
	if err != nil {
		return nil, err
	}
	for _, j := range fixed {
		d[j] = -step * at.slope[j]
	}
	return d, nil
}

// crosses reports whether a move passes zero.
func crosses(from, to float64) bool {
	return kernel.Bit(from > 0)&kernel.Bit(to < 0)|kernel.Bit(from < 0)&kernel.Bit(to > 0) == 1
}

// permitted returns d without its moves off a kink that are not downhill.
func (r *Run) permitted(from *Point, d []float64) []float64 {
	if !r.kinked() {
		return d
	}
	d = slices.Clone(d)
	for j, on := range r.kinks(from.X) {
		slope := from.slope[j]
		d[j] = kernel.ZeroIf(on&(kernel.Bit(slope == 0)|kernel.Bit(math.Signbit(slope) == math.Signbit(d[j]))), d[j])
	}
	return d
}

// project returns from + step·d, with every coordinate stopped at the first kink that it meets.
func (r *Run) project(from *Point, step float64, d []float64) []float64 {
	x := along(from.X, step, r.permitted(from, d))
	r.stopAtKinks(from, x)
	return x
}

// stopAtKinks takes back any move from a point to x that passes a kink, and reports whether one met it.
func (r *Run) stopAtKinks(from *Point, x []float64) bool {
	if !r.kinked() {
		return false
	}
	for j, weight := range r.problem.L1 {
		if crosses(from.X[j], x[j]) && weight > 0 {
			x[j] = 0
		}
	}
	r.clamp(x)
	for j, on := range r.kinks(x) {
		if on&kernel.Bit(x[j] != from.X[j]) == 1 {
			return true
		}
	}
	return false
}
