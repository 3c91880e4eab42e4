package hessian

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/linear/internal/glm"
	"github.com/nadir/nadir/optimize"
)

// MostPairedClasses bounds the intercepts whose Hessian is formed. It then costs about as much as the dozen passes
// that conjugate gradients take, and it grows with their square. Only tests change it.
var MostPairedClasses = 1000

// SolveIntercepts solves Hx = r to within the gradient's rounding, for the Hessian in the intercepts alone.
// It returns nil if that is singular.
func SolveIntercepts(p *glm.Point, r []float64) []float64 {
	x := slices.Clone(r)
	if p.Outputs > MostPairedClasses {
		return solveByProducts(p, x)
	}
	factor := ofIntercepts(p)
	if !kernel.Cholesky(p.Ctx, factor) {
		return nil
	}
	kernel.CholeskySolve(factor, x)
	return x
}

// solveByProducts is for softmax, where a row's Hessian is diag(p) − ppᵀ. It changes r.
func solveByProducts(p *glm.Point, r []float64) []float64 {
	k, noise := p.Outputs, p.SlopeNoise(p.F)
	solved := func(_, residual []float64) bool { return floats.Norm(residual, math.Inf(1)) < noise/2 }
	if kernel.RemoveMean(r, k); solved(nil, r) {
		return make([]float64, k)
	}
	sumOverRows := func(visit func(b design.Batch, state design.Mat)) []float64 {
		_, sums := p.Sweep(design.Pass{Totals: k}, func(b design.Batch, state design.Mat) {
			visit(b, state)
			for i := range b.Z.Rows {
				kernel.Add(b.Totals, b.Z.Row(i))
			}
		})
		return sums
	}
	diagonal := sumOverRows(p.Loss.Curvature)
	solver := optimize.CG{Tol: 1e-14, MaxIterations: 300, Stop: solved, Precondition: func(dst, v []float64) {
		for class, curvature := range diagonal {
			dst[class] = v[class] / cmp.Or(curvature, 1)
		}
	}}
	solution, err := solver.Solve(func(dst, v []float64) error {
		copy(dst, sumOverRows(func(b design.Batch, state design.Mat) {
			for i := range b.Z.Rows {
				copy(b.Z.Row(i), v)
			}
			kernel.SoftmaxTangent(b.Z, state, b.Scratch[0])
			kernel.ScaleRows(b.Z, p.Weights[b.First:b.End])
		}))
		return p.Ctx.Err()
	}, r)
	if err != nil {
		return nil
	}
	return solution.X
}

// ofIntercepts returns their Hessian, made invertible for softmax.
func ofIntercepts(p *glm.Point) design.Mat {
	k := p.Outputs
	_, sums := p.Sweep(design.Pass{Totals: k * k}, func(b design.Batch, state design.Mat) {
		if k == 1 {
			p.Loss.Curvature(b, state)
			for _, h := range b.Z.Data {
				b.Totals[0] += h
			}
			return
		}
		roots := b.Scratch[0]
		for i, weight := range p.Weights[b.First:b.End] {
			roots[i] = math.Sqrt(weight)
		}
		copy(b.Z.Data, state.Data)
		kernel.ScaleRows(b.Z, roots)
		kernel.AddGram(kernel.Wrap(k, k, b.Totals), b.Z)
	})
	if k == 1 {
		return kernel.Wrap(1, 1, sums)
	}
	h := kernel.NewMat[float64](k, k)
	for _, pair := range classPairs(k) {
		addPair(h, k, pair, kernel.Wrap(1, 1, sums[pair.a*k+pair.b:]))
	}
	liftFlat(h, k)
	return h
}
