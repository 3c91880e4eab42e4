package optimize

import (
	"cmp"
	"math"
)

// Forcing says how exactly [NewtonCG] solves Newton's equation: until the
// residual is η times the gradient g. That sets its rate of convergence.
type Forcing int

// The forcing sequences. No η is above ½.
const (
	// Adaptive follows the rate at which g is falling, so no work goes into a
	// quadratic model while it is a poor one (the second choice of Eisenstat and Walker, 1996).
	Adaptive    Forcing = iota
	Linear              // η = ½
	Superlinear         // η = √(‖g‖/‖g₀‖)
	Quadratic           // η = ‖g‖/‖g₀‖
)

type forcingTerm struct {
	rule                  Forcing
	first, gradient, last float64
	f                     float64
}

func (f *forcingTerm) next(at *Point) float64 {
	gradient, eta := norm(at.slope), 0.5
	f.first = cmp.Or(f.first, gradient)
	switch {
	case f.gradient > 0 && at.Gap == nil && f.f-at.F <= at.noise():
		// A loose solve sees only the steep directions, and they have nothing left to give.
		eta = 1e-8
	case f.rule == Superlinear:
		eta = min(eta, math.Sqrt(gradient/f.first))
	case f.rule == Quadratic:
		eta = min(eta, max(gradient/f.first, epsilon))
	case f.rule == Adaptive && f.gradient > 0:
		// It may fall no faster than quadratically, in case one step was lucky.
		rate := gradient / f.gradient
		eta = min(eta, max(0.9*rate*rate, 0.9*f.last*f.last, 1e-6))
	}
	f.gradient, f.last, f.f = gradient, eta, at.F
	return eta
}
