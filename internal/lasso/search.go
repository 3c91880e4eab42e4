package lasso

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// A breakpoint is where a free variable stops, along some direction.
type breakpoint struct {
	at     int     // the variable's place in the free set
	length float64 // the share of the direction that reaches it
}

// breakpoints lists, in order, those that come within a whole step.
func (f freeSet) breakpoints(direction []float64) (list []breakpoint) {
	for at, d := range direction {
		if length := (f.ahead(at, d) - f.variables[at].Step) / d; d != 0 && length < 1 {
			list = append(list, breakpoint{at, length})
		}
	}
	slices.SortFunc(list, func(a, b breakpoint) int { return cmp.Or(cmp.Compare(a.length, b.length), a.at-b.at) })
	return list
}

// projectedSearch moves to the model's first minimum along the projection of a direction, on which each variable stays
// at the breakpoint that it meets. This is the search for the generalised Cauchy point in Byrd, Lu, Nocedal and Zhu (1995).
// It costs one Hessian product, and a few reads of a column at each breakpoint.
// It overwrites the direction, and returns the share of it that was taken.
func (s *Solver) projectedSearch(ctx context.Context, f freeSet, direction []float64) (length float64) {
	slope, curvature := kernel.Dot(direction, f.slopes), s.curvatureAlong(ctx, f, direction)
	if !(slope < 0) || kernel.NotFinite(curvature) {
		return 0
	}
	s.unmoved = false
	limit := 1.0
	for _, next := range f.breakpoints(direction) {
		if slope+(next.length-length)*curvature >= 0 || ctx.Err() != nil {
			limit = next.length
			break
		}
		slope, length = slope+(next.length-length)*curvature, next.length

		// Take the variable that has stopped out of the direction, and out of the slope and curvature along it.
		v, d := f.variables[next.at], direction[next.at]
		hd, l1Slope := s.trial.slope(s.read(v))+v.L2*d, math.Copysign(v.L1, f.lower[next.at]-v.Zero)
		slope -= d * (s.slope(v) + l1Slope + length*hd)
		curvature -= d * (2*hd - d*(v.Curvature+v.L2))
		end := f.ahead(next.at, d)
		s.trial.move(s.read(v), -d)
		s.current.move(s.read(v), end-v.Step)
		v.Step, direction[next.at] = end, 0
		if slope >= 0 {
			break
		}
	}
	if slope < 0 {
		length = min(length-slope/max(curvature, 0), limit)
	}
	s.current.add(length, s.trial)
	for at, v := range f.variables {
		v.Step = f.clamp(at, v.Step+length*direction[at])
	}
	return length
}
