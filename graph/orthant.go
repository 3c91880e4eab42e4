package graph

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/optimize"
)

// An orthant is the entries of Θ that a step may change, each with the sign that
// it must keep. Within it the penalty is linear and the objective smooth.
type orthant struct {
	theta       sparse    // with a place for each of those entries
	sign        []float64 // 0 where there is no penalty
	gradient    []float64 // the least subgradient, which is zero at every other entry
	squaredNorm float64   // tr(RΘRΘ) for that subgradient R

	hessian, precondition kronecker
}

// orthantAt frees the nonzero entries of Θ, and the zeros whose slope is above their penalty.
// The Hessian refers to inverse, and the preconditioner may refer to scratch.
func (p *problem) orthantAt(ctx context.Context, theta sparse, inverse, scratch kernel.Mat[float64]) *orthant {
	n, o := p.size(), &orthant{theta: newSparse()}
	for i := range n {
		row, w := scratch.Row(i), inverse.Row(i)
		theta.scatter(i, row)
		for j, s := range p.s.Row(i) {
			slope, penalty := s-w[j], p.penalty(i, j)
			var sign float64
			switch {
			case penalty == 0:
			case row[j] != 0:
				sign = math.Copysign(1, row[j])
			case math.Abs(slope) > penalty:
				sign = math.Copysign(1, -slope)
			default:
				continue
			}
			o.theta.put(j, row[j])
			o.sign, o.gradient = append(o.sign, sign), append(o.gradient, slope+sign*penalty)
		}
		o.theta.endRow()
	}
	o.theta.findMirrors()

	free := o.theta.pattern
	o.hessian, o.precondition = denseKronecker(ctx, free, inverse), denseKronecker(ctx, free, scratch)
	const vectorGain = 8 // how much faster dense rows are multiplied
	if vectorGain*len(theta.values) < n*n {
		o.precondition = sparseKronecker(ctx, free, theta)
	}
	scaled := make([]float64, len(o.gradient))
	o.precondition(scaled, o.gradient)
	o.squaredNorm = math.Abs(kernel.Dot(o.gradient, scaled))
	return o
}

// A step is a change in Θ, with what the quadratic model says of it.
type step struct {
	d                []float64
	slope, curvature float64 // gᵀD and DᵀHD
}

func (s step) gain() float64 { return -s.slope - s.curvature/2 }

// newtonStep minimises the quadratic model by conjugate gradients. Entries that
// would leave the orthant are held at zero, and the rest are solved for again. If that fails there is no step.
func (o *orthant) newtonStep(ctx context.Context, accuracy float64) step {
	const rounds, maxProducts = 3, 30
	n := len(o.gradient)
	free, residual, hd := slices.Repeat([]float64{1}, n), make([]float64, n), make([]float64, n)
	hessian := func(dst, v []float64) error {
		o.hessian(dst, v)
		kernel.Times(dst, dst, free)
		return ctx.Err()
	}
	cg := optimize.CG{Tol: accuracy, MaxIterations: maxProducts, Precondition: func(dst, v []float64) {
		o.precondition(dst, v)
		kernel.Times(dst, dst, free)
	}}

	s := step{d: make([]float64, n)}
	for range rounds {
		for e := range residual {
			residual[e] = -free[e] * (o.gradient[e] + hd[e])
		}
		solution, err := cg.Solve(hessian, residual)
		if err != nil {
			return step{}
		}
		predicted := s.gain() + kernel.Dot(residual, solution.X)/2
		kernel.Axpy(1, solution.X, s.d)
		for e, x := range o.theta.values {
			if o.sign[e]*(x+s.d[e]) < 0 {
				s.d[e], free[e] = -x, 0
			}
		}
		o.hessian(hd, s.d)
		s.slope, s.curvature = kernel.Dot(o.gradient, s.d), kernel.Dot(s.d, hd)
		if s.gain() >= 0.9*predicted || solution.Iterations == maxProducts {
			break
		}
	}
	return s
}
