package lasso

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// A freeSet is the variables that a Newton step may move. Until one reaches a breakpoint, the model is a quadratic in them.
type freeSet struct {
	variables    []*Variable
	slopes       []float64 // of the whole model, with the terms
	lower, upper []float64 // the breakpoints on either side of each variable
}

// newFreeSet takes the slopes of the variables' smooth parts, and overwrites them.
// A variable on a breakpoint takes the side that leads down.
func newFreeSet(variables []*Variable, slopes []float64) freeSet {
	f := freeSet{slices.Clone(variables), slopes, make([]float64, len(slopes)), make([]float64, len(slopes))}
	for at, v := range variables {
		f.slopes[at] = v.Violation(v.Step, slopes[at])
		within := v.Step
		if !v.isFree() {
			within = math.Nextafter(v.Step, math.Copysign(math.MaxFloat64, -f.slopes[at]))
		}
		f.lower[at], f.upper[at] = v.piece(within)
	}
	return f
}

// clamp projects a variable's step onto the interval between its breakpoints.
func (f freeSet) clamp(at int, step float64) float64 { return min(max(step, f.lower[at]), f.upper[at]) }

// ahead returns the breakpoint that a variable meets if it moves in a direction.
func (f freeSet) ahead(at int, direction float64) float64 {
	if direction < 0 {
		return f.lower[at]
	}
	return f.upper[at]
}

// A hessian is the model's Hessian in the free variables.
type hessian interface {
	// times returns its product with d.
	times(ctx context.Context, f freeSet, d []float64) []float64
	// precondition multiplies a residual by an approximate inverse.
	precondition(f freeSet, residual []float64)
}

// conjugateGradients returns an inexact Newton step. It stops when the residual's
// squared norm, under the preconditioner, is down to enough or to a share of its largest value.
func (f freeSet) conjugateGradients(ctx context.Context, h hessian, iterations int, enough, share float64) []float64 {
	n := len(f.variables)
	step, direction, scaled := make([]float64, n), make([]float64, n), make([]float64, n)
	residual, previous := slices.Clone(f.slopes), math.Inf(1)
	for range iterations {
		copy(scaled, residual)
		h.precondition(f, scaled)
		gain := kernel.Dot(scaled, residual)
		if enough = max(enough, share*gain); gain <= enough {
			break
		}
		kernel.Scale(gain/previous, direction)
		kernel.Axpy(-1, scaled, direction)
		product := h.times(ctx, f, direction)
		for at, v := range f.variables { // without the shift, rounding error would drive the step along a null direction
			product[at] += leastShift * v.Curvature * direction[at]
		}
		curvature := kernel.Dot(direction, product)
		if !(curvature > 0) {
			break
		}
		kernel.Axpy(gain/curvature, direction, step)
		kernel.Axpy(gain/curvature, product, residual)
		previous = gain
	}
	return step
}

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
