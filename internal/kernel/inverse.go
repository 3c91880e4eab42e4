package kernel

import "context"

// inverseTask is the columns that a thread takes at a time.
const inverseTask = 48

// CholeskyInvert replaces the factor that Cholesky left in u with the whole of
// (UᵀU)⁻¹, which is exactly symmetric. It overwrites scratch, of the same shape.
// If ctx ends, it leaves junk in both.
func CholeskyInvert(ctx context.Context, u, scratch Mat[float64]) {
	n := u.Rows
	require(u.is(n, n) && scratch.is(n, n), "CholeskyInvert")
	l := scratch // U⁻ᵀ, which is lower triangular
	ParallelChunks(ctx, n, inverseTask, func(from, to int) {
		strip := inverseStrip(u, from, to)
		for i := range strip.Rows {
			copy(l.Row(from + i)[from:to], strip.Row(i))
		}
	})
	ParallelChunks(ctx, n, inverseTask, func(from, to int) { // these rows of LᵀL, as far as the diagonal
		rows := u.Slice(from, to, 0, to)
		for i := range rows.Rows {
			clear(rows.Row(i))
		}
		addMulT(rows, l.Slice(from, n, from, to), l.Slice(from, n, 0, to), 1)
		for j := range to {
			column := u.Row(j)
			for i := max(from, j+1); i < to; i++ {
				column[i] = u.Data[i*u.Stride+j]
			}
		}
	})
}

// CholeskyInverseDiagonal returns the diagonal of (UᵀU)⁻¹, for the factor that Cholesky left in u.
func CholeskyInverseDiagonal(ctx context.Context, u Mat[float64]) []float64 {
	diagonal := make([]float64, u.Rows)
	ParallelChunks(ctx, u.Rows, inverseTask, func(from, to int) {
		strip, sums := inverseStrip(u, from, to), diagonal[from:to]
		for i := range strip.Rows {
			for j, v := range strip.Row(i) {
				sums[j] += v * v
			}
		}
	})
	return diagonal
}

// inverseStrip returns some columns of U⁻ᵀ, from the diagonal down. They are contiguous, so that they stay in cache.
func inverseStrip(u Mat[float64], from, to int) Mat[float64] {
	strip := NewMat[float64](u.Rows-from, to-from)
	for j := range strip.Cols {
		strip.Row(j)[j] = 1
	}
	solveTransposed(u.Slice(from, u.Rows, from, u.Rows), strip)
	return strip
}
