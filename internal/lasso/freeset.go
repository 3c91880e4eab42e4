package lasso

import (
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
