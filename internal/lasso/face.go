package lasso

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// A face is the variables that are on no kink. Until one reaches a kink, the model is a smooth quadratic in them.
type face struct {
	variables    []*Variable
	slopes       []float64
	lower, upper []float64 // the ends of each one's smooth piece
}

// A system is the model's Hessian on a face, as conjugate gradients need it.
type system interface {
	// product returns it times d.
	product(ctx context.Context, f face, d []float64) []float64
	// scale multiplies a residual by something near its inverse.
	scale(f face, residual []float64)
}

// add puts v on the face, given the slope of its smooth part. From a kink it takes the piece that leads down.
func (f *face) add(v *Variable, slope float64) {
	violation := v.Violation(v.Step, slope)
	lower, upper, inside := v.piece(v.Step)
	if !inside {
		lower, upper, _ = v.piece(math.Nextafter(v.Step, math.Copysign(math.MaxFloat64, -violation)))
	}
	f.variables, f.slopes = append(f.variables, v), append(f.slopes, violation)
	f.lower, f.upper = append(f.lower, lower), append(f.upper, upper)
}

func faceFor(size int) face {
	return face{make([]*Variable, 0, size), make([]float64, 0, size), make([]float64, 0, size), make([]float64, 0, size)}
}

func (s *Solver) faceOf(variables []*Variable) face {
	f := faceFor(len(variables))
	for _, v := range variables {
		f.add(v, s.slope(v))
	}
	return f
}

func (f face) steps() []float64 {
	steps := make([]float64, len(f.variables))
	for at, v := range f.variables {
		steps[at] = v.Step
	}
	return steps
}

func freeOf(all []*Variable) []*Variable {
	return slices.DeleteFunc(slices.Clone(all), func(v *Variable) bool {
		_, _, inside := v.piece(v.Step)
		return !inside
	})
}

// descendFace takes a Newton step on the face: by a factor if the budget pays
// for one, and otherwise by conjugate gradients until the gain is down to
// iterate, unless that is zero.
func (s *Solver) descendFace(ctx context.Context, all []*Variable, budget, iterate float64) (factored bool) {
	free := freeOf(all)
	switch {
	case len(free) == 0:
	case len(free) <= MaxFactor && s.costOfUpdate(free) <= budget:
		if s.update(ctx, free) {
			s.stepByFactor(ctx, s.faceOf(s.factor.members))
		}
		factored = true
	case iterate > 0:
		factored = s.precondition(ctx, free, budget)
		// The members go first: they may be dependent, as a category's levels are, until one of them rests on its kink.
		if len(s.factor.members) > 0 {
			s.stepByFactor(ctx, s.faceOf(s.factor.members))
		}
		rest := outsiders(freeOf(free))
		slices.SortFunc(rest, func(a, b *Variable) int { return a.ID - b.ID }) // as their columns lie in memory
		free = slices.Concat(s.factor.members, rest)
		s.stepByIteration(ctx, s.faceOf(free), iterate)
	}
	return factored
}

// precondition leaves a factor of some of the free variables, and reports
// whether it paid for a new one. That is of those with the most values, which are the most alike.
func (s *Solver) precondition(ctx context.Context, free []*Variable, budget float64) bool {
	densest := slices.SortedFunc(slices.Values(free), func(a, b *Variable) int {
		return cmp.Or(len(b.Column.Values)-len(a.Column.Values), a.ID-b.ID)
	})
	for size := min(len(free), MaxFactor); size >= 200+len(s.factor.members)*5/4; size = size * 3 / 4 {
		if s.costOfUpdate(densest[:size]) <= 2*budget {
			return s.update(ctx, densest[:size])
		}
	}
	s.update(ctx, slices.DeleteFunc(slices.Clone(free), func(v *Variable) bool { return !v.member }))
	return false
}

