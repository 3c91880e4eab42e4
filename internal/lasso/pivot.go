package lasso

import (
	"context"
	"math"
	"slices"
)

// pivot is the active-set method, for when the last model's factor still holds: along
// a path, one face is nearly the next. It solves for the face, lets in the others
// that want to move, and repeats. It reports whether that met every variable.
func (s *Solver) pivot(ctx context.Context, all []*Variable) bool {
	const mostRounds, trusted = 8, 1e-7 // a factor's error, as a share of the slopes that it removes
	free, steepest := freeOf(all), 0.0
	for _, v := range free {
		v.seen = v.Slope
		steepest = max(steepest, math.Abs(v.Violation(0, v.Slope)))
	}
	for range mostRounds {
		if len(free) > MaxFactor || !s.update(ctx, free) {
			return false
		}
		f := faceFor(len(s.factor.members))
		for _, v := range s.factor.members {
			f.add(v, v.seen)
		}
		if !s.stepByFactor(ctx, f) {
			return false
		}
		for at, v := range f.variables {
			v.seen -= f.slopes[at]
		}
		free = slices.Clone(s.factor.members)
		var outside Progress
		for _, v := range all {
			if v.member || ctx.Err() != nil {
				continue
			}
			v.seen = s.slope(v)
			if outside.Count(v, v.seen); v.unmet {
				free = append(free, v)
			}
		}
		switch {
		case outside.Unmet == 0:
			return !slices.ContainsFunc(free, func(v *Variable) bool { return v.Slack < trusted*steepest && !v.Unpenalised() })
		case outside.Unmet > 20+len(free)/4: // most would leave again, one at a time
			return false
		}
	}
	return false
}
