package hessian

import (
	"cmp"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// woodburySolver inverts each output's block through a matrix as large as the rows
// are many, by Woodbury's identity. With Z = XΛ^−½ and R the root of the curvature,
//
//	(Λ + XᵀR²X)⁻¹  =  Λ^−½·(I − ZᵀR·(I + RZZᵀR)⁻¹·RZ)·Λ^−½
func (p atPoint) woodburySolver() (func(v []float64), error) {
	n, width, k := p.Design.Rows(), p.Design.Width(), p.Outputs
	roots, largest := kernel.Wrap(n, k, p.PerRow(k, p.Loss.Curvature)), 0.0
	for at, h := range roots.Data {
		roots.Data[at], largest = math.Sqrt(max(h, 0)), max(largest, h)
	}
	// The subtraction keeps some digits only if every column has some penalty, the ones too.
	least, units := LeastShift*cmp.Or(largest, p.Base.Curvature)*float64(n*width), make([]float64, width)
	// Raising them all alike leaves conjugate gradients one more eigenvalue to find, and not a spread of them.
	lift := 1.0
	if light := slices.Sorted(slices.Values(p.L2))[(width+9)/10]; light > 0 {
		lift = max(least/light, 1)
	}
	for j, penalty := range p.L2 {
		units[j] = 1 / math.Sqrt(max(lift*penalty, least))
	}
	if p.Design.Ones {
		units[width-1] = min(units[width-1], math.Sqrt(kernel.Dot(units[:width-1], units[:width-1])))
	}
	zt, inner := p.whiten(units)

	solve, err := p.blockSolver(lists.UpTo(n*k), 0, func(output int, _ []int) design.Mat {
		h := kernel.NewMat[float64](n, n)
		for i := range n {
			for j := i; j < n; j++ {
				h.Row(i)[j] = roots.Data[i*k+output] * inner.Row(i)[j] * roots.Data[j*k+output]
			}
			h.Row(i)[i]++
		}
		return h
	})
	scores, back := kernel.NewMat[float64](n, k), kernel.NewMat[float64](width, k)
	return func(v []float64) {
		coef := kernel.Wrap(width, k, v)
		kernel.ScaleRows(coef, units)
		clear(scores.Data)
		kernel.AddMulT(scores, zt, coef)
		kernel.Times(scores.Data, scores.Data, roots.Data)
		solve(scores.Data)
		kernel.Times(scores.Data, scores.Data, roots.Data)
		kernel.Mul(back, zt, scores)
		kernel.Axpy(-1, back.Data, v)
		kernel.ScaleRows(coef, units)
	}, err
}

// whitened is the part of Woodbury's identity that the curvature does not change.
type whitened struct {
	units     []float64  // Λ^−½
	zt, inner design.Mat // Zᵀ and ZZᵀ
}

func (p atPoint) whiten(units []float64) (zt, inner design.Mat) {
	if slices.Equal(p.whitened.units, units) {
		return p.whitened.zt, p.whitened.inner
	}
	zt = p.Design.Transpose(p.Ctx)
	kernel.ScaleRows(zt, units)
	const depth = 256 // features at a time
	inner = kernel.NewMat[float64](zt.Cols, zt.Cols)
	for first := 0; first < zt.Rows && p.Ctx.Err() == nil; first += depth {
		kernel.AddGram(inner, zt.Slice(first, min(first+depth, zt.Rows), 0, zt.Cols))
	}
	if p.Ctx.Err() == nil {
		p.whitened = whitened{units, zt, inner}
	}
	return zt, inner
}
