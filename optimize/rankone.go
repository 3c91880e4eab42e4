package optimize

import (
	"errors"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// A Spike is the diagonal plus rank-one matrix D + uuᵀ, for a Hessian with one direction far steeper than
// the rest, as uncentred features give it. A step that stops some coordinates at a bound or at zero
// strays far along that direction, unless the others make up for them.
type Spike struct {
	Diagonal  []float64 // D, all above zero
	Direction []float64 // u
}

func (s *Spike) check(size int) error {
	if s != nil && (len(s.Diagonal) != size || len(s.Direction) != size || !allFinite(s.Diagonal) ||
		!allFinite(s.Direction) || slices.ContainsFunc(s.Diagonal, func(d float64) bool { return d <= 0 })) {
		return errors.New("a spike needs a finite direction and a finite, positive diagonal, each as long as x")
	}
	return nil
}

// rankOneMetric is an initial matrix for L-BFGS under constraints: the inverse of a diagonal plus rank one.
type rankOneMetric struct {
	*constraints
	u, inverse, v []float64 // u, D⁻¹ and D⁻¹u
}

// newRankOneMetric returns nil if the run has no use for one.
func newRankOneMetric(r *Run) *rankOneMetric {
	s := r.f.problem.Spike
	if s == nil || r.settings.Plain || !r.f.constrained() {
		return nil
	}
	m := &rankOneMetric{r.f.constraints, s.Direction, make([]float64, len(s.Diagonal)), make([]float64, len(s.Diagonal))}
	for j, d := range s.Diagonal {
		m.inverse[j], m.v[j] = 1/d, s.Direction[j]/d
	}
	return m
}

// freeInverse inverts the block of the free coordinates, by Sherman and Morrison's formula.
func (m *rankOneMetric) freeInverse(active []int) linearMap {
	v := slices.Clone(m.v)
	zeroAt(v, active)
	denominator := 1 + dot(v, m.u)
	return func(dst, q []float64) {
		kernel.Times(dst, q, m.inverse)
		zeroAt(dst, active)
		axpy(-dot(v, q)/denominator, v, dst)
	}
}

// project returns the step that passes no breakpoint and is nearest to d in this metric (Becker and Fadili, 2012).
// It is d − t·D⁻¹u cut off at the breakpoints, where t is u times its difference from d. Newton's method finds t.
func (m *rankOneMetric) project(at *Point, active []int, d []float64) []float64 {
	const maxSteps, enough = 6, 1e-3
	least, most := m.stepBounds(at, active)
	step, wanted := make([]float64, len(d)), dot(m.u, d)
	for t, steps := 0.0, 0; ; steps++ {
		derivative := 1.0
		for j, free := range d {
			free -= t * m.v[j]
			step[j] = min(max(free, least[j]), most[j])
			derivative += kernel.ZeroIf(kernel.Bit(step[j] != free), m.u[j]*m.v[j])
		}
		change := (dot(m.u, step) - wanted - t) / derivative
		t += change
		if steps == maxSteps || !(math.Abs(change) > enough*math.Abs(t)) {
			break
		}
	}
	if !(dot(at.slope, step) < 0) {
		return d
	}
	return step
}
