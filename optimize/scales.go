package optimize

import (
	"cmp"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lists"
)

// scales are what a run has learned of each coordinate's size. Every test of whether a step is
// small goes through them, which makes it independent of the user's units and origin.
type scales struct {
	tol       float64   // the run's tolerance, unless that is finer than x can be written
	start     *Point    // nil outside a run
	largest   []float64 // the largest absolute value that each coordinate has had
	overall   float64   // the largest of those
	furthest  []float64 // the furthest that each has been from the start
	linearity linearity
	trail     trail
}

func (s *scales) observe(at *Point) {
	for j, x := range at.X {
		if size := math.Abs(x); size > s.largest[j] {
			s.largest[j], s.overall = size, max(s.overall, size)
		}
	}
	if at.Gap == nil { // a proof has no use for it
		for j, x := range at.X {
			s.furthest[j] = max(s.furthest[j], math.Abs(x-s.start.X[j]))
		}
	}
}

func (s *scales) clone() scales {
	clone := *s
	clone.largest, clone.furthest = slices.Clone(s.largest), slices.Clone(s.furthest)
	return clone
}

// forgetSince forgets the places that were observed since a clone was made.
func (s *scales) forgetSince(clone scales) {
	s.largest, s.overall, s.furthest, s.trail = clone.largest, clone.overall, clone.furthest, clone.trail
}

// sizes returns a unit for each coordinate, to take differences in. It is the coordinate's value, unless
// that is near zero by the standard of the run so far, or the gradient stops being linear much sooner.
func (s *scales) sizes(at *Point) []float64 {
	sizes := make([]float64, len(at.X))
	for j, x := range at.X {
		sizes[j] = min(orOne(max(math.Abs(x), 1e-3*s.extent(j))), s.linearity.radiusAt(j, x))
	}
	return sizes
}

// finalSize is the size of coordinate j at x: its value, or near zero a share of its extent.
// The extent counts up to 1, so that a start from far away does not cost precision.
func (s *scales) finalSize(j int, x, share float64) float64 {
	return orOne(max(math.Abs(x), share*min(s.extent(j), 1)))
}

// finalSizes are those by which a [basin] is explored. Differences cannot resolve a small coordinate so finely.
func (s *scales) finalSizes(at *Point) []float64 {
	if at.differenced {
		return s.coarseSizes(at)
	}
	return lists.Map(lists.UpTo(len(at.X)), func(j int) float64 { return s.finalSize(j, at.X[j], 0.01) })
}

// probeSizes shorten the final ones for a coordinate that has moved little for its size. The function may change over that
// distance, while rounding goes by the size, and their geometric mean balances the two.
func (s *scales) probeSizes(at *Point) []float64 {
	sizes := s.finalSizes(at)
	for j, size := range sizes {
		if moved := 10 * s.travelled(j); moved > 0 && moved < size && !at.differenced {
			sizes[j] = math.Sqrt(size * moved)
		}
	}
	return sizes
}

// coarseSizes give a small coordinate its whole extent, so that a step in it rises above noise.
func (s *scales) coarseSizes(at *Point) []float64 {
	return lists.Map(lists.UpTo(len(at.X)), func(j int) float64 { return s.finalSize(j, at.X[j], 1) })
}

// extent is the largest size that coordinate j has had. One that began at zero may
// since have gathered only rounding error, so it borrows from the others, up to 1.
func (s *scales) extent(j int) float64 {
	if s.largest[j] > 0 && s.start.X[j] == 0 {
		return max(s.largest[j], min(s.overall, 1))
	}
	return s.largest[j]
}

// travelled is the furthest that coordinate j has been from the start.
func (s *scales) travelled(j int) float64 {
	if s.start.X[j] == 0 {
		return s.extent(j)
	}
	return s.furthest[j]
}

// searchLength is how far to search along coordinate j for a lower point.
func (s *scales) searchLength(at *Point, j int) float64 {
	return orOne(max(math.Abs(at.X[j]), cmp.Or(math.Abs(s.start.X[j]), s.extent(j))))
}

// inSearchLengths returns the largest entry of d, as a multiple of its coordinate's [scales.searchLength].
func (s *scales) inSearchLengths(at *Point, d []float64) (largest float64) {
	for j, move := range d {
		largest = max(largest, math.Abs(move)/s.searchLength(at, j))
	}
	return largest
}

