package optimize

import (
	"cmp"
	"fmt"
	"math"

	"github.com/nadir/nadir/internal/kernel"
)

// DynamicNewton is [SubsampledNewton] with the gradient from a sample too, which
// grows whenever its error rivals the gradient itself (Byrd, Chin, Nocedal and
// Wu, 2012). It starts like a stochastic method and ends as a batch one. Until
// then an iteration of the run is as many steps as make a pass.
type DynamicNewton struct {
	Sampling
	// FirstSize is the number of terms in the first sample. It defaults to 1%, or 1,000 if that is more.
	FirstSize int
	// Theta bounds the gradient's error, relative to the gradient. It defaults to 0.5.
	Theta float64
}

// Minimize implements [Method].
func (m DynamicNewton) Minimize(r *Run, at *Point) error {
	if m.FirstSize < 0 || !(m.Theta >= 0 && m.Theta < 1) {
		return fmt.Errorf("the first sample's size (%d) must not be negative, and theta (%g) must be between 0 and 1",
			m.FirstSize, m.Theta)
	}
	s, err := m.open(r)
	if err != nil {
		return err
	}
	g := growingSample{s, cmp.Or(m.FirstSize, max(r.Terms()/100, 1000)), cmp.Or(m.Theta, 0.5)}
	for g.terms < r.Terms() {
		if !r.Continue(at) {
			return nil
		}
		if at, err = g.pass(at); err != nil {
			return err
		}
	}
	return s.iterate(at)
}

type growingSample struct {
	*sampler
	terms int
	theta float64
}

// pass steps on samples until it has made a pass, or the sample has become the whole.
func (g *growingSample) pass(from *Point) (_ *Point, err error) {
	r, x := g.run, from.X
	for until := r.f.account.work + 1; r.f.account.work < until && g.terms < r.Terms(); {
		if x, err = g.step(x); err != nil {
			return nil, err
		}
	}
	evaluate := r.Monitor
	if g.terms == r.Terms() {
		evaluate = r.At
	}
	at, err := ifFinite(evaluate, x)
	if err == nil && (at == nil || at.F >= from.F) { // the samples misled, whatever their variance said
		g.grow(4)
		return r.At(from.X)
	}
	return at, err
}

// step tests a fresh sample at x. It steps on it, and enlarges the next if this one failed the test.
func (g *growingSample) step(x []float64) ([]float64, error) {
	size := g.terms
	at, err := g.atSample(size, x)
	if err != nil || !at.finite() {
		g.grow(4)
		return x, err
	}
	if at.GradVariance == nil {
		g.grow(1.5)
	} else if variance, err := at.GradVariance(); err != nil {
		return nil, err
	} else {
		g.grow(variance / float64(size) / (g.theta * g.theta * kernel.Dot(at.Grad, at.Grad)))
	}
	next, err := g.newtonStep(at, size, nil)
	if err != nil {
		return nil, err
	}
	return next.X, nil
}

func (g *growingSample) grow(factor float64) {
	if factor > 1 {
		g.terms = int(min(math.Ceil(factor*float64(g.terms)), float64(g.run.Terms())))
	}
}
