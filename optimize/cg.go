package optimize

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// CG solves Ax = b for a symmetric positive definite A by conjugate gradients
// (Nocedal and Wright, algorithm 5.3). The zero value gives the defaults.
type CG struct {
	// Precondition sets dst to an approximation of A⁻¹v.
	Precondition func(dst, v []float64)
	// Tol bounds the residual relative to b, in the preconditioner's norm. It defaults to [DefaultTol].
	Tol float64
	// MaxIterations defaults to ten more than twice the number of unknowns.
	MaxIterations int
	// Start is a guess at the solution, in place of zero. It costs one more product.
	Start []float64
	// Radius, if set, ends the solve where x reaches that length, in the norm of the
	// matrix that Precondition inverts. Negative curvature is followed as far (Steihaug, 1983).
	Radius float64
	// Stop, if set, sees every iterate and its residual b − Ax, and ends the
	// solve by returning true. It must not keep or change them.
	Stop func(x, residual []float64) bool
}

// A Solution is where [CG] stopped.
type Solution struct {
	X          []float64
	Residual   float64 // as [CG.Tol] measures it
	Iterations int
	// Concave is the direction at which it stopped, if its curvature was not positive.
	Concave []float64

	gain, length float64 // bᵀx − ½xᵀAx, and the length that [CG.Radius] bounds
	curvature    float64 // along Concave, for a unit length
}

// Solve returns an error only if the operator does, or if Start cannot be used.
func (c CG) Solve(a Operator, b []float64) (Solution, error) {
	n := len(b)
	s := Solution{X: make([]float64, n)}
	if c.Start != nil && (len(c.Start) != n || c.Radius > 0) {
		return s, fmt.Errorf("a start needs %d coordinates, and no radius", n)
	}
	// Solving for a b of size one keeps squares from overflowing or vanishing.
	size := maxAbs(b)
	if size == 0 {
		return s, nil
	}
	if c.Precondition == nil {
		c.Precondition = func(dst, v []float64) { copy(dst, v) }
	}
	vectors := make([]float64, 3*n)
	residual, z, ap := vectors[:n], vectors[n:2*n], vectors[2*n:]
	for j := range residual {
		residual[j] = b[j] / size
	}
	c.Precondition(z, residual)
	first := dot(residual, z)
	if c.Start != nil {
		copy(s.X, c.Start)
		if err := a(ap, s.X); err != nil {
			return s, err
		}
		axpy(-1/size, ap, residual)
		c.Precondition(z, residual)
	}

	tol, limit := cmp.Or(c.Tol, DefaultTol), cmp.Or(c.MaxIterations, 2*n+10)
	p, rz := slices.Clone(z), dot(residual, z)
	// The inner products of x and p in the preconditioner's norm follow a recurrence (Conn, Gould and Toint, section 7.5.1).
	xx, xp, pp := 0.0, 0.0, rz
	for s.Residual = math.Sqrt(rz / first); s.Residual > tol && s.Iterations < limit; {
		if err := a(ap, p); err != nil {
			return s, err
		}
		curvature := dot(p, ap)
		alpha, edge := rz/curvature, stepToLength(c.Radius/size, xx, xp, pp)
		if !(curvature > 0) {
			s.Concave, s.curvature, alpha = p, curvature/dot(p, p), math.Inf(1)
		}
		alpha = min(alpha, edge)
		if math.IsInf(alpha, 1) {
			break
		}
		axpy(alpha*size, p, s.X)
		axpy(-alpha, ap, residual)
		c.Precondition(z, residual)
		next := dot(residual, z)
		beta := next / rz
		xx += alpha * (2*xp + alpha*pp)
		xp = beta * (xp + alpha*pp)
		pp = next + beta*beta*pp
		s.gain += alpha * size * (rz - alpha*curvature/2) * size
		s.length, s.Residual = size*math.Sqrt(xx), math.Sqrt(max(next, 0)/first)
		s.Iterations++
		if c.Stop != nil && c.Stop(s.X, scaled(size, residual)) || alpha == edge {
			break
		}
		kernel.Scale(beta, p)
		axpy(1, z, p)
		rz = next
	}
	return s, nil
}

// stepToLength returns the step along p that gives x this length, or +Inf for a length of zero.
func stepToLength(length, xx, xp, pp float64) float64 {
	if length == 0 {
		return math.Inf(1)
	}
	room := max(1-xx/length/length, 0)
	xp /= length
	return length * room / (xp + math.Sqrt(xp*xp+pp*room))
}
