package optimize

import "math"

// downhill returns the steepest descent step from a point, for use when nothing is known of the curvature.
func (r *Run) downhill(at *Point) []float64 {
	steepest, gradient := maxAbs(at.slope), norm(at.slope)
	length := r.guessLength(at, orOne(maxAbs(at.X)), gradient*(gradient/steepest))
	d := make([]float64, len(at.Grad))
	for j, g := range at.slope {
		d[j] = -g / steepest * length
	}
	return d
}

// guessLength returns how far to move a coordinate of this size, when f falls at this rate for each unit that it moves.
// Half the size does not depend on units, but far from the origin it would leap over the valley. So the step
// promises at most a quarter of f, and a search may lengthen it. A proof of the gap makes any length safe.
func (r *Run) guessLength(at *Point, size, rate float64) float64 {
	if r.start.Gap != nil || at.F == 0 {
		return size / 2
	}
	return min(size/2, max(math.Abs(at.F)/4/rate, 64*epsilon*size))
}
