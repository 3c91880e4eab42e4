package optimize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/nadir/nadir/internal/kernel"
)

// An evaluator is the only way to a problem's function. It checks and counts
// every evaluation and Hessian product, and keeps the lowest point.
//
// It also keeps the first error, so that an algorithm need not check each call. Until that is taken, it does no more
// work: every point is outside the domain, and a product means nothing. So no result or verdict may leave
// the package but through [evaluator.takeErr] or [evaluator.unlessFailed].
type evaluator struct {
	*constraints
	ctx     context.Context
	problem Problem
	whole   source
	scales  *scales
	account account
	lowest  *Point
	err     error

	direct bool    // gradients are not wanted
	step   float64 // of differences, as a share of a size
}

// A source is the whole problem or a sample of it.
type source struct {
	at    func(ctx context.Context, x []float64) (*Point, error)
	share float64 // of a pass
}

func newEvaluator(ctx context.Context, p Problem, n int, tol float64) *evaluator {
	f := &evaluator{constraints: p.constraints(), ctx: ctx, problem: p, whole: source{p.At, 1}, step: centralStep}
	f.scales = &scales{tol: max(tol, epsilon), largest: make([]float64, n), furthest: make([]float64, n)}
	f.account = account{meter: p.Meter, opened: time.Now()}
	f.account.excludedPasses = f.account.passes() // the meter need not start at zero
	return f
}

// fail keeps err, unless there is an earlier error.
func (f *evaluator) fail(err error) { f.err = cmp.Or(f.err, err) }

// ready reports whether work may go on: nothing has failed, and the context has not ended.
func (f *evaluator) ready() bool {
	f.fail(f.ctx.Err())
	return f.err == nil
}

// takeErr returns the error that was kept, and forgets it.
func (f *evaluator) takeErr() (err error) {
	err, f.err = f.err, nil
	return err
}

// forgive forgets the error that was kept, if it is this one.
func (f *evaluator) forgive(err error) {
	if errors.Is(f.err, err) {
		f.err = nil
	}
}

// unlessFailed returns a verdict, or else the error that makes it void.
func (f *evaluator) unlessFailed(end error) error { return cmp.Or(f.takeErr(), end) }

// checked returns a point, or else the error that makes it void.
func (f *evaluator) checked(at *Point) (*Point, error) {
	if f.err != nil {
		return nil, f.takeErr()
	}
	return at, nil
}

// general reports whether a function may be of any shape. One with a proof or with terms is the loss of a model,
// which is well scaled and may be summed in float32, so the methods do not read so much into its values.
func (f *evaluator) general(at *Point) bool { return at.Gap == nil && f.problem.Sample == nil }

func (f *evaluator) at(x []float64) *Point { return f.evaluate(&f.whole, x) }

// monitor evaluates at x, and leaves that out of the passes and the elapsed time.
func (f *evaluator) monitor(x []float64) (at *Point) {
	f.account.exclude(func() { at = f.at(x) })
	return at
}

func (f *evaluator) atSample(terms []int, x []float64) *Point {
	p := &f.problem
	if p.Sample == nil || p.Terms <= 0 || len(terms) == 0 {
		f.fail(errors.New("the problem has no terms to sample"))
		return f.void(x)
	}
	return f.evaluate(&source{p.Sample(terms).At, float64(len(terms)) / float64(p.Terms)}, x)
}

// try evaluates at x, and returns nil if that is outside the bounds or the domain.
func (f *evaluator) try(x []float64) *Point {
	if !f.feasible(x) {
		return nil
	}
	return ifFinite(f.at, x)
}

// ifFinite evaluates at x, and returns nil if x or the function there is not finite.
func ifFinite(evaluate func(x []float64) *Point, x []float64) *Point {
	if allFinite(x) {
		if at := evaluate(x); at.finite() {
			return at
		}
	}
	return nil
}

