package optimize

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lists"
)

// A basin is evidence that a point lies beside a strict local minimum, and a way to tell how far from it.
//
// Displace x by a random u, and see how the gradient changes. Then solve for the step that changes it so, by conjugate
// gradients on much shorter differences. They recover u only if the gradient is linear over that distance and the Hessian
// is positive definite, since they never reduce the error along an eigenvector whose curvature is zero or less.
// Preconditioned with what the method has learned, they need few steps, however many the variables.
type basin struct {
	at    *Point
	reach []float64 // how far it was explored in each coordinate
	fixed []int
	found bool

	inverse linearMap // the method's estimate of the inverse Hessian
	stretch float64   // the most by which that was seen to understate a distance
	steps   int       // that the solve took
}

const (
	// leastReach is the share of a coordinate's size at which errors of rounding and of curvature are about equal.
	leastReach = 0x1p-24
	// These are errors in all of u together, beside the reach in one coordinate. The chance
	// that u has less than some error along an oblique direction is about that error.
	certain, recovered, doubtful = 2e-4, 0.002, 0.1
	// margin multiplies the stretch. On random quadratics, no distance was more than 2.1 times the stretched step.
	margin = 2.5
	// wideStretch shows a direction of which the method knows little, and mostStretch one of which differences say nothing.
	wideStretch, mostStretch = 1e3, 1e10
	// mostIdleSteps in a row may leave the error as it was, or half of all so far.
	mostIdleSteps = 8
)

// probe looks for a basin that reaches so far in each coordinate.
func (c curvature) probe(at *Point, inverse linearMap, reach []float64) *basin {
	fixed := lists.Filter(c.f.stronglyActive(at), func(j int) bool { return at.slope[j] == 0 })
	b := &basin{at: at, reach: reach, fixed: fixed, inverse: restrict(inverse, fixed), stretch: 1}
	if b.found = len(fixed) == len(at.X); b.found {
		return b
	}
	// What is left may be a flat direction that u hardly had, or only the error of the differences.
	// Magnifying it and displacing along it tells which.
	if left := c.recover(b, c.randomMove(b), recovered, doubtful); left != nil {
		shares := quotient(left, b.reach)
		c.recover(b, scaled(1/maxAbs(shares), left), min(doubtful*norm(shares), recovered)/maxAbs(shares), 0)
	}
	return b
}

// recover finds the basin if it can solve for the displacement u to within enough. It returns the error
// instead if that is within doubt, but has stopped shrinking or lies where f is much flatter than it has seen.
func (c curvature) recover(b *basin, u []float64, enough, doubt float64) (suspect []float64) {
	displaced := c.displace(b.at, u)
	if displaced == nil {
		return nil
	}
	u, change := difference(displaced.X, b.at.X), difference(displaced.Grad, b.at.Grad)
	zeroAt(change, b.fixed)
	guess, first := make([]float64, len(u)), norm(quotient(u, b.reach))
	earlier, steps, idle := math.Inf(1), 0, 0
	watch := func(x, residual []float64) (done bool) {
		left, foundBefore := difference(u, x), b.found
		b.inverse(guess, residual)
		length, stretch := norm(quotient(left, b.reach)), maxAbs(quotient(left, b.reach))/maxAbs(quotient(guess, b.reach))
		if steps, idle = steps+1, idle+1; math.Abs(length-earlier) > length/10 {
			earlier, idle = length, 0
		}
		if !foundBefore && length > certain && length <= doubt && (stretch > 4*b.stretch || idle > 1 && length > enough) {
			suspect = left
			return true
		}
		if b.found = length <= enough; b.found {
			return foundBefore || b.stretch <= wideStretch // a solve may pass u on its way along a flat direction
		}
		b.stretch = max(b.stretch, stretch)
		curved := dot(left, residual) > 0 && b.stretch <= mostStretch // along the error
		return !curved || length > 10*first || idle > max(mostIdleSteps, steps/2)
	}
	if !watch(make([]float64, len(u)), change) {
		solved := c.solveIn(b, b.at, CG{Tol: epsilon, Stop: watch, MaxIterations: min(len(u)+3, c.mostSteps())}, change)
		b.steps, b.found = b.steps+solved.Iterations, b.found && solved.Concave == nil
	}
	return suspect
}

// mostSteps keeps a probe below the cost of the descent, which the same spectrum has governed.
func (c curvature) mostSteps() int { return max(20, int(c.f.account.passes()/2)) }

