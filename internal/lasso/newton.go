package lasso

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// newtonStep moves the free variables, and reports whether it paid for a factor. It solves by Cholesky if
// the budget covers that, and otherwise by conjugate gradients as far as cgGoal. If that is zero it does nothing.
func (s *Solver) newtonStep(ctx context.Context, all []*Variable, budget, cgGoal float64) (paid bool) {
	free := lists.Filter(all, (*Variable).isFree)
	switch {
	case len(free) == 0:
	case len(free) <= MaxFactor && s.costOfUpdate(free) <= budget:
		if s.updateFactor(ctx, free) {
			s.choleskyStep(ctx, s.freeSet(s.factor.members))
		}
		paid = true
	case cgGoal > 0:
		paid = s.updatePreconditioner(ctx, free, budget)
		// The members may be linearly dependent, as a category's levels are. A direct step cures that, by taking one to a breakpoint.
		if len(s.factor.members) > 0 {
			s.choleskyStep(ctx, s.freeSet(s.factor.members))
		}
		rest := lists.Filter(free, func(v *Variable) bool { return v.isFree() && !v.factored })
		slices.SortFunc(rest, byID) // as their columns lie in memory
		s.cgStep(ctx, s.freeSet(slices.Concat(s.factor.members, rest)), cgGoal)
	}
	return paid
}

func (s *Solver) freeSet(variables []*Variable) freeSet {
	return newFreeSet(variables, lists.Map(variables, s.slope))
}

// updatePreconditioner leaves a factor of some of the free variables, and reports whether it paid
// for a larger one. That is of the densest columns, which are the most strongly correlated.
func (s *Solver) updatePreconditioner(ctx context.Context, free []*Variable, budget float64) bool {
	densest := slices.SortedFunc(slices.Values(free), func(a, b *Variable) int {
		return cmp.Or(len(b.Column.Values)-len(a.Column.Values), byID(a, b))
	})
	for size := min(len(free), MaxFactor); size >= 200+len(s.factor.members)*5/4; size = size * 3 / 4 {
		if s.costOfUpdate(densest[:size]) <= 2*budget {
			return s.updateFactor(ctx, densest[:size])
		}
	}
	s.updateFactor(ctx, lists.Filter(free, func(v *Variable) bool { return v.factored }))
	return false
}

// choleskyStep is Newton's step on the factor's members, which f holds. A variable that blocks the step
// is left at its breakpoint and deleted from the factor, and the others go on until a whole step is feasible.
func (s *Solver) choleskyStep(ctx context.Context, f freeSet) (moved bool) {
	target, moving := stepsOf(f.variables), lists.UpTo(len(f.variables))
	forward := slices.Clone(f.slopes) // U⁻ᵀg
	kernel.SolveForward(s.factor.upper(), forward)
	var uphill []float64 // H⁻¹g, which is minus the step
	for len(moving) > 0 && ctx.Err() == nil {
		uphill = append(uphill[:0], forward...)
		kernel.SolveBackward(s.factor.upper(), uphill)
		length, blocking := 1.0, -1
		for i, at := range moving {
			if room := math.Abs((f.ahead(at, -uphill[i]) - target[at]) / uphill[i]); room < length {
				length, blocking = room, i
			}
		}
		for i, at := range moving {
			target[at] = f.clamp(at, target[at]-length*uphill[i])
		}
		if blocking < 0 {
			break
		}
		target[moving[blocking]] = f.ahead(moving[blocking], -uphill[blocking])
		kernel.Scale(1-length, forward)
		moving, forward = slices.Delete(moving, blocking, blocking+1), s.factor.removeKeeping(blocking, forward)
	}
	return s.accept(ctx, f, target)
}

// Conjugate gradients get more iterations while their steps are accepted whole, which suggests that the active set is right.
const minCGIterations, maxCGIterations = 10, 320

// cgStep projects an inexact Newton step onto the breakpoints. If that does not descend, it searches along the projected path.
func (s *Solver) cgStep(ctx context.Context, f freeSet, enough float64) {
	step, target := f.conjugateGradients(ctx, s, s.cgIterations, enough, 0), stepsOf(f.variables)
	for at := range target {
		target[at] = f.clamp(at, target[at]+step[at])
	}
	if s.accept(ctx, f, target) {
		s.cgIterations = min(2*s.cgIterations, maxCGIterations)
	} else if s.projectedSearch(ctx, f, step) < 0.1 {
		s.cgIterations = max(s.cgIterations/2, minCGIterations)
	}
}

