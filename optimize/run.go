package optimize

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/nadir/nadir/internal/kernel"
)

// A Run is a method's view of a problem. It counts the work, watches the
// context and decides when to stop, so that no method has to.
type Run struct {
	ctx       context.Context
	problem   Problem
	settings  Settings
	criterion criterion

	result  Result
	start   *Point
	current *Point    // the last iterate
	lowest  *Point    // of all points evaluated
	extent  []float64 // the largest size each coordinate has had
	ended   error

	progress progress
}

// At evaluates the problem. The Point keeps x.
func (r *Run) At(x []float64) (*Point, error) {
	if err := r.ctx.Err(); err != nil {
		return nil, err
	}
	r.result.Evaluations++
	at, err := r.problem.At(r.ctx, x)
	switch {
	case err != nil:
		return nil, fmt.Errorf("evaluating the function: %w", err)
	case at == nil:
		return nil, errors.New("the function returned no point")
	case isFinite(at.F) && len(at.Grad) != len(x):
		return nil, fmt.Errorf("the gradient has %d coordinates and x has %d", len(at.Grad), len(x))
	case at.F < -1e300:
		return nil, &ending{Unbounded, fmt.Sprintf("the function fell to %.3g", at.F)}
	}
	at.X = x
	if (r.lowest == nil || at.F < r.lowest.F) && at.finite() {
		r.lowest = at
	}
	return at, nil
}

// Continue records an iterate and reports whether the method should take
// another step. A method that found no step passes the same Point again.
func (r *Run) Continue(at *Point) bool {
	previous := r.current
	if previous != nil {
		r.result.Iterations++
	}
	r.current, r.result.X, r.result.F = at, at.X, at.F
	for j, x := range at.X {
		r.extent[j] = max(r.extent[j], math.Abs(x))
	}
	r.ended = r.judge(previous, at)
	if r.settings.Trace != nil {
		r.settings.Trace(r.result)
	}
	return r.ended == nil
}

// judge returns what ends the run, or nil to go on.
func (r *Run) judge(previous, at *Point) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	if at != previous {
		if err := r.criterion.check(previous, at); err != nil {
			return err
		}
	}
	if r.progress.stalled(previous, at) {
		if err := r.criterion.checkStalled(at); err != nil {
			return err
		}
		return r.explainStall(at)
	}
	if r.result.Iterations >= r.settings.MaxIterations {
		if err := r.criterion.measure(at); err != nil {
			return err
		}
		return &ending{Limit, fmt.Sprintf("stopped at the limit of %d iterations", r.result.Iterations)}
	}
	return nil
}

// sizes returns a unit for each coordinate, to take differences in: its value,
// unless that is near zero by the standard of the run so far.
func (r *Run) sizes(at *Point) []float64 {
	sizes := make([]float64, len(at.X))
	for j, x := range at.X {
		sizes[j] = orOne(max(math.Abs(x), 1e-3*r.extent[j]))
	}
	return sizes
}

// work is the effort so far, in evaluations.
func (r *Run) work() float64 { return float64(r.result.Evaluations + r.result.HessianProducts) }

// progress tells when a run has stopped getting anywhere.
type progress struct {
	f, gradient    float64 // the lowest so far
	idle, unmoving int     // iterations in a row
	steps          int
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
	if previous == nil || at.F < p.f-at.noise() {
		p.f, p.gradient, p.idle = at.F, math.Inf(1), 0
	}
	if gradient := kernel.Dot(at.Grad, at.Grad); gradient < 0.9*p.gradient {
		p.gradient, p.idle = gradient, 0
	}
	return p.idle >= maxIdle+p.steps/10
}