// farFromOrigin reports whether coordinate j has moved little for its distance from zero.
func (s *scales) farFromOrigin(at *Point, j int) bool { return s.furthest[j] < 1e-6*math.Abs(at.X[j]) }

// vanished reports whether f is as good as zero, beside how far it has fallen.
func (s *scales) vanished(at *Point) bool { return math.Abs(at.F) <= lostInFall(s.start.F, at.F) }

// floorNoise is how much f may vary along the floor of a level valley, which rounding x keeps a point just off.
func (s *scales) floorNoise(at *Point) float64 { return at.noise() + 1e5*lostInFall(s.start.F, at.F) }

// escaped reports whether a point is so far out that the start is lost in rounding.
func (s *scales) escaped(at *Point) bool { return maxAbs(at.X)*epsilon > orOne(maxAbs(s.start.X)) }

func endEscaped(p *Problem, f float64, x []float64) error {
	return endAs(Unbounded, "%s as a coordinate grew to %.3g", p.fell(f), maxAbs(x))
}

// roundingUnit is the size of which coordinate j's rounding error is taken to be a few hundred epsilons. That allows for
// the arithmetic that follows. Far from the origin it would hide real differences, so there it is a few epsilons.
func (s *scales) roundingUnit(at *Point, j int) float64 {
	x := math.Abs(at.X[j])
	return min(x, x/128+s.linearity.radiusAt(j, at.X[j]))
}

// relative returns the largest change that step makes in a coordinate, as a share of its size. One that changes by
// more than the share vanishing may be on its way to zero, with no size of its own, so it gets a small part of its extent.
func (s *scales) relative(at *Point, step []float64, vanishing float64) float64 {
	largest, part := 0.0, max(s.tol, epsilon/s.tol)
	for j, d := range step {
		size := math.Abs(at.X[j])
		if d = math.Abs(d); d > vanishing*size {
			size = max(size, part*s.extent(j))
		}
		if d != 0 {
			largest = max(largest, d/size)
		}
	}
	return largest
}

// distance is like [scales.relative]. A coordinate that ends near zero would need many more
// digits than the others, so once f cannot show a step's gain, it goes by [scales.finalSizes].
func (s *scales) distance(at *Point, step []float64, vanishing float64) float64 {
	distance := s.relative(at, step, vanishing)
	if at.differenced || math.Abs(dot(at.slope, step)) <= max(at.noise(), lostInFall(s.start.F, at.F)) {
		return min(distance, maxAbs(quotient(step, s.finalSizes(at))))
	}
	return distance
}

// short reports whether a step is within a share of the distance travelled in every coordinate,
// or else too fine to be written. Unlike [scales.relative], it does not depend on the origin.
func (s *scales) short(at *Point, step []float64, share float64) bool {
	for j, d := range step {
		if math.Abs(d) > max(share*s.travelled(j), 2*epsilon*math.Abs(at.X[j])) {
			return false
		}
	}
	return true
}

// negligible reports whether what a move gains may be rounding error, or is within the tolerance.
func (s *scales) negligible(from, to *Point) bool {
	gain, move, tol := from.F-to.F, difference(to.X, from.X), max(s.tol, DefaultTol)
	switch {
	case !clearlyLower(to, from) || gain <= epsilon*from.sensitivity():
		return true
	case gain <= mostRounding*math.Abs(from.F) && s.relative(from, move, 0) <= maxRoundingStep:
		return true // a run that began near here has not seen how large the terms of f are
	}
	return gain <= tol*tol*(s.start.F-from.F) && s.short(from, move, max(nearby, 10*tol))
}

// steepestStep returns a step of steepest descent, for use when nothing is known of the curvature.
func (s *scales) steepestStep(at *Point) []float64 {
	steepest, gradient := maxAbs(at.slope), norm(at.slope)
	length := s.firstLength(at, orOne(maxAbs(at.X)), gradient*(gradient/steepest))
	return lists.Map(at.slope, func(g float64) float64 { return -g / steepest * length })
}

// firstLength returns how far to move a coordinate of this size, when f falls at this rate for each unit that it moves.
// Half the size does not depend on units, but far from the origin it would overshoot the valley. So the step
// predicts a fall of at most a quarter of f, and a search may lengthen it. A proof of the gap makes any length safe.
func (s *scales) firstLength(at *Point, size, rate float64) float64 {
	if s.start.Gap != nil || at.F == 0 {
		return size / 2
	}
	return min(size/2, max(math.Abs(at.F)/4/rate, 64*epsilon*size))
}
