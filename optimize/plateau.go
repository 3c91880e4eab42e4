package optimize

import (
	"cmp"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// towardsStart looks for a valley that a long step jumped over. It moves the
// coordinates that have come onto a plateau ever nearer to their start.
func (l *secondLook) towardsStart() (*Point, error) {
	at, start, neighbour := l.at, l.scales.start, l.scales.linearity.neighbour
	isLevel := func(p *Point, j int) bool { return math.Abs(p.Grad[j]) < 1e-8*math.Abs(start.Grad[j]) }
	level := where(len(at.X), func(j int) bool { return isFinite(neighbour.F) && isLevel(at, j) && isLevel(neighbour, j) })
	before := start
	for share := 0.5; len(level) > 0 && share > epsilon; share /= 2 {
		x := slices.Clone(at.X)
		for _, j := range level {
			x[j] = start.X[j] + share*(at.X[j]-start.X[j])
		}
		next := l.f.try(x)
		if next != nil && !l.scales.negligible(at, next) {
			return next, nil
		}
		unsettled := func(j int) bool {
			return math.Abs(next.Grad[j]-before.Grad[j]) > 0.1*math.Abs(before.Grad[j]) || isLevel(next, j)
		}
		if next != nil && !slices.ContainsFunc(level, unsettled) {
			break // it is as good as back at the start
		}
		before = cmp.Or(next, before)
	}
	return nil, nil
}

// zeroDerivatives looks along the coordinates whose derivatives are exactly zero. The function
// may not depend on them, but a derivative may also have underflowed, or been forgotten.
func (l *secondLook) zeroDerivatives() (*Point, error) {
	flat, near := l.flatCoordinates()
	switch {
	case len(flat) == 0:
		return nil, nil
	case clearlyDiffer(l.at, near):
		return nil, l.forgottenDerivative(flat)
	}
	steepness := func(p *Point) float64 { return maxAbs(kernel.Pick(p.Grad, flat)) }
	var edges []*Point
	// Only the long steps can land in another valley, so they are the closer together.
	for _, sign := range []float64{-1, 1} {
		for _, share := range []float64{perturbation, 1. / 256, 1. / 16, 1. / 4, 1, 4, 16} {
			next := near
			if sign*share != perturbation {
				next = l.perturb(flat, sign*share)
			}
			if next != nil && clearlyLower(next, l.at) {
				return next, nil
			}
			if next != nil && steepness(next) > 0 {
				edges = append(edges, next)
				break
			}
		}
	}
	if len(edges) == 0 && steepness(l.scales.start) > 0 { // the steps above have missed the edge of the plateau
		edges = append(edges, l.scales.start)
	}
	switch {
	case len(edges) == 1:
		return nil, l.underflow(edges[0], l.at, steepness)
	case len(edges) == 2 && l.atStart: // the way to either may pass a lower point
		for _, edge := range edges {
			_ = l.underflow(edge, l.at, steepness) // f rises on both sides, so it is no asymptote
		}
	case len(edges) == 0 && len(flat) == len(l.at.X) && l.atStart:
		return nil, endAs(Stalled, "the function is flat all around the start, which shows no way to go; try another")
	}
	return nil, nil
}

// flatCoordinates lists those whose derivatives are zero both at the point and near it.
func (l *secondLook) flatCoordinates() (flat []int, near *Point) {
	flat = where(len(l.at.X), func(j int) bool {
		lower, upper := l.f.bounds(j)
		return l.at.Grad[j] == 0 && l.f.weight(j) == 0 && lower < upper
	})
	for before := 0; len(flat) > 0 && len(flat) != before; {
		if near = l.perturb(flat, perturbation); near == nil {
			return nil, nil
		}
		before = len(flat)
		flat = slices.DeleteFunc(flat, func(j int) bool { return near.Grad[j] != 0 })
	}
	return flat, near
}

// perturb moves some coordinates away from zero by about a share of their search length, and tries that place.
func (l *secondLook) perturb(coordinates []int, share float64) *Point {
	x := slices.Clone(l.at.X)
	for _, j := range coordinates {
		step := share * jitter(j) * math.Copysign(l.scales.searchLength(l.at, j), x[j])
		if lower, upper := l.f.bounds(j); share == perturbation {
			step = math.Copysign(min(math.Abs(step), l.scales.linearity.radiusAt(j, x[j])/shortening), step)
			if step > 0 && x[j] >= upper || step < 0 && x[j] <= lower {
				step = -step
			}
		}
		x[j] += step
	}
	return l.f.try(l.f.clamp(x))
}

// forgottenDerivative finds by bisection a coordinate that changes the function though its derivative is zero.
func (l *secondLook) forgottenDerivative(suspects []int) error {
	for len(suspects) > 1 {
		half := len(suspects) / 2
		if near := l.perturb(suspects[:half], perturbation); near != nil && clearlyDiffer(l.at, near) {
			suspects = suspects[:half]
		} else {
			suspects = suspects[half:]
		}
	}
	return endAs(Stalled, "%s fails the gradient check: its derivative is 0, yet the function changes with it",
		l.f.problem.name(suspects[0]))
}
