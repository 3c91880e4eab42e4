package optimize

import "math"

// stationarity is the criterion for a problem that proves nothing. A short
// step or a small gradient shows only that a method is slow or that the units
// are small. So when the steps have become short it works out Newton's step,
// the distance to the stationary point in the units of x, and judges by that.
// In a [basin], a method that has learned the curvature supplies that step.
type stationarity struct {
	curvature
	result  *Result
	trigger float64   // a step this short is worth a check
	step    []float64 // scratch
	last    model     // of the latest check
	memory  *history  // the method's own, or nil
	basin   *basin    // of the latest probe, or nil
	stalled bool      // the method has stopped making progress
}

const (
	// nearby is the longest step, as a share of a size or of the distance travelled, that leads to much the same place.
	nearby = 1e-3
	// maxRoundingStep is the longest relative step to put down to rounding without further
	// evidence. It is less than that of exp(−x) just before it underflows.
	maxRoundingStep = 1e-4
)

var errStepWithinTol = endAs(Converged, "Newton's step is within the tolerance")

func (c *stationarity) check(previous, at *Point) error {
	if at.Grad == nil { // see [SparseTerms.Value]
		return nil
	}
	if maxAbs(at.slope) == 0 {
		c.result.Gap, c.last = 0, model{inBasin: c.findBasin(at)}
		if at.differenced {
			return c.endByDifferences(at)
		}
		if maxAbs(at.Grad) > 0 {
			return endAs(Converged, "no move that is allowed leads downhill")
		}
		return endAs(Converged, "the gradient is zero")
	}
	if previous == nil {
		return nil
	}
	c.step = append(c.step[:0], at.X...)
	axpy(-1, previous.X, c.step)
	moved := c.scales.distance(at, c.step, 0)
	switch next := moved * min(1, norm(at.slope)/norm(previous.slope)); { // steps shrink as the slope does
	case next <= max(100*c.scales.tol, 1e-5) && c.findBasin(at):
	case moved <= c.trigger && (c.basin != nil || c.memory == nil && !at.differenced):
		c.trigger = moved / 10
	default:
		return nil
	}
	if err := c.measureUpTo(at, 2*c.scales.tol); err != nil {
		return err
	}
	switch {
	case at.differenced && (!c.last.inBasin || c.reached(at, c.last) && c.gainsLittle(at, c.last)):
		return c.endByDifferences(at)
	case !at.differenced && c.reached(at, c.last):
		return errStepWithinTol
	}
	return nil
}

// measure solves for Newton's step, and records the gap.
func (c *stationarity) measure(at *Point) error { return c.measureUpTo(at, math.Inf(1)) }

func (c *stationarity) measureUpTo(at *Point, longest float64) error {
	switch {
	case c.findBasin(at):
		c.last = c.modelInBasin(at)
	case at.differenced: // second differences are too rough for the rest
		c.last = noModel
	default:
		c.last = c.model(at, longest)
	}
	c.result.Gap = c.last.gap
	return c.f.err
}

// reached reports whether Newton's step is within the tolerance. Any step is small beside a coordinate that is
// far from its origin, so it must also gain next to nothing, or be as small beside the distance travelled.
func (c *stationarity) reached(at *Point, m model) bool {
	s, tol := c.scales, c.scales.tol
	if m.gap > tol {
		return false
	}
	gain := math.Abs(dot(at.slope, m.step))
	return gain <= max(at.noise(), tol*tol*math.Abs(at.F)) || s.short(at, m.step, 0) ||
		gain <= tol*tol*math.Abs(s.start.F-at.F) && (gain <= tol*math.Abs(at.F) || s.short(at, m.step, tol))
}

func (c *stationarity) checkStalled(at *Point) (*Point, error) {
	c.stalled = true
	err := c.measure(at)
	if at.differenced && c.reached(at, c.last) {
		return at, c.endByDifferences(at)
	}
	if at.differenced || c.last.step == nil || c.last.distance > nearby && !c.lostInRounding(at, c.last) {
		return at, err
	}
	// A wrong gradient would not have led f to zero. At a singular zero each of Newton's steps gains little, for a long solve.
	singularZero := c.basin != nil && !c.last.inBasin && c.scales.vanished(at)
	if !c.last.inBasin && !singularZero && wrongDerivative(c.f, at) != nil {
		return at, nil //nolint:nilerr // the run reports it
	}
	polished, m := at, c.last
	if !singularZero || len(at.X) <= fewVariables || m.distance > maxRoundingStep {
		polished, m = c.polish(at, m)
	}
	if c.f.err != nil {
		return at, c.f.err
	}
	c.result.Gap = m.gap
	return polished, c.judgePolished(polished, m)
}

// polish takes Newton's steps for as long as they shrink. The gradient may still
// resolve what f cannot, and they stop only when it, too, is rounding error.
func (c *stationarity) polish(at *Point, m model) (*Point, model) {
	for !c.reached(at, m) {
		next := c.f.at(c.f.project(at, 1, m.step))
		if !next.finite() || !c.scales.negligible(next, at) || c.measure(next) != nil {
			break
		}
		if !(c.last.distance < m.distance/2 || isFinite(c.last.gap) && !isFinite(m.gap)) {
			break
		}
		at, m = next, c.last
	}
	return at, m
}

// judgePolished returns the ending at a point that Newton's steps cannot improve, or nil if the cause is unknown.
func (c *stationarity) judgePolished(at *Point, m model) error {
	switch {
	case c.reached(at, m):
		return errStepWithinTol
	case m.tooCoarse != nil || !c.lostInRounding(at, m):
		return m.tooCoarse
	case c.visibleGain(at, m) > 0 && !c.scales.short(at, m.step, nearby): // an exponential can fall far and have far to go
	case m.onlyRounding || isFinite(m.gap) && c.scales.distance(at, m.step, 0) <= maxRoundingStep:
		return endAs(Converged, "the point is as near to stationary as float64 allows")
	}
	return asymptoteAhead(c.f, at, m.step)
}

// lostInRounding reports whether the gain that Newton's step predicts is hidden
// by the rounding of f, of x, or of the fall so far.
func (c *stationarity) lostInRounding(at *Point, m model) bool {
	return c.visibleGain(at, m) <= lostInFall(c.scales.start.F, at.F)
}

// visibleGain is what Newton's step predicts beyond the rounding of f and of x.
func (c *stationarity) visibleGain(at *Point, m model) float64 {
	gain := -dot(at.slope, m.step) - roundingGain*math.Abs(at.F) - m.rounding
	for j, g := range at.Grad {
		gain -= roundingGain * math.Abs(g) * c.scales.roundingUnit(at, j)
	}
	return gain
}
