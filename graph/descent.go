package graph

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/optimize"
)

const (
	// handover is the ascent's change at which Newton's method is first tried.
	handover = 1e-5
	// unprovable is the gap, for each variable, below which a stall is put down to rounding.
	unprovable = 1e-13
)

// A descent minimises over one block, and its Θ is always positive definite.
//
// The orthant-based Newton method converges fast once it knows which entries are
// zero. On strongly correlated data it needs hundreds of steps to find that out,
// which the dual ascent does in a few sweeps. So the ascent goes first, and takes
// over again if Newton's method falters.
type descent struct {
	*block
	options Options

	theta      sparse
	value      value
	bound      float64 // on the minimum, from below
	gap        float64 // on the value less the minimum, from above
	iterations int     // sweeps and Newton steps

	ascent           *ascent
	inverse, scratch kernel.Mat[float64]
}

// solve returns how it ended, which is [optimize.Unbounded] if nothing shows that
// there is a minimum. The warm start may be nil.
func (b *block) solve(ctx context.Context, warm *start, o Options) (*descent, optimize.Status) {
	n := b.size()
	d := &descent{block: b, options: o, theta: identity(n), value: value{loss: float64(n)}, gap: math.Inf(1)}
	d.inverse, d.scratch = kernel.NewMat[float64](n, n), kernel.NewMat[float64](n, n)
	status := optimize.Unbounded
	if d.begin(ctx, warm) {
		status = d.run(ctx)
	}
	switch {
	case status == optimize.Converged:
	case ctx.Err() != nil:
		status = optimize.Interrupted
	case status != optimize.Unbounded:
		if bound, ok := d.dualBound(ctx, d.ascent.w, d.scratch); ok {
			d.gap = min(d.gap, d.above(bound))
		}
		if d.gap <= o.Tol*float64(n) {
			status = optimize.Converged
		}
	}
	return d, status
}

// begin reports whether it found a feasible W to ascend from.
func (d *descent) begin(ctx context.Context, warm *start) (ok bool) {
	if warm != nil {
		d.ascent = d.newAscent(warm.w, warm.theta)
		d.bound, ok = d.dualBound(ctx, d.ascent.w, d.scratch)
	}
	if !ok && ctx.Err() == nil {
		d.ascent = d.newAscent(kernel.NewMat[float64](d.size(), d.size()), d.theta)
		d.shrink(d.ascent.w)
		d.bound, ok = d.dualBound(ctx, d.ascent.w, d.scratch)
	}
	if ok {
		d.gap = d.above(d.bound)
	}
	return ok
}

func (d *descent) above(bound float64) float64 {
	return max(0, d.value.total()-bound) + d.value.rounding
}

func (d *descent) run(ctx context.Context) optimize.Status {
	if d.l1 == 0 { // the bound came from S itself, whose inverse is the answer
		if d.invert(ctx) && d.adopt(ctx, fromDense(d.inverse)) {
			return d.newton(ctx, true)
		}
		return optimize.Stalled
	}
	for goal := handover; ctx.Err() == nil; {
		spent := !d.ascend(ctx, goal) || goal < epsilon*epsilon
		status := optimize.Stalled
		if d.adoptAscent(ctx, spent) {
			status = d.newton(ctx, spent)
		}
		switch {
		case status != optimize.Stalled:
			return status
		case d.exhausted():
			return optimize.Limit
		case spent:
			return optimize.Stalled
		}
		// The gap falls in step with the change, so aim for the ascent to close it.
		goal = min(goal/10, d.ascent.change*max(1e-4, d.options.Tol*float64(d.size())/d.gap/2))
	}
	return optimize.Interrupted
}

func (d *descent) exhausted() bool { return d.iterations >= d.options.MaxIterations }

func (d *descent) count(method string) {
	const silent = 200 // variables, below which a block is over at once
	if d.iterations++; d.size() > silent {
		d.options.say(fmt.Sprintf("%d connected variables: iteration %d (%s)", d.size(), d.iterations, method))
	}
}

