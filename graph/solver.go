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
	// firstGoal is the ascent's change at which the gap is first measured. The gap for each variable is then about 1e-6.
	firstGoal = 1e-5
	// newtonCost is what Newton's method takes to close a gap, in sweeps. On stock returns and genes it is 15 to 20.
	newtonCost = 12
	// roundingGap is the gap, for each variable, below which a stall counts as convergence.
	roundingGap = 1e-13
)

// A solver minimises over one connected component, and its Θ is always positive definite.
//
// The orthant-based Newton method converges fast once it knows which entries are
// zero. On strongly correlated data it needs hundreds of steps to find that out,
// which the dual ascent does in a few sweeps. So the ascent goes first, and goes on
// while that is the cheaper way to the tolerance. It takes over again if Newton's method slows down.
type solver struct {
	*problem
	component

	bound            float64 // on the minimum, from below
	ascent           *ascent
	inverse, scratch kernel.Mat[float64] // only Newton's method needs the inverse
}

// solveComponent ends as [optimize.Unbounded] if it finds no dual feasible point, which would show that there is a minimum.
func (p *problem) solveComponent(ctx context.Context, members []int, previous *solution) component {
	n := len(members)
	start := component{members: members, theta: identity(n), value: value{loss: float64(n)}, status: optimize.Converged}
	if n == 1 {
		return start
	}
	s := &solver{problem: p.restrict(members), component: start}
	s.scratch = newSquare(n)
	s.status, s.gap = optimize.Unbounded, math.Inf(1)
	if previous != nil && s.begin(ctx, s.warmAscent(ctx, previous, members)) || s.begin(ctx, s.newAscent(s.shrunk(ctx))) {
		s.w, s.gap = s.ascent.w, s.gapFrom(s.bound)
		s.status = s.run(ctx)
	}
	switch {
	case s.status == optimize.Converged:
	case ctx.Err() != nil:
		s.status = optimize.Interrupted
	case s.status != optimize.Unbounded:
		if bound, ok := s.dualBound(ctx, s.w, identity(n), s.scratch); ok {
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
	s.bound, ok = s.dualBound(ctx, a.w, s.theta, s.scratch)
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
	want := s.Tol * float64(s.size())
	for goal, sweeps := firstGoal, math.MaxInt; ctx.Err() == nil; {
		finished := !s.ascend(ctx, goal, sweeps) || goal < epsilon*epsilon
		adopted := s.adoptAscent(ctx, finished)
		if s.gap <= want {
			return optimize.Converged
		}
		// The gap is about proportional to the change, and is measured as a difference of two rounded values.
		closing := func() float64 { return s.ascent.change * want / s.gap / 2 }
		if adopted && !finished && want > 10*s.value.rounding && s.ascent.sweepsTo(closing()) <= newtonCost {
			goal, sweeps = closing(), newtonCost
			continue
		}
		status := optimize.Stalled
		if adopted {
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
		goal, sweeps = min(goal/10, max(closing(), s.ascent.change*1e-4)), math.MaxInt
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

// ascend sweeps at least once, until the change is down to goal or it has taken so many sweeps.
// It reports false if it could go no further.
func (s *solver) ascend(ctx context.Context, goal float64, sweeps int) bool {
	const patience = 50
	for least, idle := math.Inf(1), 0; idle < patience && !s.exhausted() && ctx.Err() == nil; idle++ {
		s.ascent.sweep(ctx)
		s.count("finding the edges")
		if sweeps--; s.ascent.change <= goal || sweeps == 0 {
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
		if adopted := s.adopt(ctx, s.ascent.precision(s.theta, share)); adopted || !lastResort {
			return adopted
		}
	}
	return false
}

// adopt moves to a Θ if it is positive definite and no worse. In either case it may raise the bound.
func (s *solver) adopt(ctx context.Context, theta sparse) bool {
	if bound, feasible := s.dualBound(ctx, s.w, theta, s.scratch); feasible {
		s.bound, s.gap = max(s.bound, bound), min(s.gap, s.gapFrom(bound))
	}
	v, definite := s.evaluate(ctx, theta, s.scratch)
	if !definite || !(v.total() <= s.value.total()+s.value.rounding) {
		return false
	}
	s.move(theta, v)
	return true
}

// move goes to a Θ whose factor is in scratch.
func (s *solver) move(theta sparse, v value) {
	s.theta, s.value = theta, v
	s.gap = s.gapFrom(s.bound)
}

// invert turns the factor in scratch into the inverse. It reports false if ctx has ended.
func (s *solver) invert(ctx context.Context) bool {
	if s.inverse.Data == nil {
		s.inverse = newSquare(s.size())
	}
	s.inverse, s.scratch = s.scratch, s.inverse
	kernel.CholeskyInvert(ctx, s.inverse, s.scratch)
	return ctx.Err() == nil
}

// newton steps for as long as it converges fast or, if it is the last resort, at all.
func (s *solver) newton(ctx context.Context, lastResort bool) optimize.Status {
	n := float64(s.size())
	want := s.Tol * n
	for previousNorm, previousValue := math.Inf(1), math.Inf(1); ; s.count("Newton's method") {
		if !s.invert(ctx) {
			return optimize.Interrupted
		}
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
			s.move(nonzeros(s.size(), len(trial.values), trial.vector), v)
			return true
		}
	}
	return false
}
