package optimize

import "math"

// covered is the furthest that coordinate j has been from the start.
func (r *Run) covered(j int) float64 {
	if r.start.X[j] == 0 {
		return r.span(j)
	}
	return r.travel[j]
}

// short reports whether a step is within a share of the distance that the run has covered in every coordinate,
// or else too fine to be written. Unlike [Run.relative], it does not depend on the origin.
func (r *Run) short(at *Point, step []float64, share float64) bool {
	for j, d := range step {
		if math.Abs(d) > max(share*r.covered(j), 2*epsilon*math.Abs(at.X[j])) {
			return false
		}
	}
	return true
}

// negligible reports whether what a move gains may be rounding error, or is within the tolerance.
func (r *Run) negligible(from, to *Point) bool {
	gain, move, tol := from.F-to.F, difference(to.X, from.X), max(r.settings.Tol, DefaultTol)
	switch {
	case !clearlyLower(to, from) || gain <= epsilon*from.leverage():
		return true
	case gain <= mostRounding*math.Abs(from.F) && r.relative(from, move, 0) <= maxRoundingGap:
		return true // a run that began near here has not seen how large the terms of f are
	}
	return gain <= tol*tol*(r.start.F-from.F) && r.short(from, move, max(nearby, 10*tol))
}

// magnitude is what the rounding error of coordinate j is taken to be some hundred epsilons of. That allows for
// the arithmetic that follows, but far from the origin it would cover real differences, and a few epsilons must do.
func (r *Run) magnitude(at *Point, j int) float64 {
	x := math.Abs(at.X[j])
	return min(x, x/128+r.bends.near(j, at.X[j]))
}
