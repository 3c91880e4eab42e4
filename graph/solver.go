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
	// firstGoal is the ascent's change at which Newton's method is first tried.
	firstGoal = 1e-5
	// roundingGap is the gap, for each variable, below which a stall counts as convergence.
	roundingGap = 1e-13
)

// A solver minimises over one connected component, and its Θ is always positive definite.
//
// The orthant-based Newton method converges fast once it knows which entries are
// zero. On strongly correlated data it needs hundreds of steps to find that out,
// which the dual ascent does in a few sweeps. So the ascent goes first, and takes
// over again if Newton's method slows down.
type solver struct {
	*problem
	component

	bound            float64 // on the minimum, from below
	ascent           *ascent
	inverse, scratch kernel.Mat[float64]
}

// solveComponent ends as [optimize.Unbounded] if it finds no dual feasible point, which would show that there is a minimum.
func (p *problem) solveComponent(ctx context.Context, members []int, previous *solution) component {
	n := len(members)
	start := component{members: members, theta: identity(n), value: value{loss: float64(n)}, status: optimize.Converged}
	if n == 1 {
		return start
	}
	s := &solver{problem: p.restrict(members), component: start}
	s.inverse, s.scratch = kernel.NewMat[float64](n, n), kernel.NewMat[float64](n, n)
	s.status, s.gap = optimize.Unbounded, math.Inf(1)
	if previous != nil && s.begin(ctx, s.warmAscent(previous, members)) || s.begin(ctx, s.newAscent(s.shrunk())) {
		s.w, s.gap = s.ascent.w, s.gapFrom(s.bound)
		s.status = s.run(ctx)
	}
	switch {
	case s.status == optimize.Converged:
	case ctx.Err() != nil:
		s.status = optimize.Interrupted
	case s.status != optimize.Unbounded:
		if bound, ok := s.dualBound(ctx, s.w, s.scratch); ok {
			s.gap = min(s.gap, s.gapFrom(bound))
		}
		if s.gap <= s.Tol*float64(n) {
			s.status = optimize.Converged
		}
	}
	return s.component
}

// begin reports whether the ascent's W is feasible.
func (s *solver) begin(ctx context.Context, a *ascent) (ok bool) {
	s.ascent = a
	s.bound, ok = s.dualBound(ctx, a.w, s.scratch)
	return ok
}

func (s *solver) gapFrom(bound float64) float64 {
	return max(0, s.value.total()-bound) + s.value.rounding
}

func (s *solver) run(ctx context.Context) optimize.Status {
	if s.l1 == 0 { // the bound came from S itself, whose inverse is the answer
		if s.invert(ctx) && s.adopt(ctx, fromDense(s.inverse)) {
			return s.newton(ctx, true)
		}
		return optimize.Stalled
	}
	for goal := firstGoal; ctx.Err() == nil; {
		finished := !s.ascend(ctx, goal) || goal < epsilon*epsilon
		status := optimize.Stalled
		if s.adoptAscent(ctx, finished) {
			status = s.newton(ctx, finished)
		}
		switch {
		case status != optimize.Stalled:
			return status
		case s.exhausted():
			return optimize.Limit
		case finished:
			return optimize.Stalled
		}
		// The gap is about proportional to the change, so choose a goal at which the ascent alone would close it.
		goal = min(goal/10, s.ascent.change*max(1e-4, s.Tol*float64(s.size())/s.gap/2))
	}
	return optimize.Interrupted
}

func (s *solver) exhausted() bool { return s.iterations >= s.MaxIterations }

func (s *solver) count(method string) {
	const silent = 200 // variables, up to which a component is solved too soon to report on
	s.iterations++
	if s.size() > silent {
		s.say(fmt.Sprintf("%d connected variables: iteration %d (%s)", s.size(), s.iterations, method))
	}
}

