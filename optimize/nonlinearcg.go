package optimize

import "github.com/nadir/nadir/internal/kernel"

// NonlinearCG is the conjugate gradient method of Polak and Ribière, with
// restarts (Nocedal and Wright, section 5.2). It keeps the fewest vectors of the fast methods.
type NonlinearCG struct{}

// Traits gives it a budget of 100,000 iterations.
func (NonlinearCG) Traits() Traits { return Traits{MaxIterations: manyIterations} }

// Minimize implements [Method].
func (NonlinearCG) Minimize(r *Run, at *Point) error {
	var (
		last    *Point    // nil at a restart
		d       []float64 // the direction that led from last
		lastGZ  float64
		z, unit = make([]float64, len(at.X)), 1 / orOne(maxAbs(at.Grad))
	)
	return iteratePreconditioned(r, at, func(at *Point, precondition linearMap) *Point {
		// The unit keeps the squares of gradients in range.
		copy(z, at.Grad)
		if precondition != nil {
			precondition(z, at.Grad)
		}
		kernel.Scale(unit, z)
		gz := dot(at.Grad, z)

		var step float64
		switch {
		case last != nil:
			steepest, beta := scaled(-1, z), (gz-dot(last.Grad, z))/lastGZ
			if d = along(steepest, beta, d); !(beta > 0 && dot(at.Grad, d) < 0) {
				d = steepest
			}
			// Expect the same first-order gain as last time, within reason.
			s := difference(at.X, last.X)
			step = min(dot(last.Grad, s)/dot(at.Grad, d), 2*norm(s)/norm(d))
		case precondition != nil:
			d, step = scaled(-1, z), 1/unit
		default:
			d, step = scaled(-1, z), maxAbs(r.scales.steepestStep(at))/maxAbs(z)
		}
		next := wolfe(r.f, at, scaled(step, d), closeSearch)
		last, lastGZ = at, gz
		if next == at {
			last = nil
		}
		return next
	})
}
