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
	g := growingSample{m.open(r), cmp.Or(m.FirstSize, max(r.Terms()/100, 1000)), cmp.Or(m.Theta, 0.5)}
	for g.terms < r.Terms() {
		if !r.Continue(at) {
			return r.f.takeErr()
		}
		at = g.pass(at)
	}
	return g.iterate(at)
}

type growingSample struct {
	*sampler
	terms int
	theta float64
}

// pass steps on samples until it has made a pass, or the sample has become the whole.
func (g *growingSample) pass(from *Point) *Point {
	f, x := g.run.f, from.X
	for until := f.account.work + 1; f.account.work < until && g.terms < g.run.Terms() && f.err == nil; {
		x = g.step(x)
	}
	evaluate := f.monitor
	if g.terms == g.run.Terms() {
		evaluate = f.at
	}
	if at := ifFinite(evaluate, x); at != nil && at.F < from.F {
		return at
	}
	g.grow(4) // the samples misled, whatever their variance said
	return f.at(from.X)
}

// step tests a fresh sample at x. It steps on it, and enlarges the next if this one failed the test.
func (g *growingSample) step(x []float64) []float64 {
	size := g.terms
	at := g.atSample(size, x)
	switch {
	case !at.finite():
		g.grow(4)
		return x
	case at.GradVariance == nil:
		g.grow(1.5)
	default:
		variance, err := at.GradVariance()
		g.run.f.fail(err)
		g.grow(variance / float64(size) / (g.theta * g.theta * kernel.Dot(at.Grad, at.Grad)))
	}
	return g.newtonStep(at, size, nil).X
}

func (g *growingSample) grow(factor float64) {
	if factor > 1 {
		g.terms = int(min(math.Ceil(factor*float64(g.terms)), float64(g.run.Terms())))
	}
}
