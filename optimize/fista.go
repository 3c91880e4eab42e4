package optimize

import (
	"math"
	"slices"
)

// FISTA is the accelerated proximal gradient method (Beck and Teboulle, 2009),
// for a problem with an L1 term or bounds. It finds its step by backtracking,
// and drops its momentum whenever f rises (O'Donoghue and Candès, 2015).
type FISTA struct{}

// Traits gives it a budget of 100,000 iterations, and says that it takes an L1 term and bounds.
func (FISTA) Traits() Traits { return Traits{L1: true, Bounds: true, MaxIterations: manyIterations} }

// Minimize implements [Method].
func (FISTA) Minimize(r *Run, at *Point) error {
	const growth = 1.2 // of the step, since the curvature may fall
	last, t, step := at, 1.0, 0.0
	for r.Continue(at) {
		if step == 0 {
			step = maxAbs(r.scales.steepestStep(at)) / maxAbs(at.slope)
		}
		ahead, nextT := at, (1+math.Sqrt(1+4*t*t))/2
		if t > 1 {
			ahead = r.f.at(r.f.project(at, (t-1)/nextT, difference(at.X, last.X)))
		}
		if !ahead.finite() {
			ahead, nextT = at, 1
		}
		var next *Point
		next, step = proximalStep(r.f, ahead, growth*step)
		if !(r.f.rise(at, next) < 0) {
			next, nextT = at, 1
		}
		last, at, t = at, next, nextT
	}
	return r.f.takeErr()
}

// proximalStep halves the step until the quadratic that it implies lies above
// the smooth part. If there is no such step, it returns from and zero.
func proximalStep(f *evaluator, from *Point, step float64) (*Point, float64) {
	for range maxTrials {
		x := along(from.X, -step, from.Grad)
		for j, weight := range f.l1 {
			x[j] -= min(max(x[j], -step*weight), step*weight)
		}
		f.clamp(x)
		if slices.Equal(x, from.X) || !allFinite(x) || f.err != nil {
			break
		}
		next := f.at(x)
		if s := difference(x, from.X); next.finite() && excess(from, next, s) <= dot(s, s)/step/2 {
			return next, step
		}
		step /= 2
	}
	return from, 0
}

// excess is how far the smooth part lies above its tangent after a step s.
func excess(from, to *Point, s []float64) float64 {
	if e := to.smooth - from.smooth - dot(from.Grad, s); math.Abs(e) > from.noise() {
		return e
	}
	return dot(difference(to.Grad, from.Grad), s) / 2
}
