// Package lasso minimises the quadratic model that a step of proximal Newton needs:
//
//	gᵀd  +  ½·(Xd)ᵀH(Xd)  +  Σ termⱼ(dⱼ)
//
// H is the curvature of a loss in each row's scores, and a term is one
// variable's L1 and L2 penalties and its bounds. A term is smooth but at its
// breakpoints: where the coefficient is zero, and at the bounds. The variables on
// a breakpoint are the active set, and the others are free.
//
// Coordinate descent finds the active set. Where it is slow, Newton's method solves
// for the free variables, by a Cholesky factor or by conjugate gradients.
package lasso

import "math"

// A Term is L1·|x − Zero| + L2·x²/2, for x from Lower to Upper.
type Term struct{ L1, L2, Zero, Lower, Upper float64 }

// From returns the term of a step from x. Working in steps keeps their
// precision, even if they are smaller than the rounding error of x.
// The slope L2·x is left to the caller's gradient.
func (t Term) From(x float64) Term {
	return Term{L1: t.L1, L2: t.L2, Zero: t.Zero - x, Lower: t.Lower - x, Upper: t.Upper - x}
}

// Land returns x + step, and exactly a bound if the step reaches it.
func (t Term) Land(x, step float64) float64 {
	switch {
	case step <= t.Lower-x:
		return t.Lower
	case step >= t.Upper-x:
		return t.Upper
	}
	return min(max(x+step, t.Lower), t.Upper)
}

// Violation returns the subgradient of least size at x, where the smooth part
// has the given slope. It is zero at the minimum.
func (t Term) Violation(x, slope float64) float64 {
	left, right := slope-t.L1, slope+t.L1
	if x > t.Zero {
		left = right
	} else if x < t.Zero {
		right = left
	}
	switch {
	case right < 0 && x < t.Upper:
		return right
	case left > 0 && x > t.Lower:
		return left
	}
	return 0
}

// Minimizer returns the minimum, given the smooth part's slope and curvature at x.
func (t Term) Minimizer(x, slope, curvature float64) float64 {
	best := t.Zero
	if above := x - (slope+t.L1)/curvature; above > t.Zero {
		best = above
	} else if below := x - (slope-t.L1)/curvature; below < t.Zero {
		best = below
	}
	return min(max(best, t.Lower), t.Upper)
}

// L1Change returns the change in the L1 part between 0 and x, without cancelling.
func (t Term) L1Change(x float64) float64 {
	switch {
	case t.Zero < 0 && x >= t.Zero:
		return t.L1 * x
	case t.Zero > 0 && x <= t.Zero:
		return -t.L1 * x
	}
	return t.L1 * (math.Abs(x-t.Zero) - math.Abs(t.Zero))
}

// piece returns the widest interval around x on which the term is smooth.
func (t Term) piece(x float64) (lower, upper float64) {
	lower, upper = t.Lower, t.Upper
	if t.L1 > 0 && x > t.Zero {
		lower = max(lower, t.Zero)
	} else if t.L1 > 0 {
		upper = min(upper, t.Zero)
	}
	return lower, upper
}
