package optimize

import (
	"context"
	"errors"
	"fmt"
	"math"
)

// A source is the whole problem or a sample of it.
type source struct {
	at    func(ctx context.Context, x []float64) (*Point, error)
	share float64 // of a pass
}

// At evaluates the problem. The Point keeps x.
func (r *Run) At(x []float64) (*Point, error) { return r.evaluate(&r.whole, x) }

// AtSample evaluates the problem's estimate from some of its terms. Line
// searches and Hessian products from the Point stay on that sample.
func (r *Run) AtSample(terms []int, x []float64) (*Point, error) {
	if r.Terms() <= 0 || len(terms) == 0 {
		return nil, errors.New("the problem has no terms to sample")
	}
	return r.evaluate(&source{r.problem.Sample(terms).At, float64(len(terms)) / float64(r.problem.Terms)}, x)
}

// Near evaluates at x what was evaluated at from: the whole problem, or the same sample.
func (r *Run) Near(from *Point, x []float64) (*Point, error) { return r.evaluate(from.source, x) }

// Monitor is like [Run.At], for a Point that a method needs only to pass to
// [Run.Continue]. It is left out of the passes and the elapsed time.
func (r *Run) Monitor(x []float64) (at *Point, err error) {
	r.account.excuse(func() { at, err = r.At(x) })
	return at, err
}

func (r *Run) evaluate(from *source, x []float64) (*Point, error) {
	if err := r.ctx.Err(); err != nil {
		return nil, err
	}
	r.result.Evaluations++
	r.account.work += from.share
	at, err := from.at(r.ctx, x)
	switch {
	case err != nil:
		return nil, fmt.Errorf("evaluating the function: %w", err)
	case at == nil:
		return nil, errors.New("the function returned no point")
	case isFinite(at.F) && len(at.Grad) != len(x):
		return nil, fmt.Errorf("the gradient has %d coordinates and x has %d", len(at.Grad), len(x))
	case at.F < -1e300:
		return nil, &ending{Unbounded, r.problem.fell(at.F)}
	}
	r.complete(at, from, x)
	if from == &r.whole && (r.lowest == nil || at.F < r.lowest.F) && at.finite() && r.inside(x) {
		r.lowest = at
	}
	return at, nil
}

// mostRounding is the largest share of F that is put down to rounding, if the problem does not say.
const mostRounding = 1e-10

// complete adds to a new point what the run knows of it.
func (r *Run) complete(at *Point, from *source, x []float64) {
	at.X, at.source, at.smooth, at.slope = x, from, at.F, at.Grad
	if r.kinked() && at.finite() {
		for j, weight := range r.problem.L1 {
			at.F += weight * math.Abs(x[j])
		}
		at.slope = r.leastSubgradient(at)
	}
	if at.Rounding == 0 && r.start != nil {
		// A small f is often a difference of terms as large as it used to be.
		at.Rounding = min(mostRounding*math.Abs(at.F), 1e-12*(r.start.F-at.F))
	}
}

// Evaluate returns the smooth part of a problem at x, outside any run. The
// Point always has a Hessian, by differences if the problem gives none.
func Evaluate(ctx context.Context, p Problem, x []float64) (*Point, error) {
	r, at, err := probe(ctx, p, x)
	if err != nil {
		return nil, err
	}
	complete := *at
	complete.Hessian = r.Hessian(at)
	return &complete, nil
}

// probe returns a run that serves only to evaluate the smooth part around x, and the point there.
func probe(ctx context.Context, p Problem, x []float64) (*Run, *Point, error) {
	if err := p.check(x); err != nil {
		return nil, nil, err
	}
	p.L1 = nil
	r := newRun(ctx, p, x, Traits{}, Settings{})
	at, err := r.At(r.result.X)
	if err == nil && !at.finite() {
		err = errors.New("the function or its gradient is not finite at that point")
	}
	return r, at, err
}
