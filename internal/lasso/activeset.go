package lasso

import (
	"context"
	"math"
	"slices"
)

// activeSetMethod serves when the last model's factor is still valid, since along a path of penalties
// the active set changes little. It solves for the free variables, frees those of the active set that violate
// their conditions, and repeats. It reports whether every variable ended within its tolerance.
func (s *Solver) activeSetMethod(ctx context.Context, all []*Variable) bool {
	const maxRounds = 8
	const solveError = 1e-7 // left in the slopes by a Cholesky solve, relative to the steepest
	free, steepest := where(all, (*Variable).isFree), 0.0
	for _, v := range free {
		v.lastSlope = v.Slope
		steepest = max(steepest, math.Abs(v.Violation(0, v.Slope)))
	}
	for range maxRounds {
		if len(free) > MaxFactor || !s.updateFactor(ctx, free) {
			return false
		}
		f := newFreeSet(s.factor.members, mapped(s.factor.members, func(v *Variable) float64 { return v.lastSlope }))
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
