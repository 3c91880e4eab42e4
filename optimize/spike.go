package optimize

import (
	"errors"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// A Spike is the matrix D + uuᵀ, for a Hessian with one direction far steeper than the rest,
// as uncentred features give it. A step that stops some coordinates at their kinks
// strays far along that direction, unless the others make up for them.
type Spike struct {
	Diagonal  []float64 // D, all above zero
	Direction []float64 // u
}

func (s *Spike) check(size int) error {
	if s != nil && (len(s.Diagonal) != size || len(s.Direction) != size || !allFinite(s.Diagonal) || !allFinite(s.Direction) ||
		slices.ContainsFunc(s.Diagonal, func(d float64) bool { return d <= 0 })) {
		return errors.New("a spike needs a finite direction and a finite, positive diagonal, each as long as x")
	}
	return nil
}

// A spikeMetric is a [Spike] in the form that steps need.
type spikeMetric struct {
	u, inverse, lean []float64 // u, D⁻¹ and D⁻¹u
}

// spike returns nil unless the run has kinks and a [Spike] to use.
func (r *Run) spike() *spikeMetric {
	s := r.problem.Spike
	if s == nil || r.settings.Plain || !r.kinked() {
		return nil
	}
	m := &spikeMetric{s.Direction, make([]float64, len(s.Diagonal)), make([]float64, len(s.Diagonal))}
	for j, d := range s.Diagonal {
		m.inverse[j], m.lean[j] = 1/d, s.Direction[j]/d
	}
	return m
}

// freeInverse inverts the block of the coordinates that are not held, by Sherman and Morrison's formula.
func (m *spikeMetric) freeInverse(held []int) func(dst, v []float64) {
	lean := slices.Clone(m.lean)
	zeroAt(lean, held)
	stiffness := 1 + dot(lean, m.u)
	return func(dst, v []float64) {
		kernel.Times(dst, v, m.inverse)
		zeroAt(dst, held)
		axpy(-dot(lean, v)/stiffness, lean, dst)
	}
}

// confine returns the step that passes no kink and is nearest to d in this metric (Becker and Fadili, 2012).
// It is d − t·D⁻¹u cut off at the kinks, where t is u times its difference from d. Newton's method finds t.
func (m *spikeMetric) confine(r *Run, at *Point, held []int, d []float64) []float64 {
	const maxSteps, enough = 6, 1e-3
	least, most := r.room(at, held)
	step, wanted := make([]float64, len(d)), dot(m.u, d)
	for t, steps := 0.0, 0; ; steps++ {
		stiffness := 1.0
		for j, free := range d {
			free -= t * m.lean[j]
			step[j] = min(max(free, least[j]), most[j])
			stiffness += kernel.ZeroIf(kernel.Bit(step[j] != free), m.u[j]*m.lean[j])
		}
		change := (dot(m.u, step) - wanted - t) / stiffness
		if t += change; steps == maxSteps || !(math.Abs(change) > enough*math.Abs(t)) {
			break
		}
	}
	if !(dot(at.slope, step) < 0) {
		return d
	}
	return step
}

// room returns how far each coordinate may move: as far as a kink, and from one only downhill.
func (r *Run) room(at *Point, held []int) (least, most []float64) {
	least, most = make([]float64, len(at.X)), make([]float64, len(at.X))
	for j, x := range at.X {
		lower, upper := r.bounds(j)
		zero, penalised := kernel.Bit(x == 0), kernel.Bit(r.problem.weight(j) > 0)
		lower = kernel.ZeroIf(penalised&kernel.Bit(lower < 0)&(kernel.Bit(x > 0)|zero&kernel.Bit(at.slope[j] <= 0)), lower)
		upper = kernel.ZeroIf(penalised&kernel.Bit(upper > 0)&(kernel.Bit(x < 0)|zero&kernel.Bit(at.slope[j] >= 0)), upper)
		least[j], most[j] = lower-x, upper-x
	}
	zeroAt(least, held)
	zeroAt(most, held)
	return least, most
}
