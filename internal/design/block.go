package design

import (
	"context"

	"github.com/nadir/nadir/internal/kernel"
)

// Mat is a small dense matrix: scores, coefficients or curvature.
type Mat = kernel.Mat[float64]

// A block holds a few transformed rows while they are in cache. A sparse
// store's blocks leave out the scale, which is cheaper applied to coefficients,
// until they are squared.
type block interface {
	load(rows []int)
	// square replaces each value by the square of its scaled value.
	square()
	// norms sets each row's squared length, scaled in full.
	norms(dst []float64)
	// mul sets z to the block times coef.
	mul(z, coef Mat)
	// addMulT adds the block's transpose times r to sum.
	addMulT(sum, r Mat)
	// addMoments adds the weighted sums of each column and of its squares, in a layout
	// of the block's own. It may leave out the scale unless scaled is set.
	addMoments(sum, weights []float64, scaled bool)
	// addGram adds to the upper triangle of sum the outer products of the
	// given rows, each scaled in full and multiplied by its factor.
	addGram(ctx context.Context, sum Mat, rows []int, factors []float64, single bool)
}

// resize returns a slice of n values, on the same memory if that is large enough.
func resize[T any](buffer []T, n int) []T {
	if n > cap(buffer) {
		return make([]T, n, n+n/8)
	}
	return buffer[:n]
}