// ascend sweeps at least once, and reports whether the change came down to goal.
func (d *descent) ascend(ctx context.Context, goal float64) bool {
	const patience = 50
	for least, idle := math.Inf(1), 0; idle < patience && !d.exhausted() && ctx.Err() == nil; idle++ {
		d.ascent.sweep(ctx)
		d.count("finding the edges")
		if d.ascent.change <= goal {
			return true
		}
		if d.ascent.change < 0.99*least {
			least, idle = d.ascent.change, 0
		}
	}
	return false
}

// adoptAscent moves to the ascent's Θ or, if no better one will come, as far towards it as helps.
func (d *descent) adoptAscent(ctx context.Context, last bool) bool {
	for share := 1.0; share > 1e-6 && ctx.Err() == nil; share /= 2 {
		if adopted := d.adopt(ctx, d.ascent.precision(d.theta, share, d.scratch)); adopted || !last {
			return adopted
		}
	}
	return false
}

// adopt moves to a Θ if it is positive definite and no worse.
func (d *descent) adopt(ctx context.Context, theta sparse) bool {
	v, ok := d.evaluate(ctx, theta, d.scratch)
	return ok && v.total() <= d.value.total()+d.value.rounding && d.move(ctx, theta, v)
}

// move goes to a Θ whose factor is in scratch. It reports false if ctx has ended.
func (d *descent) move(ctx context.Context, theta sparse, v value) bool {
	d.theta, d.value = theta.nonzero(), v
	d.gap = d.above(d.bound)
	return d.invert(ctx)
}

// invert turns the factor in scratch into the inverse.
func (d *descent) invert(ctx context.Context) bool {
	factor, spare := d.scratch, d.inverse
	d.inverse, d.scratch = factor, spare
	kernel.CholeskyInvert(ctx, factor, spare)
	return ctx.Err() == nil
}

// newton steps for as long as it converges fast or, if it is the last resort, at all.
func (d *descent) newton(ctx context.Context, last bool) optimize.Status {
	n := float64(d.size())
	want := d.options.Tol * n
	for previousNorm, previousValue := math.Inf(1), math.Inf(1); ; d.count("Newton's method") {
		orthant := d.orthantAt(ctx, d.theta, d.inverse, d.scratch)
		squaredNorm := orthant.squaredNorm()
		if ctx.Err() != nil {
			return optimize.Interrupted
		}
		d.gap = min(d.gap, localGap(squaredNorm, d.theta, d.inverse))
		switch {
		case d.gap <= want:
			return optimize.Converged
		case d.exhausted():
			return optimize.Limit
		}

		fast := squaredNorm < previousNorm/4 && squaredNorm < 1
		if !fast && (!last || d.value.total() > previousValue-d.value.rounding) {
			break
		}
		previousNorm, previousValue = squaredNorm, d.value.total()
		// Solve more exactly near the optimum, but no more than the tolerance calls for.
		accuracy := min(0.1, max(math.Sqrt(squaredNorm/n), math.Sqrt(want/squaredNorm)/2))
		if s, err := orthant.newtonStep(ctx, accuracy); err != nil || !d.search(ctx, orthant.theta, s) {
			break
		}
	}
	if d.gap <= unprovable*n {
		return optimize.Converged
	}
	return optimize.Stalled
}

// search backtracks along a step until Θ is positive definite and the objective has fallen enough.
func (d *descent) search(ctx context.Context, from sparse, s step) bool {
	const armijo = 1e-3
	for t := 1.0; t > 1e-3 && s.slope < 0 && ctx.Err() == nil; t /= 2 {
		trial := sparse{from.pattern, slices.Clone(from.values)}
		for e := range trial.values {
			trial.values[e] += t * s.d[e]
		}
		v, ok := d.evaluate(ctx, trial, d.scratch)
		// Self-concordance vouches for a short step, whose gain may be lost in rounding.
		change := min(v.total()-d.value.total(), t*s.slope+selfConcordant(t*math.Sqrt(s.curvature)))
		if ok && change <= armijo*t*s.slope {
			return d.move(ctx, trial, v)
		}
	}
	return false
}
