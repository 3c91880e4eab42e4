package curve

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/optimize"
)

// marquardt is the Levenberg-Marquardt method in the form that Moré (1978) gave
// it: the damping is what keeps the step within a trust region.
type marquardt struct {
	model       *Model
	firstRadius float64 // as a share of the start's own size
}

const (
	fullRadius  = 1
	smallRadius = 0.01 // heavy damping, for a start from which a long step lands on a plateau
)

// Minimize implements [optimize.Method].
func (m marquardt) Minimize(r *optimize.Run, at *optimize.Point) error {
	region := region{units: make([]float64, len(at.X)), lastGain: math.Inf(1)}
	for r.Continue(at) {
		l, err := m.model.linearize(r.Context(), at.X)
		if errors.Is(err, errJacobian) {
			continue // with no step, which the run will call a stall
		} else if err != nil {
			return err
		}
		r.Charge(float64(len(at.X)))
		// Each parameter is measured by its effect on the residuals, so that no step depends on the user's units.
		// A unit shrinks only slowly, or a parameter that was losing its effect would be given ever longer steps.
		for j, norm := range l.norms {
			region.units[j] = max(norm, region.units[j]/2)
		}
		if region.radius == 0 {
			size := floats.Norm(floats.MulTo(make([]float64, len(at.X)), region.units, at.X), 2)
			region.radius = m.firstRadius * cmp.Or(size, math.Sqrt(2*at.F))
		}
		axes, err := l.decompose(region.units)
		if err != nil {
			continue
		}
		if at, err = region.step(r, at, axes); err != nil {
			return err
		}
	}
	return nil
}

// A region is where the linearization is trusted: within radius, in units.
type region struct {
	units    []float64
	radius   float64
	lastGain float64 // the greatest fall that the last linearization predicted
}

// step shrinks the region until a step lowers the function. It returns from if none does.
func (g *region) step(r *optimize.Run, from *optimize.Point, a *axes) (*optimize.Point, error) {
	best := a.gain(a.distances(0))
	// Once the function cannot tell a step from rounding, the predicted fall still shows progress.
	polishing := best <= from.Rounding && best < g.lastGain
	g.lastGain = best
	for radius := g.radius; ; {
		distances := a.distances(a.damping(radius))
		b, predicted, length := a.move(from.X, distances), a.gain(distances), floats.Norm(distances, 2)
		if slices.Equal(b, from.X) || !(predicted > 0) || kernel.NotFinite(length) {
			return from, nil
		}
		to, err := r.At(b)
		if err != nil {
			return nil, err
		}
		ratio := (from.F - to.F) / predicted
		switch {
		case kernel.NotFinite(to.F) || slices.ContainsFunc(to.Grad, kernel.NotFinite):
		case ratio > 0.75:
			g.radius = max(radius, 2*length)
			return to, nil
		case polishing && to.F <= from.F+from.Rounding, ratio > 0.25:
			g.radius = radius
			return to, nil
		case predicted <= from.Rounding:
			return from, nil
		case ratio > 1e-4:
			g.radius = length / 2
			return to, nil
		}
		radius = length / 4
	}
}

// damping returns about the least that keeps the step within radius, by Newton's
// method on 1/‖step‖ (Nocedal and Wright, algorithm 4.3), which rises to it from below.
func (a *axes) damping(radius float64) (damping float64) {
	for range 50 {
		distances := a.distances(damping)
		length := floats.Norm(distances, 2)
		if !(length > 1.1*radius) {
			break
		}
		slope := 0.0
		for k, d := range distances {
			slope += (d / length) * (d / length) / (a.sigma[k]*a.sigma[k] + damping)
		}
		damping += (length/radius - 1) / slope
	}
	return damping
}
