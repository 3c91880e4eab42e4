package optimize

import (
	"math"
	"slices"
)

const (
	sufficientDecrease = 1e-4 // c₁ of Nocedal and Wright, section 3.1
	looseSearch        = 0.9  // their c₂, the share of the slope that a search may leave
	closeSearch        = 0.1  // c₂ for a search that has to be nearly exact
	mostNoise          = 1e-7 // the share of the fall so far that a search may put down to noise
	maxTrials          = 100
	maxBlindTrials     = 10 // of those, between two points that f cannot tell apart
)

// armijo backtracks from a step of one until the function has fallen enough.
func armijo(f *evaluator, from *Point, d []float64) *Point {
	line := newLine(f, from, d)
	step := 1.0
	for trials := 0; trials < maxTrials && f.err == nil && line.moves(line.origin, step); trials++ {
		t := line.try(step)
		if line.decreases(t) {
			return t.at
		}
		step = min(line.interpolate(line.origin, t), step/2)
	}
	return from
}

// wolfe searches for a step that meets the strong Wolfe conditions (Nocedal and Wright, algorithms 3.5 and 3.6).
// Failing that it returns a point that is lower, or else from itself.
func wolfe(f *evaluator, from *Point, d []float64, c2 float64) *Point {
	line := newLine(f, from, d)
	// An acceptable step lies between short, where f still falls, and long.
	short, long := line.origin, trial{step: math.Inf(1)}
	step, growth, blind := 1.0, 4.0, 0
	for trials := 0; trials < maxTrials && f.err == nil && line.origin.slope < 0; trials++ {
		bracketed := !math.IsInf(long.step, 1)
		if bracketed && math.Abs(long.f-short.f) <= line.noise {
			blind++
		}
		if bracketed && !line.moves(short, step) || blind > maxBlindTrials {
			break
		}
		switch t := line.try(step); {
		case bracketed && line.showsNoise(t, long):
			from.Rounding = 4 * (t.f - from.F)
			return wolfe(f, from, d, c2)
		case !line.decreases(t) || t.f > short.f+line.noise:
			long = t
		case t.projected || math.Abs(t.slope) <= -c2*line.origin.slope:
			return t.at
		case t.slope > 0:
			long = t
		default:
			short = t
		}
		if math.IsInf(long.step, 1) {
			step, growth = step*max(growth, line.secant(short)), 2*growth
		} else {
			step = line.between(short, long)
		}
	}
	if slices.Equal(short.at.X, from.X) {
		return from
	}
	return short.at
}

// A line is the function along one direction.
type line struct {
	f      *evaluator
	d      []float64
	origin trial
	noise  float64
}

type trial struct {
	step, f, slope float64
	at             *Point
	projected      bool // some coordinate has stopped at a breakpoint
}

func newLine(f *evaluator, from *Point, d []float64) line {
	d = f.permitted(from, d)
	return line{f: f, d: d, noise: from.noise(), origin: trial{f: from.F, slope: dot(from.slope, d), at: from}}
}

func (l line) try(step float64) trial {
	from := l.origin.at
	x := along(from.X, step, l.d)
	projected := l.f.stopAtBreakpoints(from, x)
	at := ifFinite(func(x []float64) *Point { return l.f.evaluate(from.source, x) }, x)
	if at == nil {
		return trial{step: step, f: math.Inf(1), slope: math.NaN()}
	}
	if math.Abs(at.F-from.F) <= from.Rounding && l.f.general(from) { // what a search has learned holds for as long as f stays
		at.Rounding = max(at.Rounding, from.Rounding)
	}
	return trial{step: step, f: at.F, slope: dot(at.slope, l.d), at: at, projected: projected}
}

// moves reports whether the line descends and step gives another point than t's.
func (l line) moves(t trial, step float64) bool {
	for j, x := range l.origin.at.X {
		if x+step*l.d[j] != x+t.step*l.d[j] {
			return l.origin.slope < 0
		}
	}
	return false
}

// decreases is Armijo's condition. Near a minimum the change in f is lost in
// rounding long before the slope is, so there it takes the form that Hager and
// Zhang (2005) gave it, which is the same for a quadratic and uses slopes only.
func (l line) decreases(t trial) bool {
	if t.projected {
		predicted := dot(l.origin.at.slope, difference(t.at.X, l.origin.at.X))
		return predicted < 0 && l.f.rise(l.origin.at, t.at) <= sufficientDecrease*predicted
	}
	change := t.f - l.origin.f
	if math.Abs(change) <= l.noise {
		return t.slope <= (2*sufficientDecrease-1)*l.origin.slope
	}
	return change <= sufficientDecrease*t.step*l.origin.slope
}

// showsNoise reports whether f is noisier than was thought, as a small difference of large terms is. It has risen by a
// trifle over a short step, far more than its slopes allow. A wrong gradient does that too, but in proportion to the step.
func (l line) showsNoise(t, longer trial) bool {
	from, s := l.origin.at, l.f.scales
	rise := t.f - from.F
	return rise > l.noise && rise <= mostNoise*(s.start.F-from.F) && l.f.general(from) && !from.differenced &&
		rise > 4*t.step*max(-l.origin.slope, math.Abs(t.slope)) && rise/t.step > 4*math.Abs(longer.f-from.F)/longer.step &&
		s.short(from, scaled(longer.step, l.d), nearby)
}

// rise returns the change in f between two points. Where rounding hides it, it
// comes from the gradients, by the trapezoid rule.
func (c *constraints) rise(from, to *Point) float64 {
	if !to.finite() {
		return math.Inf(1)
	}
	if change := to.F - from.F; math.Abs(change) > from.noise() {
		return change
	}
	change := 0.0
	for j, x := range from.X {
		change += (from.Grad[j]+to.Grad[j])/2*(to.X[j]-x) + c.weight(j)*(math.Abs(to.X[j])-math.Abs(x))
	}
	return change
}

// secant returns the multiple of a step that is too short at which the slope would be zero, up to 100.
func (l line) secant(short trial) float64 {
	if !l.f.general(l.origin.at) || short.slope <= l.origin.slope {
		return 0
	}
	return min(l.origin.slope/(l.origin.slope-short.slope), 100)
}

// between returns the next step to try. Where the line has bent at a bound, the cubic would creep
// up to that bound over many searches, so it is tried at once.
func (l line) between(short, long trial) float64 {
	step, from := l.interpolate(short, long), l.origin.at
	if long.projected && l.f.general(from) {
		if bend := l.f.stepToBound(from.X, l.d) * (1 + 4*epsilon); step < bend && bend < 0.9*long.step {
			return bend
		}
	}
	return step
}

// interpolate returns the minimum of the cubic through two trials (Nocedal and
// Wright, equation 3.59), kept a tenth of the interval away from its ends.
func (l line) interpolate(a, b trial) float64 {
	width := b.step - a.step
	if math.IsInf(b.f, 1) {
		return a.step + width/10
	}
	d1 := a.slope + b.slope - 3*(b.f-a.f)/width
	d2 := math.Sqrt(d1*d1 - a.slope*b.slope)
	share := 1 - (b.slope+d2-d1)/(b.slope-a.slope+2*d2)
	if math.Abs(b.f-a.f) <= l.noise && b.slope > 0 { // only the slopes mean anything
		share = a.slope / (a.slope - b.slope)
	}
	if math.IsNaN(share) {
		share = 0.1
	}
	return a.step + width*min(max(share, 0.1), 0.9)
}
