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
		strip := NewMat[float64](n-from, to-from) // contiguous, so that it stays in cache
		for j := range strip.Cols {
			strip.Row(j)[j] = 1
		}
		solveTransposed(u.Slice(from, n, from, n), strip)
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
