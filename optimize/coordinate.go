package optimize

import (
	"cmp"
	"math"
)

// CoordinateDescent minimises along each axis in turn, and an iteration is one
// sweep. The units of the variables do not slow it, but correlation between
// them does, and every move costs a whole evaluation.
type CoordinateDescent struct{}

// Traits says that it takes an L1 term and bounds.
func (CoordinateDescent) Traits() Traits { return Traits{L1: true, Bounds: true} }

// Minimize implements [Method].
func (CoordinateDescent) Minimize(r *Run, at *Point) error {
	// The curvature that each axis showed last time makes its first trial a secant step.
	curvature, d := make([]float64, len(at.X)), make([]float64, len(at.X))
	for r.Continue(at) {
		for j, size := range r.scales.sizes(at) {
			slope := at.slope[j]
			if slope == 0 {
				continue
			}
			d[j] = -slope / cmp.Or(curvature[j], math.Abs(slope)/r.scales.firstLength(at, size, math.Abs(slope)))
			next, _, err := wolfe(r.f, at, d, closeSearch)
			if err != nil {
				return err
			}
			if c := (next.Grad[j] - at.Grad[j]) / (next.X[j] - at.X[j]); c > 0 && isFinite(c) {
				curvature[j] = c
			}
			at, d[j] = next, 0
		}
	}
	return nil
}
