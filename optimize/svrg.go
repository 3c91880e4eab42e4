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
	s, epoch := svrg{newLazySteps(b), m.Step}, 0
	at, err := r.journal.track(start, func(state *snapshot) {
		keep(state, "epoch", &epoch)
		keep(state, "step", &s.step)
		b.remember(state)
	})
	if err != nil {
		return err
	}
	for ; r.Continue(at); epoch++ {
		switch {
		case epoch > 0 && epoch == m.Epochs:
			return b.end(at, epoch, s.step)
		case m.Step == 0:
			at, err = s.adaptiveEpoch(at)
		default:
			if at, err = s.epochFrom(at); err == nil && blownUp(start, at) {
				return divergedIn(epoch+1, s.step)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type svrg struct {
	*lazySteps
	step float64
}

// epochFrom returns nil if it ends where the function is not finite.
func (s *svrg) epochFrom(anchor *Point) (*Point, error) {
	s.x = slices.Clone(anchor.X)
	for j, g := range anchor.Grad {
		s.drift[j] = g - s.Ridge[j]*anchor.X[j]
	}
	atAnchor := make([]float64, len(s.x))
	err := s.descend(s.step, func(grad, x []float64, coordinates []int) error {
		if err := s.Gradient(atAnchor, anchor.X); err != nil {
			return err
		}
		err := s.Gradient(grad, x)
		for _, j := range coordinates {
			grad[j] -= atAnchor[j]
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return ifFinite(s.run.At, s.x)
}

// adaptiveEpoch tries shorter steps until an epoch does no harm. The step grows
// slowly while they help, since the curvature at the start may be far the greatest.
func (s *svrg) adaptiveEpoch(from *Point) (_ *Point, err error) {
	const tries, growth = 20, 1.1
	if s.step == 0 {
		if s.step, err = s.stableStep(from); err != nil {
			return nil, err
		}
	}
	for range tries {
		switch next, err := s.epochFrom(from); {
		case err != nil:
			return nil, err
		case next != nil && next.F < from.F-from.noise():
			s.step *= growth
			return next, nil
		// Near the minimum only the gradient shows whether the step is too long.
		case next != nil && next.F <= from.F+from.noise() && norm(next.Grad) <= 2*norm(from.Grad):
			return next, nil
		default:
			s.step *= stepCut(from, next)
		}
	}
	return from, nil
}
