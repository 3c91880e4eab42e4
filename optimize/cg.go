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
}

// Solve returns an error only if the operator does, or if Start has the wrong length.
func (c CG) Solve(a Operator, b []float64) (Solution, error) {
	n := len(b)
	tol, limit := cmp.Or(c.Tol, DefaultTol), cmp.Or(c.MaxIterations, 2*n+10)
	precondition := c.Precondition
	if precondition == nil {
		precondition = identity
	}

	s := Solution{X: make([]float64, n)}
	// Solving for a b of size one keeps squares from overflowing or vanishing.
	size := maxAbs(b)
	if size == 0 {
		return s, nil
	}
	residual, z, ap := slices.Clone(b), make([]float64, n), make([]float64, n)
	for j := range residual {
		residual[j] /= size
	}
	precondition(z, residual)
	first := kernel.Dot(residual, z)
	if c.Start != nil {
		if len(c.Start) != n {
			return s, fmt.Errorf("the start has %d coordinates and b has %d", len(c.Start), n)
		}
		copy(s.X, c.Start)
		if err := a(ap, s.X); err != nil {
			return s, err
		}
		kernel.Axpy(-1/size, ap, residual)
		precondition(z, residual)
	}
	p, rz := slices.Clone(z), kernel.Dot(residual, z)
	for s.Residual = math.Sqrt(rz / first); s.Residual > tol && s.Iterations < limit; {
		if err := a(ap, p); err != nil {
			return s, err
		}
		curvature := kernel.Dot(p, ap)
		if !(curvature > 0) {
			s.Concave = p
			break
		}
		alpha := rz / curvature
		kernel.Axpy(alpha*size, p, s.X)
		kernel.Axpy(-alpha, ap, residual)

		precondition(z, residual)
		next := kernel.Dot(residual, z)
		kernel.Scale(next/rz, p)
		kernel.Axpy(1, z, p)
		rz, s.Residual = next, math.Sqrt(max(next, 0)/first)
		s.Iterations++
		if c.Stop != nil && c.Stop(s.X, scaled(size, residual)) {
			break
		}
	}
	return s, nil
}
