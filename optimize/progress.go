package optimize

import "math"

// progress tells when a run has stopped getting anywhere.
type progress struct {
	first          float64 // the first value of f
	f, gradient    float64 // the lowest so far
	idle, unmoving int     // iterations in a row with no progress, and with no step at all
	steps          int
	patience       int // further idle iterations, for a method that lets f rise
}

const (
	// Quasi-Newton methods let the gradient rise for a while, and near the
	// minimum the gradient is all there is to go by. A slow run gets longer.
	maxIdle = 30
	// A method gets one more try after a failed search, to forget what misled it.
	maxUnmoving = 2
)

func (p *progress) stalled(previous, at *Point) bool {
	if at == previous {
		p.unmoving++
		return p.unmoving >= maxUnmoving
	}
	p.unmoving = 0
	p.idle++
	p.steps++
	if p.steps == 1 {
		p.first = at.F
	}
	lost := 0.0
	if at.Hessian == nil { // near a singular minimum at zero, differences are too coarse to make real progress
		lost = lostInFall(p.first, at.F)
	}
	if p.steps == 1 || at.F < p.f-at.noise()-lost {
		p.f, p.gradient, p.idle = at.F, math.Inf(1), 0
	}
	if gradient := norm(at.slope); gradient < 0.95*p.gradient && gradient*norm(at.X) > lost {
		p.gradient, p.idle = gradient, 0
	}
	return p.idle >= maxIdle+p.steps/10+p.patience
}

// lostInFall is a change too small to matter in a function that has fallen so far, even if it ends at zero.
func lostInFall(from, to float64) float64 { return epsilon * roundingGain * math.Abs(from-to) }
