package optimize

import "math"

// A criterion decides whether a run has converged, and records the gap in the run's [Result].
// Its checks return an [ending] if they reach a verdict, any other error if the problem failed, and nil to go on.
// An error that they leave in the [evaluator] overrules all of those.
type criterion interface {
	// check looks at each new iterate; previous is nil at the start.
	check(previous, at *Point) error
	// checkStalled asks whether it is only rounding that stops the descent. It returns at, or a better point.
	checkStalled(at *Point) (*Point, error)
	// measure records the gap of a run that is about to end unconverged.
	measure(at *Point) error
}

// roundingGain is the relative gain below which a stall is put down to rounding.
const roundingGain = 1e-13

// provenGap is the criterion for a problem that can bound its own minimum.
type provenGap struct {
	f      *evaluator
	tol    float64
	result *Result
}

var (
	errGapWithinTol      = endAs(Converged, "the proven gap is within the tolerance")
	errGapWithinRounding = endAs(Converged, "the proven gap is as small as float64 allows")
)

func (c provenGap) check(_, at *Point) error { return c.endIfWithin(at, c.tol, c.tol, errGapWithinTol) }

func (c provenGap) checkStalled(at *Point) (*Point, error) {
	if err := c.endIfWithin(at, roundingGain, roundingGain, errGapWithinRounding); err != nil {
		return at, err
	}
	if err := c.measure(at); err != nil || !(c.result.Gap <= roundingGain) {
		return at, err
	}
	return at, errGapWithinRounding
}

// measure asks for the best proof there is, which may succeed where the quicker ones failed.
func (c provenGap) measure(at *Point) error {
	return c.endIfWithin(at, c.tol, math.Inf(1), errGapWithinTol)
}

// endIfWithin records the relative gap, and returns end if it is within tol. The proof may give up on a gap above want.
func (c provenGap) endIfWithin(at *Point, tol, want float64, end error) error {
	size := c.f.problem.sizeOf(at)
	gap, err := at.Gap(want * size)
	if err != nil {
		return err
	}
	gap /= size
	if at.Refine != nil && gap <= min(want, math.MaxFloat64) { // a gap in low precision proves nothing
		if err := c.f.refine(at); err != nil {
			return err
		}
		return c.endIfWithin(at, tol, want, end)
	}
	// F itself is known no better than epsilon.
	c.result.Gap, c.result.Proven = max(gap, epsilon), isFinite(gap) && at.Refine == nil
	if gap <= tol {
		return end
	}
	return nil
}

// noCriterion is for a method that has no gradients to judge.
type noCriterion struct{}

func (noCriterion) check(_, _ *Point) error                { return nil }
func (noCriterion) checkStalled(at *Point) (*Point, error) { return at, nil }
func (noCriterion) measure(*Point) error                   { return nil }

// progress tells when a run has stopped getting anywhere.
type progress struct {
	first          float64 // the first value of f
	f, gradient    float64 // the lowest so far
	idle, unmoving int     // iterations in a row with no progress, and with no step at all
	steps          int
	patience       int // further idle iterations, for a method that lets f rise
}

const (
	// Quasi-Newton methods let the gradient rise for a while, and near the
	// minimum the gradient is all there is to go by. A slow run gets longer.
	maxIdle = 30
	// A method gets one more try after a failed search, to forget what misled it.
	maxUnmoving = 2
)

func (p *progress) stalled(previous, at *Point) bool {
	if at == previous {
		p.unmoving++
		return p.unmoving >= maxUnmoving
	}
	p.unmoving = 0
	p.idle++
	p.steps++
	if p.steps == 1 {
		p.first = at.F
	}
	lost := 0.0
	if at.Hessian == nil { // near a singular minimum at zero, differences are too coarse to make real progress
		lost = lostInFall(p.first, at.F)
	}
	if p.steps == 1 || at.F < p.f-at.noise()-lost {
		p.f, p.gradient, p.idle = at.F, math.Inf(1), 0
	}
	if gradient := norm(at.slope); gradient < 0.95*p.gradient && gradient*norm(at.X) > lost {
		p.gradient, p.idle = gradient, 0
	}
	return p.idle >= maxIdle+p.steps/10+p.patience
}

// lostInFall is a change too small to matter in a function that has fallen so far, even if it ends at zero.
func lostInFall(from, to float64) float64 { return epsilon * roundingGain * math.Abs(from-to) }
