package curve

import (
	"errors"

	"github.com/nadir/nadir/internal/marquardt"
	"github.com/nadir/nadir/optimize"
)

// levenbergMarquardt is the method on a model's dense Jacobian.
type levenbergMarquardt struct {
	model       *Model
	firstRadius float64 // as a share of the start's own size
}

const (
	fullRadius  = 1
	smallRadius = 0.01 // heavy damping, for a start from which a long step lands on a plateau
)

// Traits says that it takes bounds.
func (levenbergMarquardt) Traits() optimize.Traits { return optimize.Traits{Bounds: true} }

// Minimize implements [optimize.Method].
func (m levenbergMarquardt) Minimize(r *optimize.Run, at *optimize.Point) error {
	region := marquardt.Region{Bounds: m.model.bounds(), FirstRadius: m.firstRadius}
	for r.Continue(at) {
		l, err := m.model.linearize(r.Context(), at.X)
		if err == nil {
			r.Charge(float64(len(at.X)))
			at, err = region.Step(at, l, r.At)
		}
		// With no Jacobian there is no step, which the run will call a stall.
		if err != nil && !errors.Is(err, errJacobian) {
			return err
		}
	}
	return nil
}
