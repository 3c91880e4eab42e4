package graph

import (
	"context"
	"sync"

	"github.com/nadir/nadir/internal/kernel"
)

// A kronecker multiplies by A ⊗ A, restricted to a pattern: it sets dst to A·V·A at the pattern's places, for a
// symmetric V with that pattern. With A = Θ⁻¹ this is the Hessian product of −log det Θ, and with A = Θ it
// approximates the inverse. If the context ends, it leaves dst unfinished.
type kronecker func(dst, v []float64)

// strip is the rows of A·V·A that a thread takes at a time: as many
// columns as [kernel.SparseMul] holds in registers.
const strip = 32

var buffers = sync.Pool{New: func() any { return new([]float64) }}

// borrow returns n uninitialised numbers, and a function that gives them back.
func borrow(n int) (buffer []float64, release func()) {
	held := buffers.Get().(*[]float64)
	if cap(*held) < n {
		*held = make([]float64, n)
	}
	return (*held)[:n], func() { buffers.Put(held) }
}

// denseKronecker costs 1.5 multiplications for each place and variable.
func denseKronecker(ctx context.Context, p *pattern, a kernel.Mat[float64]) kronecker {
	n := p.size()
	return func(dst, v []float64) {
		sparseV := kernel.SparseRows{Starts: p.starts[:n], Ends: p.starts[1:], Indices: p.columns, Values: v}
		kernel.ParallelChunks(ctx, n, strip, func(from, to int) {
			width := to - from
			buffer, release := borrow(2 * n * width)
			defer release()
			columns, va := kernel.Wrap(n, width, buffer), kernel.Wrap(n, width, buffer[n*width:])
			for k := range n {
				copy(columns.Row(k), a.Row(k)[from:to])
			}
			kernel.SparseMul(va, sparseV, columns)
			av := kernel.Wrap(width, n, buffer)
			transpose(av, va)
			for i := from; i < to; i++ {
				for e, end := p.row(i); e < end; e++ {
					if j := int(p.columns[e]); j >= i {
						dst[e] = kernel.Dot(av.Row(i-from), a.Row(j))
						dst[p.mirror[e]] = dst[e]
					}
				}
			}
		})
	}
}

// transpose sets dst = srcᵀ, writing four neighbours at a time.
func transpose(dst, src kernel.Mat[float64]) {
	k := 0
	for ; k+4 <= src.Rows; k += 4 {
		r0, r1, r2, r3 := src.Row(k), src.Row(k+1), src.Row(k+2), src.Row(k+3)
		for i := range r0 {
			out := (*[4]float64)(dst.Data[i*dst.Stride+k:])
			out[0], out[1], out[2], out[3] = r0[i], r1[i], r2[i], r3[i]
		}
	}
	for ; k < src.Rows; k++ {
		for i, value := range src.Row(k) {
			dst.Data[i*dst.Stride+k] = value
		}
	}
}

// sparseKronecker costs 1.5 multiplications for each place and neighbour, and is not vectorised.
func sparseKronecker(ctx context.Context, p *pattern, a sparse) kronecker {
	return func(dst, v []float64) {
		kernel.ParallelChunks(ctx, p.size(), strip, func(from, to int) {
			av, release := borrow(p.size())
			defer release()
			for i := from; i < to; i++ {
				clear(av)
				for k, value := range a.entries(i) {
					row := sparse{p, v}.vector(k)
					for at, j := range row.Indices {
						av[j] += value * row.Values[at]
					}
				}
				for e, end := p.row(i); e < end; e++ {
					if j := int(p.columns[e]); j >= i {
						dst[e] = a.dotRow(j, av)
						dst[p.mirror[e]] = dst[e]
					}
				}
			}
		})
	}
}

func (s sparse) dotRow(i int, dense []float64) (sum float64) {
	row := s.vector(i)
	for e, j := range row.Indices {
		sum += row.Values[e] * dense[j]
	}
	return sum
}
