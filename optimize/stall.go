package optimize

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// explainStall looks for the commonest cause of a stall, a wrong gradient.
func (r *Run) explainStall(at *Point) error {
	wrong, err := r.findWrongDerivative(at)
	if err != nil {
		return err
	}
	if wrong != "" {
		return &ending{Stalled, wrong}
	}
	return errNoProgress
}

var errNoProgress = &ending{Stalled, "no step makes progress, though the point is not shown to be a minimum"}

// findWrongDerivative describes a coordinate of the gradient that disagrees
// with the function's values, or returns "". It tries the steepest few only,
// since each costs two evaluations.
func (r *Run) findWrongDerivative(at *Point) (string, error) {
	const tried = 20
	sizes := r.sizes(at)
	order := make([]int, len(at.X))
	for j := range order {
		order[j] = j
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(math.Abs(at.Grad[b])*sizes[b], math.Abs(at.Grad[a])*sizes[a])
	})
	for _, j := range order[:min(tried, len(order))] {
		// A true derivative may fail for a step that is too long, but not for both.
		wrong, err := r.disagreement(at, j, 1e-4*sizes[j])
		if wrong != "" {
			wrong, err = r.disagreement(at, j, 1e-6*sizes[j])
		}
		if wrong != "" || err != nil {
			return wrong, err
		}
	}
	return "", nil
}

// disagreement describes how the derivative in coordinate j differs from the function's values h to either side.
func (r *Run) disagreement(at *Point, j int, h float64) (string, error) {
	h = at.X[j] + max(h, 1e-12*math.Abs(at.X[j])) - at.X[j] // a step that can be written
	var ends [2]*Point
	for side, offset := range []float64{-h, h} {
		x := slices.Clone(at.X)
		if x[j] += offset; !r.inside(x) {
			return "", nil
		}
		var err error
		if ends[side], err = r.At(x); err != nil || !ends[side].finite() {
			return "", err
		}
	}
	left, right := ends[0], ends[1]
	// Simpson's rule on the gradient should give the slope of the chord.
	chord := (right.smooth - left.smooth) / (2 * h)
	claimed := (left.Grad[j] + 4*at.Grad[j] + right.Grad[j]) / 6
	rounding := left.noise() + right.noise() + 8*epsilon*(left.leverage()+right.leverage()) + 1e-300
	allowed := 0.01*(math.Abs(left.Grad[j])+math.Abs(right.Grad[j])) + rounding/h
	if math.Abs(chord-claimed) <= allowed {
		return "", nil
	}
	return fmt.Sprintf("%s fails the gradient check: the gradient says %.6g and the function's values say %.6g, "+
		"so the function has a corner there or the gradient is wrong", r.problem.name(j), at.Grad[j], chord), nil
}
