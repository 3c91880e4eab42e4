package linear

import (
	"math"

	"github.com/nadir/nadir/optimize"
)

// spike returns the Hessian that the columns would give if their means were all that they had
// in common. Sparse columns are not centred, so those means make its steepest direction by far.
func (e *elastic) spike() *optimize.Spike {
	const leastVariance = 1e-6 // for the ones, and any other constant
	d := e.design
	if e.outputs > 1 || !d.Sparse() || !(e.base.Curvature > 1e-100 && e.base.Curvature < 1e100) {
		return nil
	}
	s := &optimize.Spike{Diagonal: make([]float64, d.Width()), Direction: make([]float64, d.Width())}
	for j := range s.Diagonal {
		mean, deviation := 1.0, 0.0
		if j < len(d.Scale) {
			mean, deviation = (e.moments.Mean[j]-d.Shift[j])*d.Scale[j], e.moments.Deviation[j]*d.Scale[j]
		}
		s.Diagonal[j] = e.base.Curvature*max(deviation*deviation, leastVariance) + e.penalty[j]
		s.Direction[j] = math.Sqrt(e.base.Curvature) * mean
	}
	return s
}
