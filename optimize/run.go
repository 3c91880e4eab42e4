package optimize

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"
)

// A Run is a method's view of a problem. It counts the work, watches the
// context and decides when to stop, so that no method has to.
type Run struct {
	f             *evaluator
	scales        *scales
	settings      Settings
	traits        Traits
	maxIterations int
	random        *rand.PCG
	journal       journal

	result     Result // [Run.report] adds the current point and the counts
	current    *Point // the latest iterate
	begun      bool   // the start has been traced
	validation validation
	watch      func(*Point) error // see [Run.descend]
	memory     *history           // of L-BFGS, which goes on with it in the next stage of a [lagrangian]

	// These begin afresh whenever the method is restarted.
	criterion criterion
	progress  progress
	ended     error // why Continue last returned false
}

// Context returns the context that was given to [Minimize].
func (r *Run) Context() context.Context { return r.f.ctx }

// Problem returns the problem that is being minimised.
func (r *Run) Problem() Problem { return r.f.problem }

// Terms returns the number of terms that [Run.AtSample] can choose from, which is 0 if it cannot.
func (r *Run) Terms() int {
	if r.f.problem.Sample == nil {
		return 0
	}
	return r.f.problem.Terms
}

// Rand returns the run's random numbers, which follow from [Settings.Seed].
func (r *Run) Rand() *rand.Rand { return rand.New(r.random) }

// At evaluates the problem. The Point keeps x.
func (r *Run) At(x []float64) (*Point, error) { return r.f.checked(r.f.at(x)) }

// AtSample evaluates the problem's estimate from some of its terms. Line
// searches and Hessian products from the Point stay on that sample.
func (r *Run) AtSample(terms []int, x []float64) (*Point, error) {
	return r.f.checked(r.f.atSample(terms, x))
}

// Monitor is like [Run.At], for a Point that a method needs only to pass to
// [Run.Continue]. It is left out of the passes and the elapsed time.
func (r *Run) Monitor(x []float64) (*Point, error) { return r.f.checked(r.f.monitor(x)) }

// Hessian returns the product with the second derivatives at a point: the
// problem's own, or else a difference of gradients.
func (r *Run) Hessian(at *Point) Operator { return r.f.operator(r.f.hessian(at)) }

// Slope returns the gradient or, with an L1 term or bounds, the subgradient of
// least norm. It is zero at a stationary point. The caller must not change it.
func (*Run) Slope(at *Point) []float64 { return at.slope }

// Armijo backtracks from from + d until the function has fallen enough. It
// returns from if there is no such step. In this search and in [Run.Wolfe], a
// coordinate stops where it meets a bound, or a zero of the L1 term.
func (r *Run) Armijo(from *Point, d []float64) (*Point, error) {
	return r.f.checked(armijo(r.f, from, d))
}

// Wolfe searches along d, trying from + d first, for a point that meets the
// strong Wolfe conditions. Failing that it returns a point that is lower, or from.
func (r *Run) Wolfe(from *Point, d []float64) (*Point, error) {
	return r.f.checked(wolfe(r.f, from, d, looseSearch))
}

// Charge counts passes that a method made over the data by itself.
func (r *Run) Charge(passes float64) { r.f.account.charged += passes }

// Tolerance returns the largest f − f* that counts as converged near a point.
// A method that can estimate its own gap need not evaluate before it is that small.
func (r *Run) Tolerance(at *Point) float64 { return r.settings.Tol * r.f.problem.sizeOf(at) }

// Stop returns the error with which a method comes to its normal end, as [Stopped].
func (*Run) Stop(reason string) error { return &ending{Stopped, reason} }

// Diverge returns the error with which a method says that its iterates blew up.
func (*Run) Diverge(reason string) error { return &ending{Diverged, reason} }

// lend lets the test of stationarity use what a method learns of the curvature.
func (r *Run) lend(memory *history) {
	r.memory = memory
	if test, ok := r.criterion.(*stationarity); ok {
		test.memory = memory
	}
}

// Continue records an iterate and reports whether the method should take
// another step. A method that found no step passes the same Point again.
// The Point must be of the whole problem, not of a sample.
func (r *Run) Continue(at *Point) bool {
	if r.f.err != nil { // the step failed, and the method returns the error
		return false
	}
	previous := r.current
	if previous != nil {
		r.result.Iterations++
	}
	r.current = at
	r.scales.observe(at)
	if previous != nil && r.f.general(at) && !r.f.direct {
		r.scales.trail.extend(maxAbs(r.scales.furthest), r.f.rise(previous, at), r.scales.floorNoise(at))
	}
	r.ended = r.f.unlessFailed(r.judge(previous, at))
	r.journal.record(at)
	if r.settings.Trace != nil && (previous != nil || !r.begun) {
		report := r.report()
		r.f.account.exclude(func() { r.settings.Trace(report) })
	}
	r.begun = true
	return r.ended == nil
}

// judge returns what ends the run, or nil to go on.
func (r *Run) judge(previous, at *Point) error {
	if err := r.Context().Err(); err != nil {
		return err
	}
	if !at.finite() {
		return endAs(Diverged, "the function or its gradient is not finite after iteration %d", r.result.Iterations)
	}
	if r.watch != nil {
		if err := r.watch(at); err != nil {
			return err
		}
	}
	if at != previous {
		impatient := r.validation.check(&r.settings, at, &r.result)
		if err := cmp.Or(impatient, r.f.unlessFailed(r.criterion.check(previous, at))); err != nil {
			return err
		}
	}
	if err := r.settings.applyRules(previous, at, &r.f.account); err != nil {
		return err
	}
	if !r.traits.Noisy && r.progress.stalled(previous, at) {
		return r.judgeStall(at)
	}
	return r.limit()
}

// judgeStall ends a run that has stopped making progress, unless low precision may be the only cause.
func (r *Run) judgeStall(at *Point) (err error) {
	if at.Refine != nil {
		if err := r.f.refine(at); err != nil {
			return err
		}
		r.progress = progress{}
		return cmp.Or(r.criterion.check(nil, at), r.limit())
	}
	if r.current, err = r.criterion.checkStalled(at); err != nil {
		return err
	}
	if at.differenced {
		return errNoProgress
	}
	return cmp.Or(wrongDerivative(r.f, at), errNoProgress)
}

var errNoProgress = endAs(Stalled, "no step makes progress, though the point is not shown to be a minimum")

// limit returns the ending of a run whose iterations have run out, or nil.
func (r *Run) limit() error {
	if r.result.Iterations >= r.maxIterations {
		return endAs(Limit, "stopped at the limit of %d iterations", r.result.Iterations)
	}
	return nil
}

// report returns the result so far.
func (r *Run) report() Result {
	result, cost := r.result, &r.f.account
	if r.current != nil {
		result.X, result.F = r.current.X, r.current.F
		r.current.describeParts(&result)
	}
	result.Evaluations, result.HessianProducts = cost.evaluations, cost.products
	result.Passes, result.Elapsed = cost.passes(), time.Since(cost.opened)-cost.excludedTime
	return result
}
