package optimize

import (
	"fmt"
	"math"
	"slices"
)

// beyond walks on from a stationary point, along each axis and the way that the run
// came. Derivatives cannot tell a minimum from an inflection, a pole or the tail of exp(x).
func (r *Run) beyond(at *Point) (*Point, error) {
	if err := r.pole(at); err != nil {
		return nil, err
	}
	came, length := difference(at.X, r.start.X), 0.0
	for j, d := range came {
		length = max(length, math.Abs(d)/r.reach(at, j))
	}
	directions, err := r.downhillAxes(at, true)
	if err != nil {
		return nil, err
	}
	if dot(at.slope, came) <= 0 && isFinite(1/length) {
		directions = append(directions, scaled(1/length, came))
	}
	for _, d := range directions {
		if lower, err := r.walk(at, d); lower != nil || err != nil {
			return lower, err
		}
	}
	return nil, nil
}

// walk takes ever longer steps until the function turns, and returns the lowest point
// if it is clearly lower. A function that neither falls nor turns has no minimum.
func (r *Run) walk(from *Point, d []float64) (lower *Point, err error) {
	steepness := func(p *Point) float64 { return -dot(p.slope, d) / maxAbs(d) }
	first, last, sloping := r.firstStep(from, d, max(10*r.settings.Tol, 1e-8)), from, r.start
	// A coordinate at zero has no size, so a slope that steepens is followed until f shows it.
	for step, steepens := first, false; step < max(4, 2*first) || steepens && lower == nil && step < 1/leastShare; step *= 4 {
		if steepness(last) > 0 {
			sloping = last
		}
		next, err := r.visit(along(from.X, step, d))
		if next == nil || clearlyLower(last, next) || steepness(next) < 0 {
			return lower, err
		}
		if last, steepens = next, steepness(next) > 2*steepness(last); !r.negligible(from, next) {
			lower = next
		}
	}
	switch {
	case lower != nil:
		return lower, nil
	case steepness(last) == 0:
		return nil, r.underflow(sloping, last, steepness)
	case steepness(last) < steepness(from)/2: // a slope that does not fade is rounding error
		return nil, r.tail(from, d)
	}
	return nil, nil
}

// firstStep returns the share of d at which a look begins. It is the one given, unless the function bends sooner.
func (r *Run) firstStep(from *Point, d []float64, share float64) float64 {
	first := share
	for j := range from.X {
		if isFinite(r.bends.within[j]) {
			first = min(first, max(share*r.covered(j), 2*r.bends.least[j])/math.Abs(d[j]))
		}
	}
	return max(first, leastShare)
}

// leastShare keeps a look short, and its steps above zero, where a size has all but underflowed.
const leastShare = 1e-30

// visit evaluates at x, and returns nil if that is outside the bounds or the domain.
func (r *Run) visit(x []float64) (*Point, error) {
	if !allFinite(x) || !r.inside(x) {
		return nil, nil
	}
	at, err := r.At(x)
	if err != nil || !at.finite() {
		return nil, err
	}
	return at, nil
}

// pole objects if the last tiny step along an axis made a fair share of the whole
// run's fall, and the slope is steeper still. Newton's step is short there, too.
func (r *Run) pole(at *Point) error {
	share, tiny := 1e-3*math.Abs(r.start.F-at.F)+at.noise(), max(10*r.settings.Tol, 1e-12)
	for j, slope := range at.slope {
		step := math.Copysign(tiny*r.reach(at, j), slope)
		if slope*step <= share {
			continue
		}
		x := slices.Clone(at.X)
		x[j] += step
		back, err := r.visit(x)
		if err != nil {
			return err
		}
		if back != nil && back.F-at.F > share+back.noise() && back.F-at.F < slope*step/2 {
			return &ending{Stalled, fmt.Sprintf("the function has a pole in %s, where it changes ever faster", r.problem.name(j))}
		}
	}
	return nil
}
