package optimize

import "slices"

// SVRG is the stochastic variance-reduced gradient method (Johnson and Zhang,
// 2013). It corrects each batch's gradient by that batch's error at the start of
// the epoch. The noise then vanishes at the minimum, so it converges linearly
// with a step that need not fall, and by default its epochs are not limited.
// Each costs three passes.
type SVRG struct{ Batching }

// Minimize implements [Method].
func (m SVRG) Minimize(r *Run, start *Point) error {
	b, err := m.open(r, start)
	if err != nil {
		return err
	}
	s, step, epoch := newLazySteps(b), m.Step, 0
	at := r.journal.track(start, func(state *snapshot) {
		keep(state, "epoch", &epoch)
		keep(state, "step", &step)
		b.remember(state)
	})
	for ; r.Continue(at); epoch++ {
		switch {
		case epoch > 0 && epoch == m.Epochs:
			return b.end(at, epoch, step)
		case m.Step == 0:
			at, step = adaptiveEpoch(s, at, step)
		default:
			if at = svrgEpoch(s, at, step); blownUp(start, at) {
				return r.f.unlessFailed(divergedIn(epoch+1, step))
			}
		}
	}
	return r.f.takeErr()
}

// svrgEpoch returns nil if it ends where the function is not finite.
func svrgEpoch(s *lazySteps, anchor *Point, step float64) *Point {
	s.x = slices.Clone(anchor.X)
	for j, g := range anchor.Grad {
		s.drift[j] = g - s.Ridge[j]*anchor.X[j]
	}
	atAnchor := make([]float64, len(s.x))
	s.descend(step, func(grad, x []float64, coordinates []int) {
		s.gradient(atAnchor, anchor.X)
		s.gradient(grad, x)
		for _, j := range coordinates {
			grad[j] -= atAnchor[j]
		}
	})
	return ifFinite(s.run.f.at, s.x)
}

// adaptiveEpoch tries shorter steps until an epoch does no harm. The step grows
// slowly while they help, since the curvature at the start may be far the greatest.
func adaptiveEpoch(s *lazySteps, from *Point, step float64) (*Point, float64) {
	const tries, growth = 20, 1.1
	if step == 0 {
		step = s.firstStep(from)
	}
	for try := 0; try < tries && s.run.f.err == nil; try++ {
		switch next := svrgEpoch(s, from, step); {
		case next != nil && next.F < from.F-from.noise():
			return next, step * growth
		// Near the minimum only the gradient shows whether the step is too long.
		case next != nil && next.F <= from.F+from.noise() && norm(next.Grad) <= 2*norm(from.Grad):
			return next, step
		default:
			step *= stepCut(from, next)
		}
	}
	return from, step
}
