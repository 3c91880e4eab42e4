package optimize

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// A Run is a method's view of a problem. It counts the work, watches the
// context and decides when to stop, so that no method has to.
type Run struct {
	ctx       context.Context
	problem   Problem
	whole     source
	settings  Settings
	traits    Traits
	criterion criterion
	random    *rand.PCG

	result  Result
	start   *Point
	current *Point    // the last iterate
	lowest  *Point    // of all points evaluated
	extent  []float64 // the largest size each coordinate has had
	widest  float64   // of those
	travel  []float64 // the furthest each has been from the start
	bends   bends
	ended   error
	seen    model // by the last test of stationarity
	stuck   bool  // the method has stopped making progress
	rescues int

	account    account
	progress   progress
	validation validation

	resumed    *State        // until the method has taken it up
	remembered func(*memory) // lists the method's state
}

func newRun(ctx context.Context, p Problem, x []float64, t Traits, s Settings) *Run {
	s.Tol = cmp.Or(s.Tol, DefaultTol)
	s.MaxIterations = cmp.Or(s.MaxIterations, t.MaxIterations, defaultMaxIterations)
	r := &Run{ctx: ctx, problem: p, whole: source{p.At, 1}, settings: s, traits: t}
	r.extent, r.travel = make([]float64, len(x)), make([]float64, len(x))
	r.result = Result{X: slices.Clone(x), F: math.NaN(), Gap: math.Inf(1)}
	r.account = openAccount(p.Meter)
	return r
}

// Context returns the context that was given to [Minimize].
func (r *Run) Context() context.Context { return r.ctx }

// Problem returns the problem that is being minimised.
func (r *Run) Problem() Problem { return r.problem }

// Terms returns the number of terms that [Run.AtSample] can choose from, which is 0 if it cannot.
func (r *Run) Terms() int {
	if r.problem.Sample == nil {
		return 0
	}
	return r.problem.Terms
}

// Rand returns the run's random numbers, which follow from [Settings.Seed].
func (r *Run) Rand() *rand.Rand { return rand.New(r.generator()) }

func (r *Run) generator() *rand.PCG {
	if r.random == nil {
		r.random = rand.NewPCG(r.settings.Seed, stream)
	}
	return r.random
}

const stream = 0x9e3779b97f4a7c15

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, stream)) }

// Continue records an iterate and reports whether the method should take
// another step. A method that found no step passes the same Point again.
// The Point must be of the whole problem, not of a sample.
func (r *Run) Continue(at *Point) bool {
	previous := r.current
	if previous != nil {
		r.result.Iterations++
	}
	r.current, r.result.X, r.result.F = at, at.X, at.F
	for j, x := range at.X {
		if size := math.Abs(x); size > r.extent[j] {
			r.extent[j], r.widest = size, max(r.widest, size)
		}
	}
	if at.Gap == nil {
		for j, x := range at.X {
			r.travel[j] = max(r.travel[j], math.Abs(x-r.start.X[j]))
		}
	}
	r.ended = r.judge(previous, at)
	r.record(at)
	if r.settings.Trace != nil {
		report := r.report()
		r.account.excuse(func() { r.settings.Trace(report) })
	}
	return r.ended == nil
}

// judge returns what ends the run, or nil to go on.
func (r *Run) judge(previous, at *Point) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	if !at.finite() {
		return r.Diverge(fmt.Sprintf("the function or its gradient is not finite after iteration %d", r.result.Iterations))
	}
	if at != previous {
		if err := cmp.Or(r.validate(at), r.criterion.check(previous, at)); err != nil {
			return err
		}
	}
	if err := r.applyRules(previous, at); err != nil {
		return err
	}
	if !r.traits.Noisy && r.progress.stalled(previous, at) {
		if at.Refine != nil {
			return r.retryInFull(at)
		}
		r.stuck = true
		if err := r.criterion.checkStalled(at); err != nil {
			return err
		}
		return r.explainStall(at)
	}
	return r.limit()
}

// limit returns the ending of a run whose iterations have run out, or nil.
func (r *Run) limit() error {
	if r.result.Iterations >= r.settings.MaxIterations {
		return &ending{Limit, fmt.Sprintf("stopped at the limit of %d iterations", r.result.Iterations)}
	}
	return nil
}

// report returns the result so far.
func (r *Run) report() Result {
	result := r.result
	result.Passes, result.Elapsed = r.account.passes(), time.Since(r.account.opened)-r.account.excusedTime
	return result
}
