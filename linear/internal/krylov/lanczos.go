package krylov

import (
	"math"

	"github.com/nadir/nadir/internal/kernel"
)

// A space is the Krylov space of a matrix A and a vector b, in the basis V of Lanczos's method.
// There A is tridiagonal, with α on its diagonal and β beside it. A + λI has the same space, so one serves every λ.
type space struct {
	basis [][]float64 // one more than alpha has, unless the space is whole
	alpha []float64
	beta  []float64 // beta[k] is the length that basis[k] had before it was normalised, so beta[0] = ‖b‖
}

// extend takes b, and from then on A times the last vector of the basis. It keeps w.
func (s *space) extend(w []float64) {
	if k := len(s.basis) - 1; k >= 0 {
		if k > 0 {
			kernel.Axpy(-s.beta[k], s.basis[k-1], w)
		}
		s.alpha = append(s.alpha, kernel.Dot(w, s.basis[k]))
		kernel.Axpy(-s.alpha[k], s.basis[k], w)
	}
	beta := math.Sqrt(kernel.Dot(w, w))
	if s.beta = append(s.beta, beta); beta > 0 && !kernel.NotFinite(beta) {
		kernel.Scale(1/beta, w)
		s.basis = append(s.basis, w)
	}
}

// grows reports whether there is a vector for A to multiply.
func (s *space) grows() bool { return len(s.basis) > len(s.alpha) }

// A descent minimises f(x) = f(0) − bᵀx + ½xᵀ(A + λI)x in ever more of a space, by the factors LDLᵀ of its tridiagonal
// matrix. Its iterates are those of conjugate gradients, but it needs no vectors until it ends.
type descent struct {
	*space
	lambda float64
	pivots []float64 // D
	solved []float64 // L⁻¹Vᵀb

	residual  float64 // the next entry of solved, whose size is that of the gradient
	unshifted float64 // the last pivot if λ were 0
	gain      float64 // f(0) − f
	// bound is at least f − f*. It is Gauss-Radau quadrature with a node at 0, which is at or below the spectrum of A
	// (Golub and Meurant, 2010).
	bound float64
}

func (s *space) descend(lambda float64) *descent {
	return &descent{space: s, lambda: lambda, residual: s.beta[0], bound: s.beta[0] * s.beta[0] / lambda / 2}
}

// step takes in one more vector of the space, and reports whether there was one.
func (d *descent) step() bool {
	k := len(d.pivots)
	if k == len(d.alpha) {
		return false
	}
	pivot, unshifted := d.alpha[k]+d.lambda, d.alpha[k]
	if square := d.beta[k] * d.beta[k]; k > 0 {
		pivot, unshifted = pivot-square/d.pivots[k-1], unshifted-square/d.unshifted
	}
	if d.unshifted = unshifted; !(unshifted > 0) { // by rounding; a larger pivot only loosens the bound
		d.unshifted = math.Inf(1)
	}
	d.pivots, d.solved = append(d.pivots, pivot), append(d.solved, d.residual)
	d.gain += d.residual * d.residual / pivot / 2
	beta := d.beta[k+1]
	d.residual *= -beta / pivot
	d.bound = d.residual * d.residual / (d.lambda + beta*beta*max(1/d.unshifted-1/pivot, 0)) / 2
	return true
}

// point returns the minimiser so far, which has so many entries.
func (d *descent) point(size int) []float64 {
	y, later := make([]float64, len(d.pivots)), 0.0
	for k := len(y) - 1; k >= 0; k-- {
		y[k] = (d.solved[k] - d.beta[k+1]*later) / d.pivots[k]
		later = y[k]
	}
	x := kernel.Zeros(size)
	kernel.Axpys(y, d.basis[:len(y)], x)
	return x
}