func (f *evaluator) evaluate(from *source, x []float64) *Point {
	if !f.ready() {
		return f.void(x)
	}
	at, err := from.at(f.ctx, x)
	f.account.count(1+f.differentiate(at, x, Constraint{}), from)
	switch {
	case err != nil:
		f.fail(fmt.Errorf("evaluating the function: %w", err))
	case at == nil:
		f.fail(errors.New("the function returned no point"))
	case f.err != nil: // its differences were cut short
	case !f.direct && isFinite(at.F) && len(at.Grad) != len(x):
		f.fail(fmt.Errorf("the gradient has %d coordinates and x has %d", len(at.Grad), len(x)))
	case at.F < -1e300:
		f.fail(&ending{Unbounded, f.problem.fell(at.F)})
	default:
		f.complete(at, from, x)
		if from == &f.whole && (f.lowest == nil || at.F < f.lowest.F) && at.finite() && f.feasible(x) {
			f.lowest = at
		}
		return at
	}
	return f.void(x)
}

// void stands in for a point that could not be evaluated.
func (f *evaluator) void(x []float64) *Point {
	zero := make([]float64, len(x))
	return &Point{X: x, F: math.NaN(), Grad: zero, slope: zero, source: &f.whole}
}

// refine replaces a point by its full precision. It does so in place, because the method holds the point.
func (f *evaluator) refine(at *Point) error {
	full, err := at.Refine()
	if err != nil {
		return fmt.Errorf("evaluating the function: %w", err)
	}
	f.account.count(1, at.source)
	f.complete(full, at.source, at.X)
	*at = *full
	return nil
}

// mostRounding is the largest share of F that is put down to rounding, if the problem does not say.
const mostRounding = 1e-10

// complete gives a new point its place, its L1 term and an estimate of its rounding error.
func (f *evaluator) complete(at *Point, from *source, x []float64) {
	if f.direct {
		at.Grad, at.Gap = nil, nil
	}
	at.X, at.source, at.smooth, at.slope = x, from, at.F, at.Grad
	if f.constrained() && at.finite() {
		for j, weight := range f.l1 {
			at.F += weight * math.Abs(x[j])
		}
		if at.slope = slices.Clone(at.Grad); !f.direct {
			kernel.LeastSubgradient(at.slope, x, f.l1, f.lower, f.upper)
		}
	}
	if start := f.scales.start; at.Rounding == 0 && start != nil {
		// A small f is often a difference of terms as large as it used to be.
		at.Rounding = min(mostRounding*math.Abs(at.F), 1e-12*(start.F-at.F))
	}
}

// Evaluate returns the smooth part of a problem at x, outside any run. The
// Point always has a Hessian, by differences if the problem gives none.
func Evaluate(ctx context.Context, p Problem, x []float64) (*Point, error) {
	f, at, err := smoothPart(ctx, p, x)
	if err != nil {
		return nil, err
	}
	complete := *at
	complete.Hessian = f.operator(f.hessian(at))
	return &complete, nil
}

// smoothPart returns an evaluator of a problem without its L1 term, and the point at x.
func smoothPart(ctx context.Context, p Problem, x []float64) (*evaluator, *Point, error) {
	if err := p.check(x); err != nil {
		return nil, nil, err
	}
	p.L1 = nil
	f := newEvaluator(ctx, p, len(x), DefaultTol)
	at := f.at(slices.Clone(x))
	if !at.finite() {
		f.fail(errors.New("the function or its gradient is not finite at that point"))
	}
	return f, at, f.takeErr()
}

// An account is the cost of a run.
type account struct {
	evaluations, products int

	// These are in passes over the data.
	work     float64 // evaluations and products, each at its share
	building float64 // of preconditioners
	charged  float64 // by [Run.Charge]

	meter  func() float64
	opened time.Time

	excludedPasses float64
	excludedTime   time.Duration
}

func (a *account) count(evaluations int, of *source) {
	a.evaluations += evaluations
	a.work += float64(evaluations) * of.share
}

func (a *account) passes() float64 {
	if a.meter != nil {
		return a.meter() + a.charged - a.excludedPasses
	}
	return a.work + a.building + a.charged - a.excludedPasses
}

// exclude does work that serves an observer, and leaves it out of the method's passes and time.
func (a *account) exclude(work func()) {
	passes, began := a.passes(), time.Now()
	work()
	a.excludedPasses += a.passes() - passes
	a.excludedTime += time.Since(began)
}
