package optimize

import (
	"fmt"
	"math"
	"slices"
)

// acrossFlat looks along the coordinates whose derivatives are exactly zero. The function
// may not depend on them, but a derivative may also have underflowed, or been forgotten.
func (r *Run) acrossFlat(at *Point) (*Point, error) {
	flat, near, err := r.flatCoordinates(at)
	switch {
	case len(flat) == 0 || err != nil:
		return nil, err
	case differ(at, near):
		return nil, r.blame(at, flat)
	}
	steepness := func(p *Point) (largest float64) {
		for _, j := range flat {
			largest = max(largest, math.Abs(p.Grad[j]))
		}
		return largest
	}
	var edges []*Point
	for _, step := range []float64{-nudge, nudge} {
		for ; math.Abs(step) <= 16; step *= 4 {
			next, err := r.visit(r.nudged(at, flat, step))
			if err != nil || next != nil && clearlyLower(next, at) {
				return next, err
			}
			if next != nil && steepness(next) > 0 {
				edges = append(edges, next)
				break
			}
		}
	}
	if len(edges) == 0 && steepness(r.start) > 0 { // the steps above have missed the edge of the plateau
		edges = append(edges, r.start)
	}
	switch {
	case len(edges) == 1:
		return nil, r.underflow(edges[0], at, steepness)
	case len(edges) == 0 && len(flat) == len(at.X) && r.result.Iterations == 0:
		return nil, &ending{Stalled, "the function is flat all around the start, which shows no way to go; try another"}
	}
	return nil, nil
}

// retrace looks for a valley that a long step leapt. It moves the coordinates
// that have come onto level ground ever nearer to their start.
func (r *Run) retrace(at *Point) (*Point, error) {
	var coordinates []int
	for j, g := range r.start.Grad {
		if isFinite(r.bends.beside.F) && max(math.Abs(at.Grad[j]), math.Abs(r.bends.beside.Grad[j])) < 1e-8*math.Abs(g) {
			coordinates = append(coordinates, j)
		}
	}
	for share := 0.5; coordinates != nil && share > epsilon; share /= 2 {
		x := slices.Clone(at.X)
		for _, j := range coordinates {
			x[j] = r.start.X[j] + share*(at.X[j]-r.start.X[j])
		}
		next, err := r.visit(x)
		switch {
		case err != nil || next != nil && !r.negligible(at, next):
			return next, err
		case next != nil && !slices.ContainsFunc(coordinates, func(j int) bool {
			return math.Abs(next.Grad[j]-r.start.Grad[j]) > 0.1*math.Abs(r.start.Grad[j])
		}):
			return nil, nil // as good as back at the start
		}
	}
	return nil, nil
}

// nudge is the share of its size by which a coordinate moves to see whether it matters.
const nudge = 0x1p-14

// flatCoordinates lists those whose derivatives are zero both at a point and near it.
func (r *Run) flatCoordinates(at *Point) (flat []int, near *Point, err error) {
	for j, g := range at.Grad {
		if lower, upper := r.bounds(j); g == 0 && r.problem.weight(j) == 0 && lower < upper {
			flat = append(flat, j)
		}
	}
	for before := 0; len(flat) > 0 && len(flat) != before; {
		if near, err = r.visit(r.nudged(at, flat, nudge)); near == nil {
			return nil, nil, err
		}
		before = len(flat)
		flat = slices.DeleteFunc(flat, func(j int) bool { return near.Grad[j] != 0 })
	}
	return flat, near, nil
}

// nudged moves some coordinates away from zero by about a share of their reach.
func (r *Run) nudged(at *Point, coordinates []int, share float64) []float64 {
	x := slices.Clone(at.X)
	for _, j := range coordinates {
		step := share * scatter(j) * math.Copysign(r.reach(at, j), x[j])
		if lower, upper := r.bounds(j); share == nudge {
			step = math.Copysign(min(math.Abs(step), r.bends.near(j, x[j])/32), step)
			if step > 0 && x[j] >= upper || step < 0 && x[j] <= lower {
				step = -step
			}
		}
		x[j] += step
	}
	r.clamp(x)
	return x
}

func differ(a, b *Point) bool { return clearlyLower(a, b) || clearlyLower(b, a) }

// blame finds by bisection a coordinate that changes the function though its derivative is zero.
func (r *Run) blame(at *Point, suspects []int) error {
	for len(suspects) > 1 {
		half := len(suspects) / 2
		near, err := r.visit(r.nudged(at, suspects[:half], nudge))
		switch {
		case err != nil:
			return err
		case near != nil && differ(at, near):
			suspects = suspects[:half]
		default:
			suspects = suspects[half:]
		}
	}
	return &ending{Stalled, fmt.Sprintf("%s fails the gradient check: its derivative is 0, yet the function changes with it", r.problem.name(suspects[0]))}
}
