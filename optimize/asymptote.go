package optimize

import (
	"fmt"
	"math"
)

// A function like exp(−x) has no minimum, though far enough out float64 cannot
// tell it from a constant. These checks return the ending for one, or nil.

func levelsOff(at *Point) error {
	return &ending{Unbounded, fmt.Sprintf("the function has no minimum: it levels off at %.6g as a coordinate grows past %.3g", at.F, maxAbs(at.X))}
}

// levelling is for a stalled run whose Newton step leads still further from its start.
func (r *Run) levelling(at *Point, step []float64) error {
	for j, x := range at.X {
		if size := math.Abs(x); size > 10*math.Abs(r.start.X[j]) && size >= r.extent[j] && step[j]/x > maxRoundingGap {
			return levelsOff(at)
		}
	}
	return nil
}

// underflow is for a step that has ended where the gradient is zero. At the edge
// of a true plateau the gradient has an ordinary size, and here it fades through the denormal numbers.
func (r *Run) underflow(previous, at *Point) error {
	if previous == nil || r.kinked() {
		return nil
	}
	d := difference(at.X, previous.X)
	beyond, err := r.At(along(at.X, 1e-3, d))
	if err != nil || !beyond.finite() || maxAbs(beyond.Grad) > 0 {
		return err
	}
	edge := previous
	for share := 0.5; share > 1e-6; share /= 2 {
		next, err := r.At(along(edge.X, share, d))
		if err != nil {
			return err
		}
		if next.finite() && maxAbs(next.Grad) > 0 {
			edge = next
		}
	}
	if maxAbs(edge.Grad) < 1e-300 {
		return levelsOff(at)
	}
	return nil
}