// randomMove moves each free coordinate by at least half its reach, either way. No two shares are alike, since a saddle
// that a run can reach is most often between interchangeable variables. It is nil if a size may be no guide to a scale.
func (c curvature) randomMove(b *basin) []float64 {
	x, random := b.at.X, seeded(c.seed)
	u := make([]float64, len(x))
	for j, rank := range random.Perm(len(x)) {
		if _, fixed := slices.BinarySearch(b.fixed, j); fixed {
			continue
		}
		if c.scales.farFromOrigin(b.at, j) {
			return nil
		}
		share := 0.5 + (float64(rank)+random.Float64()/2)/float64(2*len(x))
		u[j] = math.Copysign(share*b.reach[j], random.NormFloat64())
		if lower, upper := c.f.bounds(j); x[j]+u[j] < lower || x[j]+u[j] > upper {
			u[j] = -u[j]
		}
	}
	return u
}

// displace returns the point that is u away, or nil if there is none or its value belies the gradient.
func (c curvature) displace(at *Point, u []float64) *Point {
	if u == nil {
		return nil
	}
	next := c.f.try(along(at.X, 1, u))
	if next == nil {
		next = c.f.try(along(at.X, -1, u))
	}
	if next == nil {
		return nil
	}
	rise := dot(along(at.Grad, 1, next.Grad), difference(next.X, at.X)) / 2
	rounding := 4*at.noise() + 1e-12*(math.Abs(c.scales.start.F-at.F)+at.sensitivity())
	if math.Abs(next.smooth-at.smooth-rise) > math.Abs(rise)/2+rounding {
		return nil
	}
	return next
}

// solveIn solves Hx = v in a basin's free coordinates. Its probe stands in for a measurement of linearity.
func (c curvature) solveIn(b *basin, at *Point, solver CG, v []float64) Solution {
	// These sizes make its steps a sixteenth of the reach.
	hessian := (&differences{f: c.f, at: at, sizes: scaled(1/(16*math.Sqrt(at.gradientError())), b.reach)}).forward
	if at.Hessian != nil {
		hessian = c.f.hessian(at)
	}
	solver.Precondition = b.inverse
	defer c.f.forgive(errHessianNotFinite)
	return c.f.solve(solver, restrict(hessian, b.fixed), v)
}

// holdsAt reports whether the probe's answer still stands. One that failed is not worth repeating nearby.
func (b *basin) holdsAt(at *Point) bool {
	moved := maxAbs(quotient(difference(at.X, b.at.X), b.reach))
	if !b.found {
		return moved <= nearby/leastReach
	}
	return moved <= 1 && !slices.ContainsFunc(b.fixed, func(j int) bool { return at.slope[j] != 0 || at.X[j] != b.at.X[j] })
}

// findBasin reports whether a point is in one. It does not look until the method's own step is short enough.
func (c *stationarity) findBasin(at *Point) bool {
	if c.memory == nil || len(at.X) == 0 {
		return false
	}
	if c.basin == nil || !c.basin.holdsAt(at) {
		own := c.modelOfStep(at, c.f.permitted(at, c.memory.direction(at.slope, nil)))
		if !c.reached(at, own) && !(c.stalled && own.distance <= maxRoundingStep) {
			return false
		}
		share := max(leastReach, 16*own.distance)
		if at.differenced { // its tolerance is so loose that such a reach would bend
			share = max(16*leastReach, 2*own.distance)
		}
		c.basin = c.probe(at, c.memory.inverse(), scaled(share, c.scales.probeSizes(at)))
		// Longer steps rise above more noise, and another try costs far less than what would follow.
		dear := len(at.X) > fewVariables || at.differenced
		if !c.basin.found && dear && share < perturbation && c.basin.steps < c.mostSteps()/2 {
			c.basin = c.probe(at, c.memory.inverse(), scaled(perturbation, c.scales.coarseSizes(at)))
		}
	}
	return c.basin.found
}

// modelInBasin returns the method's step, stretched so that it errs on the long side of Newton's.
// If that margin might never be met, it solves for Newton's step in as many iterations as the probe took.
func (c *stationarity) modelInBasin(at *Point) model {
	b, downhill, step := c.basin, scaled(-1, at.slope), make([]float64, len(at.X))
	b.inverse(step, downhill)
	m := c.modelOfStep(at, scaled(margin*b.stretch, step))
	if !c.reached(at, m) && (c.stalled || b.stretch > wideStretch && c.reached(at, c.modelOfStep(at, scaled(wideStretch, step)))) {
		if solved := c.solveIn(b, at, CG{Tol: epsilon, MaxIterations: b.steps + 1}, downhill); solved.Iterations > 0 {
			m = c.modelOfStep(at, solved.X)
		}
	}
	m.inBasin = true
	return m
}

func (c *stationarity) modelOfStep(at *Point, step []float64) model {
	distance := c.scales.distance(at, step, 0.01)
	return model{step: step, distance: distance, gap: distance}
}