// accept moves the free variables to target, if that lowers the model.
func (s *Solver) accept(ctx context.Context, f freeSet, target []float64) bool {
	change := slices.Clone(target)
	kernel.Axpy(-1, stepsOf(f.variables), change)
	if rise := kernel.Dot(change, f.slopes) + s.curvatureAlong(ctx, f, change)/2; !(rise < 0) {
		return false
	}
	s.current.add(1, s.trial)
	s.unmoved = false
	setSteps(f.variables, target)
	return true
}

// curvatureAlong returns dᵀHd, and makes d the trial.
func (s *Solver) curvatureAlong(ctx context.Context, f freeSet, d []float64) (sum float64) {
	trial, dense := s.trial.(*denseChange)
	if !dense || trial.P != nil {
		return kernel.Dot(d, s.times(ctx, f, d))
	}
	scores := trial.scratch // with one output dᵀHd follows from Xd, so the columns are read once and not twice
	clear(scores)
	s.inBatches(ctx, f.variables, func(first int, columns [][]float64) {
		kernel.Axpys(d[first:first+len(columns)], columns, scores)
	})
	for at, v := range f.variables {
		sum += v.L2 * d[at] * d[at]
	}
	kernel.Times(trial.own.Row(0), scores, trial.H[0])
	return sum + kernel.Dot(scores, trial.own.Row(0))
}

// precondition uses the factor for its members, which come first in f, and the diagonal for the others.
func (s *Solver) precondition(f freeSet, residual []float64) {
	known := len(s.factor.members)
	kernel.CholeskySolve(s.factor.upper(), residual[:known])
	for at := known; at < len(residual); at++ {
		residual[at] /= f.variables[at].Curvature + f.variables[at].L2
	}
}

// times returns the Hessian product, and makes d the trial.
func (s *Solver) times(ctx context.Context, f freeSet, d []float64) []float64 {
	s.trial.clear()
	product := make([]float64, len(d))
	for at := 0; at < len(d) && ctx.Err() == nil; at++ {
		s.trial.move(s.read(f.variables[at]), d[at])
	}
	for at := len(d) - 1; at >= 0 && ctx.Err() == nil; at-- { // backwards, to start with what is in cache
		v := s.read(f.variables[at])
		product[at] = s.trial.slope(v) + v.L2*d[at]
	}
	return product
}

// activeSetMethod serves when the last model's factor is still valid, since along a path of penalties
// the active set changes little. It solves for the free variables, frees those of the active set that violate
// their conditions, and repeats. It reports whether every variable ended within its tolerance.
func (s *Solver) activeSetMethod(ctx context.Context, all []*Variable) bool {
	const maxRounds = 8
	const solveError = 1e-7 // left in the slopes by a Cholesky solve, relative to the steepest
	// The factor of sparse columns is dense, so its update can cost more than the sweeps that it saves.
	const dearest = 10
	free, steepest := lists.Filter(all, (*Variable).isFree), 0.0
	for _, v := range free {
		v.lastSlope = v.Slope
		steepest = max(steepest, math.Abs(v.Violation(0, v.Slope)))
	}
	for range maxRounds {
		if !allDense(all) && s.costOfUpdate(free) > dearest*costOfSweep(all) {
			s.factor.clear()
			return false
		}
		if len(free) > MaxFactor || !s.updateFactor(ctx, free) {
			return false
		}
		f := newFreeSet(s.factor.members, lists.Map(s.factor.members, func(v *Variable) float64 { return v.lastSlope }))
		if !s.choleskyStep(ctx, f) {
			return false
		}
		for at, v := range f.variables { // the step cancelled these slopes, so their columns need not be read
			v.lastSlope -= f.slopes[at]
		}
		free = slices.Clone(s.factor.members)
		var active Violations
		for _, v := range all {
			if v.factored || ctx.Err() != nil {
				continue
			}
			v.lastSlope = s.slope(v)
			if active.Count(v, v.lastSlope); v.violated {
				free = append(free, v)
			}
		}
		switch {
		case active.Violated == 0:
			return !slices.ContainsFunc(free, func(v *Variable) bool { return v.Tol < solveError*steepest && !v.Unpenalised() })
		case active.Violated > 20+len(free)/4: // most of them would block the next step, one at a time
			return false
		}
	}
	return false
}
