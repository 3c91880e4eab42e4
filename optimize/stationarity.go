package optimize

import "math"

// stationarity is the criterion for a problem that proves nothing. A short
// step or a small gradient shows only that a method is slow or that the units
// are small. So when the steps have become short it works out Newton's step,
// the distance to the stationary point in the units of x, and judges by that.
type stationarity struct {
	run     *Run
	trigger float64 // a step this short is worth a check
	step    []float64
}

var errWithinTolerance = &ending{Converged, "Newton's step is within the tolerance"}

// reachable is the tolerance, unless that is finer than x can be written.
func (r *Run) reachable() float64 { return max(r.settings.Tol, epsilon) }

func (c *stationarity) check(previous, at *Point) error {
	if at.Grad == nil { // see [SparseTerms.Value]
		return nil
	}
	if maxAbs(at.slope) == 0 {
		c.run.result.Gap, c.run.seen = 0, model{}
		if maxAbs(at.Grad) > 0 {
			return &ending{Converged, "no move that is allowed leads downhill"}
		}
		return &ending{Converged, "the gradient is zero"}
	}
	if previous == nil {
		return nil
	}
	c.step = append(c.step[:0], at.X...)
	axpy(-1, previous.X, c.step)
	moved := c.run.relative(at, c.step, 0)
	if moved > c.trigger {
		return nil
	}
	m, err := c.model(at)
	if err != nil {
		return err
	}
	if c.reached(at, m) {
		return errWithinTolerance
	}
	c.trigger = moved / 10
	return nil
}

// reached reports whether Newton's step is within the tolerance. Any step is small beside a coordinate that is
// far from its origin, so it must also gain next to nothing, or be as small beside the way that the run has come.
func (c *stationarity) reached(at *Point, m model) bool {
	r, tol := c.run, c.run.reachable()
	if m.gap > tol {
		return false
	}
	gain := math.Abs(dot(at.slope, m.step))
	return gain <= max(at.noise(), tol*tol*math.Abs(at.F)) || r.short(at, m.step, 0) ||
		gain <= tol*tol*math.Abs(r.start.F-at.F) && (gain <= tol*math.Abs(at.F) || r.short(at, m.step, tol))
}

func (c *stationarity) checkStalled(at *Point) error {
	m, err := c.model(at)
	if m.step == nil || m.distance > nearby && !c.lostInRounding(at, m) {
		return err
	}
	if wrong, err := c.run.findWrongDerivative(at); wrong != "" || err != nil {
		return err
	}
	if at, m, err = c.polish(at, m); err != nil {
		return err
	}
	result := &c.run.result
	c.run.current, result.X, result.F, result.Gap = at, at.X, at.F, m.gap
	switch {
	case c.reached(at, m):
		return errWithinTolerance
	case m.coarse != nil || !c.lostInRounding(at, m):
		return m.coarse
	case c.visibleGain(at, m) > 0 && !c.run.short(at, m.step, nearby): // an exponential can fall far and have far to go
	case m.onlyRounding || isFinite(m.gap) && c.run.relative(at, m.step, 0) <= maxRoundingGap:
		return &ending{Converged, "the point is as near to stationary as float64 allows"}
	}
	return c.run.levelling(at, m.step)
}

// nearby is the longest step, as a share of a size or of the way so far, that leads to much the same place.
const nearby = 1e-3

// maxRoundingGap is the longest step to put down to rounding without further
// evidence. It is less than that of exp(−x) just before it underflows.
const maxRoundingGap = 1e-4

// polish takes Newton's steps for as long as they shrink. The gradient may still
// resolve what f cannot, and they stop only when it, too, is rounding error.
func (c *stationarity) polish(at *Point, m model) (*Point, model, error) {
	for !c.reached(at, m) {
		next, err := c.run.At(c.run.project(at, 1, m.step))
		if err != nil || !next.finite() || !c.run.negligible(next, at) {
			return at, m, err
		}
		better, err := c.model(next)
		if err != nil || !(better.distance < m.distance/2 || isFinite(better.gap) && !isFinite(m.gap)) {
			return at, m, err
		}
		at, m = next, better
	}
	return at, m, nil
}

// lostInRounding reports whether the gain that Newton's step promises is hidden
// by the rounding of f, of x, or of the fall so far.
func (c *stationarity) lostInRounding(at *Point, m model) bool {
	return c.visibleGain(at, m) <= lostInFall(c.run.start.F, at.F)
}

// visibleGain is what Newton's step promises beyond the rounding of f and of x.
func (c *stationarity) visibleGain(at *Point, m model) float64 {
	gain := -dot(at.slope, m.step) - unprovable*math.Abs(at.F) - m.rounding
	for j, g := range at.Grad {
		gain -= unprovable * math.Abs(g) * c.run.magnitude(at, j)
	}
	return gain
}

func (c *stationarity) measure(at *Point) error {
	_, err := c.model(at)
	return err
}

// model solves for Newton's step, and records the gap.
func (c *stationarity) model(at *Point) (m model, err error) {
	m, err = c.run.model(at)
	c.run.result.Gap, c.run.seen = m.gap, m
	return m, err
}

// relative returns the largest change that step makes in a coordinate, as a
// share of its size. One that changes by more than the share vanishing may be
// on its way to zero, with no size of its own, so it is given a small part of its span.
func (r *Run) relative(at *Point, step []float64, vanishing float64) float64 {
	largest, part := 0.0, max(r.reachable(), epsilon/r.reachable())
	for j, d := range step {
		size := math.Abs(at.X[j])
		if d = math.Abs(d); d > vanishing*size {
			size = max(size, part*r.span(j))
		}
		if d != 0 {
			largest = max(largest, d/size)
		}
	}
	return largest
}