// ascend sweeps at least once, and reports whether the change came down to goal.
func (s *solver) ascend(ctx context.Context, goal float64) bool {
	const patience = 50
	for least, idle := math.Inf(1), 0; idle < patience && !s.exhausted() && ctx.Err() == nil; idle++ {
		s.ascent.sweep(ctx)
		s.count("finding the edges")
		if s.ascent.change <= goal {
			return true
		}
		if s.ascent.change < 0.99*least {
			least, idle = s.ascent.change, 0
		}
	}
	return false
}

// adoptAscent moves to the ascent's Θ if that is no worse. As a last resort it backtracks towards the present one.
func (s *solver) adoptAscent(ctx context.Context, lastResort bool) bool {
	for share := 1.0; share > 1e-6 && ctx.Err() == nil; share /= 2 {
		if adopted := s.adopt(ctx, s.ascent.precision(s.theta, share, s.scratch)); adopted || !lastResort {
			return adopted
		}
	}
	return false
}

// adopt moves to a Θ if it is positive definite and no worse.
func (s *solver) adopt(ctx context.Context, theta sparse) bool {
	v, ok := s.evaluate(ctx, theta, s.scratch)
	return ok && v.total() <= s.value.total()+s.value.rounding && s.move(ctx, theta, v)
}

// move goes to a Θ whose factor is in scratch. It reports false if ctx has ended.
func (s *solver) move(ctx context.Context, theta sparse, v value) bool {
	s.theta, s.value = nonzeros(s.size(), theta.vector), v
	s.gap = s.gapFrom(s.bound)
	return s.invert(ctx)
}

// invert turns the factor in scratch into the inverse.
func (s *solver) invert(ctx context.Context) bool {
	s.inverse, s.scratch = s.scratch, s.inverse
	kernel.CholeskyInvert(ctx, s.inverse, s.scratch)
	return ctx.Err() == nil
}

// newton steps for as long as it converges fast or, if it is the last resort, at all.
func (s *solver) newton(ctx context.Context, lastResort bool) optimize.Status {
	n := float64(s.size())
	want := s.Tol * n
	for previousNorm, previousValue := math.Inf(1), math.Inf(1); ; s.count("Newton's method") {
		orthant := s.orthantAt(ctx, s.theta, s.inverse, s.scratch)
		squaredNorm := orthant.squaredNorm
		if ctx.Err() != nil {
			return optimize.Interrupted
		}
		s.gap = min(s.gap, localGap(squaredNorm, s.theta, s.inverse))
		switch {
		case s.gap <= want:
			return optimize.Converged
		case s.exhausted():
			return optimize.Limit
		}

		fast := squaredNorm < previousNorm/4 && squaredNorm < 1
		if !fast && (!lastResort || s.value.total() > previousValue-s.value.rounding) {
			break
		}
		previousNorm, previousValue = squaredNorm, s.value.total()
		// Solve more exactly near the optimum, but no more than the tolerance calls for.
		accuracy := min(0.1, max(math.Sqrt(squaredNorm/n), math.Sqrt(want/squaredNorm)/2))
		if !s.search(ctx, orthant.theta, orthant.newtonStep(ctx, accuracy)) {
			break
		}
	}
	if s.gap <= roundingGap*n {
		return optimize.Converged
	}
	return optimize.Stalled
}

// search backtracks along a step until Θ is positive definite and the objective has fallen enough.
func (s *solver) search(ctx context.Context, from sparse, step step) bool {
	const armijo = 1e-3
	for t := 1.0; t > 1e-3 && step.slope < 0 && ctx.Err() == nil; t /= 2 {
		trial := sparse{from.pattern, slices.Clone(from.values)}
		kernel.Axpy(t, step.d, trial.values)
		v, ok := s.evaluate(ctx, trial, s.scratch)
		// Self-concordance bounds the change for a short step, whose measured gain may be lost in rounding.
		change := min(v.total()-s.value.total(), t*step.slope+selfConcordant(t*math.Sqrt(step.curvature)))
		if ok && change <= armijo*t*step.slope {
			return s.move(ctx, trial, v)
		}
	}
	return false
}