// stepByFactor follows Newton's step to the first kink, holds that variable
// there, and goes on with the others until a whole step fits. The face is the factor's members.
func (s *Solver) stepByFactor(ctx context.Context, f face) (moved bool) {
	target, halfSolved := f.steps(), slices.Clone(f.slopes)
	kernel.SolveForward(s.factor.upper(), halfSolved)
	moving := make([]int, len(target))
	for at := range moving {
		moving[at] = at
	}
	for uphill := []float64(nil); len(moving) > 0 && ctx.Err() == nil; {
		uphill = append(uphill[:0], halfSolved...)
		kernel.SolveBackward(s.factor.upper(), uphill)
		length, blocker, end := 1.0, -1, 0.0
		for i, at := range moving {
			limit := f.upper[at]
			if uphill[i] > 0 {
				limit = f.lower[at]
			}
			if room := math.Abs((limit - target[at]) / uphill[i]); room < length {
				length, blocker, end = room, i, limit
			}
		}
		for i, at := range moving {
			target[at] = min(max(target[at]-length*uphill[i], f.lower[at]), f.upper[at])
		}
		if blocker < 0 {
			break
		}
		target[moving[blocker]] = end
		kernel.Scale(1-length, halfSolved)
		moving, halfSolved = slices.Delete(moving, blocker, blocker+1), s.factor.removeWith(blocker, halfSolved)
	}
	return s.try(ctx, f, target)
}

// Conjugate gradients get more iterations while their steps are taken whole, which shows that the face is right.
const leastPatience, mostPatience = 10, 320

// stepByIteration runs conjugate gradients, and takes their step with every variable stopped at its kink, or as much of it as descends.
func (s *Solver) stepByIteration(ctx context.Context, f face, enough float64) {
	step, target := f.conjugate(ctx, s, s.patience, enough, 0), f.steps()
	for at := range target {
		target[at] = min(max(target[at]+step[at], f.lower[at]), f.upper[at])
	}
	if s.try(ctx, f, target) {
		s.patience = min(2*s.patience, mostPatience)
	} else if s.followArc(ctx, f, step) < 0.1 {
		s.patience = max(s.patience/2, leastPatience)
	}
}

// conjugate returns the step that conjugate gradients reach. They stop
// when the gain is down to enough, or to a share of the most that it was.
func (f face) conjugate(ctx context.Context, h system, iterations int, enough, share float64) []float64 {
	n := len(f.variables)
	step, direction, scaled := make([]float64, n), make([]float64, n), make([]float64, n)
	residual, previous := slices.Clone(f.slopes), math.Inf(1)
	for range iterations {
		copy(scaled, residual)
		h.scale(f, scaled)
		gain := kernel.Dot(scaled, residual)
		if enough = max(enough, share*gain); gain <= enough {
			break
		}
		kernel.Scale(gain/previous, direction)
		kernel.Axpy(-1, scaled, direction)
		product := h.product(ctx, f, direction)
		for at, v := range f.variables { // or rounding error in a flat direction would be chased without end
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

// try moves the face's variables to target, if that lowers the model.
func (s *Solver) try(ctx context.Context, f face, target []float64) bool {
	change := slices.Clone(target)
	kernel.Axpy(-1, f.steps(), change)
	if rise := kernel.Dot(change, f.slopes) + s.curvatureAlong(ctx, f, change)/2; !(rise < 0) {
		return false
	}
	s.bent.add(1, s.trial)
	s.unmoved = false
	for at, v := range f.variables {
		v.Step = target[at]
	}
	return true
}

// curvatureAlong returns dᵀHd on the face, and leaves d's bending in s.trial.
func (s *Solver) curvatureAlong(ctx context.Context, f face, d []float64) (sum float64) {
	trial, dense := s.trial.(*denseBending)
	if !dense || trial.P != nil {
		return kernel.Dot(d, s.product(ctx, f, d))
	}
	scores := trial.scratch // with one output they tell all, so the columns are read once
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

// scale uses the factor for its members, with which the face starts, and the diagonal for the others.
func (s *Solver) scale(f face, residual []float64) {
	known := len(s.factor.members)
	kernel.CholeskySolve(s.factor.upper(), residual[:known])
	for at := known; at < len(residual); at++ {
		residual[at] /= f.variables[at].Curvature + f.variables[at].L2
	}
}

// product returns the face's Hessian times d, and leaves d's bending in s.trial.
func (s *Solver) product(ctx context.Context, f face, d []float64) []float64 {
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
