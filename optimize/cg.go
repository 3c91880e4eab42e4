package optimize

import (
	"cmp"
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
}

// A Solution is where [CG] stopped.
type Solution struct {
	X          []float64
	Residual   float64 // as [CG.Tol] measures it
	Iterations int
	// Concave is the direction at which it stopped, if its curvature was not positive.
	Concave []float64
}

// Solve starts from zero. Its only error is the operator's.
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
	p, rz := slices.Clone(z), kernel.Dot(residual, z)
	first := rz
	for s.Residual = 1; s.Residual > tol && s.Iterations < limit; s.Iterations++ {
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
	}
	return s, nil
}
