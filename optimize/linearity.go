package optimize

import (
	"cmp"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// linearity has, for each coordinate, the radius within which the gradient is linear. A coordinate's value is the first
// guess at the distance over which the function changes. For one that is far from its origin, such as a date in
// seconds, that guess is much too long, and the radius corrects it.
type linearity struct {
	at        *Point    // where it was measured, or nil
	neighbour *Point    // the end of the last long step that moved every coordinate
	radius    []float64 // infinite unless it is a small part of the coordinate's size
	shortest  []float64 // of the long steps
	shortened bool      // some step had to be shortened
}

// radiusAt returns the radius for coordinate j at x. The measurement says less the further x has moved.
func (l *linearity) radiusAt(j int, x float64) float64 {
	if l.at == nil {
		return math.Inf(1)
	}
	return l.radius[j] + math.Abs(x-l.at.X[j])
}

// turns reports whether the long step has already shown that the slope along axis j changes sign close by.
func (l *linearity) turns(j int) bool {
	if isFinite(l.radius[j]) || !l.neighbour.finite() {
		return false
	}
	change, move := l.neighbour.Grad[j]-l.at.Grad[j], l.neighbour.X[j]-l.at.X[j]
	return math.Abs(change) > 4*math.Abs(l.at.slope[j]) && math.Abs(change*move) > 10*epsilon*l.at.noise()
}

// slopesNearby reports whether the derivative by coordinate j is anything but zero close by.
func (l *linearity) slopesNearby(j int) bool {
	return isFinite(l.radius[j]) || l.neighbour.finite() && l.neighbour.Grad[j] != 0
}

const (
	perturbation = 0x1p-14 // the share of its size by which a coordinate moves, to see whether it matters
	shortening   = 32      // the factor by which a step that is too long is cut
)

// measureLinearity takes a long step and a short one, and shortens them in each coordinate until its derivative changes
// at one rate over both. It costs two evaluations if none needs shortening, and leaves the result in the scales.
func measureLinearity(f *evaluator, at *Point) {
	const maxRounds = 12
	if f.scales.linearity.at == at || at.Gap != nil || at.differenced || at.source != &f.whole || f.err != nil {
		return
	}
	f.scales.linearity = linearity{}
	step := f.scales.sizes(at)
	for j, x := range at.X {
		lower, upper := f.bounds(j)
		step[j] = min(step[j]*perturbation*jitter(j), max(x-lower, upper-x)/2)
		if x+step[j] > upper {
			step[j] = -step[j]
		}
	}
	first := slices.Clone(step)
	l := linearity{at: at, radius: slices.Repeat([]float64{math.Inf(1)}, len(step)), shortest: make([]float64, len(step))}
	// The short step is very short at first, since many functions look linear again from far away.
	for round, share := 1, 0x1p-16; ; round, share = round+1, min(share*shortening, 0.5) {
		movesAll := true
		for j, x := range at.X {
			step[j] = cmp.Or((x+share*step[j]-x)/share, step[j]) // rounding would set the two steps on different lines
			l.shortest[j] = cmp.Or(math.Abs(step[j]), l.shortest[j])
			movesAll = movesAll && (step[j] != 0 || first[j] == 0)
		}
		near, far := f.at(f.clamp(along(at.X, share, step))), f.at(f.clamp(along(at.X, 1, step)))
		if movesAll {
			l.neighbour = far
		}
		suspects := slices.DeleteFunc(nonlinear(at, near, far, share), func(j int) bool { return tooShort(step[j], at.X[j]) })
		switch {
		case f.err != nil:
			return
		case len(suspects) == 0 || round == maxRounds:
			for _, j := range suspects { // such as x³ at zero, which has no scale
				l.radius[j] = math.Abs(first[j])
			}
			f.scales.linearity = l
			return
		case share < 0.5 && mostlyUnchanged(at, near, suspects):
			share = 0.5
		default:
			l.shorten(f.scales, step, suspects)
		}
	}
}

// tooShort reports whether a step from x could not be shortened and still be written well.
func tooShort(step, x float64) bool { return math.Abs(step) <= 1024*epsilon*math.Abs(x) }

// mostlyUnchanged reports whether a step left most of some derivatives as they were, as it may in float32.
func mostlyUnchanged(from, to *Point, coordinates []int) bool {
	same := func(j int) bool { return to.Grad[j] == from.Grad[j] }
	return to.finite() && 2*len(lists.Filter(coordinates, same)) > len(coordinates)
}

// shorten cuts the longest steps first, since too long a step makes other coordinates' derivatives nonlinear too. So it
// also suspects any step that is long because its origin is far, and drops one that is far longer than the suspects'.
func (l *linearity) shorten(s *scales, step []float64, suspects []int) {
	l.shortened = true
	far := func(j int) bool { return s.farFromOrigin(l.at, j) && !tooShort(step[j], l.at.X[j]) }
	suspects = append(suspects, where(len(step), far)...)
	longest := maxAbs(kernel.Pick(step, suspects))
	if maxAbs(step) > longest*shortening {
		for j, d := range step {
			if math.Abs(d) > longest*shortening {
				step[j] = 0
			}
		}
		return
	}
	for _, j := range suspects {
		if length := math.Abs(step[j]); length > longest/shortening {
			l.radius[j], step[j] = length, step[j]/shortening
		}
	}
}

// nonlinear lists the coordinates whose derivatives change at one rate on the way
// to far, and at another on the way to near, which is a share of that way.
func nonlinear(at, near, far *Point, share float64) []int {
	if !isFinite(near.F) || !isFinite(far.F) {
		return lists.UpTo(len(at.Grad))
	}
	// From the bottom of a narrow well both steps land on level ground, and only f shows it.
	jump := math.Abs(near.F - at.F)
	leftWell := jump > 10*math.Abs(far.F-near.F)+4*at.noise()
	return where(len(at.Grad), func(j int) bool {
		g := at.Grad[j]
		excess, length := math.Abs(far.Grad[j]-g-(near.Grad[j]-g)/share), math.Abs(far.X[j]-at.X[j])
		linear := excess <= 0.1*math.Abs(far.Grad[j]-g)+64*epsilon*math.Abs(g)/share || excess*length <= epsilon*at.noise()
		return !linear || leftWell && math.Abs(near.Grad[j])*length <= epsilon*jump
	})
}

// jitter is a little under 1 and differs between coordinates, so that a step in all of them does not follow a valley.
func jitter(j int) float64 {
	_, fraction := math.Modf(float64(j+1) * math.Phi)
	return 1 - fraction/8
}
