package optimize

import (
	"errors"
	"math"
	"slices"
)

// The searches here walk away from a stationary point in ever longer steps, because
// derivatives cannot tell a minimum from an inflection, a pole or an asymptote.

// leastShare keeps a walk short, and its steps above zero, where a size has all but underflowed.
const leastShare = 1e-30

// saddle walks both ways along the direction of least curvature. That is worth doing
// even if the curvature is positive, as it is just beside the stationary point of x³.
func (l *secondLook) saddle() (*Point, error) {
	if l.last.convex {
		return nil, nil
	}
	d, curvature := l.last.flattest, l.last.least
	if d == nil {
		d, curvature = l.least(l.at)
	}
	l.flat = curvature < 10*differenceError
	if verdict(l.f.err).status != "" || errors.Is(l.f.err, errMatrixNotFinite) {
		l.f.err = nil // a Hessian that is not finite shows no way down
		return nil, nil
	}
	if lower := l.walkOffSaddle(d, curvature); lower != nil {
		return lower, nil
	}
	return l.walkOffSaddle(scaled(-1, d), curvature), nil
}

// walkOffSaddle returns the lowest point along d, if it is lower than rounding and the slope can account for.
// Where f is nearly flat a rise may come from an error in d, so only a clear curvature ends the walk.
func (l *secondLook) walkOffSaddle(d []float64, curvature float64) (lowest *Point) {
	at := l.at
	noise := at.noise() + lostInFall(l.scales.start.F, at.F)
	f, slope := at.F, math.Abs(dot(at.slope, d))
	first := l.firstShare(d, 0x1p-16)
	for j, size := range l.scales.sizes(at) {
		first = min(first, 0x1p-16*size/math.Abs(d[j]))
	}
	// A coordinate at zero has no size, so a concave or steepening direction is followed while f stays level.
	concave, last, rise := curvature < -clearCurvature, slope, 0.0
	for step := max(first, leastShare); step <= 1 || concave && lowest == nil && step < 1/leastShare; step *= 4 {
		next := l.f.try(l.f.clamp(along(at.X, step, d)))
		if next == nil || next.F > f+noise && (lowest != nil || curvature > clearCurvature || step > 1) {
			break
		}
		if next.F < min(f, at.F-noise-2*step*slope) && !l.scales.negligible(at, next) {
			lowest, f = next, next.F
		}
		if rise > noise && next.F-at.F > 100*rise { // faster than any error in d could make it
			break
		}
		rise = next.F - at.F
		steepness := -dot(next.slope, d)
		concave, last = curvature < -clearCurvature || steepness > 2*last, math.Abs(steepness)
		if math.Abs(rise) <= noise && step < 1./64 { // nothing has shown yet
			step *= 4
		}
	}
	return lowest
}

// pole objects if the last tiny step along an axis made a fair share of the whole
// run's fall, and the slope is steeper still. Newton's step is short at a pole, too.
func (l *secondLook) pole() (*Point, error) {
	at := l.at
	share, tiny := 1e-3*math.Abs(l.scales.start.F-at.F)+at.noise(), max(10*l.scales.tol, 1e-12)
	for j, slope := range at.slope {
		step := math.Copysign(tiny*l.scales.searchLength(at, j), slope)
		if slope*step <= share || l.f.err != nil {
			continue
		}
		back := l.f.try(alongAxis(at.X, j, step))
		if back != nil && back.F-at.F > share+back.noise() && back.F-at.F < slope*step/2 {
			return nil, endAs(Stalled, "the function has a pole in %s, where it changes ever faster", l.f.problem.name(j))
		}
	}
	return nil, nil
}

// walkOn walks downhill along each axis, and on in the direction that the run came.
func (l *secondLook) walkOn() (*Point, error) {
	directions := l.downhillAxes(true)
	came := difference(l.at.X, l.scales.start.X)
	if factor := 1 / l.scales.inSearchLengths(l.at, came); dot(l.at.slope, came) <= 0 && isFinite(factor) {
		directions = append(directions, scaled(factor, came))
	}
	for _, d := range directions {
		if lower, objection := l.walk(d); lower != nil || objection != nil {
			return lower, objection
		}
	}
	return nil, nil
}

// walk goes along d until the function turns, and returns the lowest point if it
// is clearly lower. A function that neither falls nor turns has no minimum.
func (l *secondLook) walk(d []float64) (lower *Point, objection error) {
	steepness := func(p *Point) float64 { return -dot(p.slope, d) / maxAbs(d) }
	first, last, sloping := l.firstShare(d, max(10*l.scales.tol, 1e-8)), l.at, l.scales.start
	// A coordinate at zero has no size, so a slope that steepens is followed until f shows it.
	for step, steepens := first, false; step < max(4, 2*first) || steepens && lower == nil && step < 1/leastShare; step *= 4 {
		if steepness(last) > 0 {
			sloping = last
		}
		next := l.f.try(along(l.at.X, step, d))
		if next == nil || clearlyLower(last, next) || steepness(next) < 0 {
			return l.unlessRounding(lower), nil
		}
		last, steepens = next, steepness(next) > 2*steepness(last)
		if !l.scales.negligible(l.at, next) {
			lower = next
		}
	}
	switch {
	case lower != nil:
		return lower, nil
	case steepness(last) == 0:
		return nil, l.underflow(sloping, last, steepness)
	case steepness(last) < steepness(l.at)/2: // a slope that does not fade is rounding error
		return nil, l.fadingSlope(d)
	}
	return nil, nil
}

// unlessRounding drops a lower point that gains no more than rounding the coordinates could, were those near zero of their
// usual size. Just beside a valley of zeros, a move along it takes a large share off f, again and again.
func (l *secondLook) unlessRounding(lower *Point) *Point {
	rounding := epsilon * l.at.variation(l.scales.finalSizes(l.at))
	if lower != nil && l.scales.vanished(l.at) && l.at.F-lower.F <= rounding {
		return nil
	}
	return lower
}

// firstShare returns the share of d at which a walk begins: the one given, unless the gradient stops being linear sooner.
func (l *secondLook) firstShare(d []float64, share float64) float64 {
	first, linearity := share, &l.scales.linearity
	for j, radius := range linearity.radius {
		if isFinite(radius) {
			first = min(first, max(share*l.scales.travelled(j), 2*linearity.shortest[j])/math.Abs(d[j]))
		}
	}
	return max(first, leastShare)
}

// unturned takes the first step of the walks down all the axes at once, and returns those along which the slope has not turned.
func (l *secondLook) unturned(axes []int) []int {
	x := slices.Clone(l.at.X)
	for _, j := range axes {
		if slope := l.at.slope[j]; slope != 0 {
			length := l.scales.searchLength(l.at, j)
			x[j] -= math.Copysign(length, slope) * l.firstShare(axis(len(x), j, length), max(10*l.scales.tol, 1e-8))
		}
	}
	next := l.f.try(x)
	return slices.DeleteFunc(axes, func(j int) bool { return next != nil && crossesZero(l.at.slope[j], next.slope[j]) })
}
