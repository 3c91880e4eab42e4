package optimize

import "math"

// A criterion decides whether a run has converged. Its checks return an
// [ending] if so, any other error if the problem failed, and nil to go on.
type criterion interface {
	// check looks at each new iterate; previous is nil at the start.
	check(previous, at *Point) error
	// checkStalled asks whether it is only rounding that stops the descent.
	checkStalled(at *Point) error
	// measure records the gap of a run that is about to end unconverged.
	measure(at *Point) error
}

// unprovable is the relative gain below which a stall is put down to rounding.
const unprovable = 1e-13

func newCriterion(r *Run, start *Point) criterion {
	if start.Gap != nil {
		return provenGap{r}
	}
	return &stationarity{run: r, trigger: r.reachable()}
}

// provenGap is the criterion for a problem that can bound its own minimum.
type provenGap struct{ run *Run }

const withinTolerance = "the proven gap is within the tolerance"

func (c provenGap) check(_, at *Point) error {
	return c.within(at, c.run.settings.Tol, withinTolerance)
}

func (c provenGap) checkStalled(at *Point) error {
	const reason = "the proven gap is as small as float64 allows"
	if err := c.within(at, unprovable, reason); err != nil {
		return err
	}
	if err := c.measure(at); err != nil || !(c.run.result.Gap <= unprovable) {
		return err
	}
	return &ending{Converged, reason}
}

// measure asks for the best proof there is, which may succeed where the quicker ones failed.
func (c provenGap) measure(at *Point) error {
	gap, err := c.prove(at, math.Inf(1))
	if err == nil && gap <= c.run.settings.Tol {
		return &ending{Converged, withinTolerance}
	}
	return err
}

func (c provenGap) within(at *Point, tol float64, reason string) error {
	gap, err := c.prove(at, tol)
	if err == nil && gap <= tol {
		return &ending{Converged, reason}
	}
	return err
}

// prove returns the relative gap, and records it.
func (c provenGap) prove(at *Point, tol float64) (float64, error) {
	size := c.run.sizeOf(at)
	gap, err := at.Gap(tol * size)
	if err != nil {
		return 0, err
	}
	if gap /= size; at.Refine != nil && gap <= min(tol, math.MaxFloat64) {
		if err := c.run.refine(at); err != nil {
			return 0, err
		}
		return c.prove(at, tol)
	}
	// F itself is known no better than epsilon.
	c.run.result.Gap, c.run.result.Proven = max(gap, epsilon), isFinite(gap) && at.Refine == nil
	return gap, nil
}

// sizeOf is what a gap is relative to.
func (r *Run) sizeOf(at *Point) float64 {
	return max(math.Abs(at.F), r.problem.Floor, math.SmallestNonzeroFloat64)
}

// Tolerance returns the largest f − f* that counts as converged near a point.
// A method that can estimate its own gap need not evaluate before it is that small.
func (r *Run) Tolerance(at *Point) float64 { return r.settings.Tol * r.sizeOf(at) }
