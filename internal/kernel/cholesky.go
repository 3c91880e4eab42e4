package kernel

import (
	"context"
	"math"
	"slices"
)

// Cholesky replaces the upper triangle of a symmetric matrix A with the U for
// which A = UᵀU, and may leave junk below the diagonal. It gives up, and
// reports false, at a pivot that is not positive and finite, or when ctx ends.
func Cholesky(ctx context.Context, a Mat[float64]) (ok bool) {
	require(a.is(a.Rows, a.Rows), "Cholesky")
	for a.Rows > choleskyPanel {
		if ctx.Err() != nil || !factor(a.Slice(0, choleskyPanel, 0, choleskyPanel)) {
			return false
		}
		a = eliminatePanel(ctx, a)
	}
	return ctx.Err() == nil && factor(a) // if ctx has ended, the elimination may be unfinished
}

// CholeskyExtend is [Cholesky] for a matrix whose leading block, of the given size, is already factored.
func CholeskyExtend(ctx context.Context, a Mat[float64], known int) (ok bool) {
	require(a.is(a.Rows, a.Rows) && 0 <= known && known <= a.Rows, "CholeskyExtend")
	right, rest := a.Slice(0, known, known, a.Cols), a.Slice(known, a.Rows, known, a.Cols)
	if !right.empty() {
		solveTransposed(a.Slice(0, known, 0, known), right)
		addGram(rest, right, -1)
	}
	return Cholesky(ctx, rest)
}

// CholeskyDelete turns u into the factor of its matrix without row and column c,
// in its leading block. Givens rotations fold the deleted row into the rows below it.
func CholeskyDelete(u Mat[float64], c int) {
	require(u.is(u.Rows, u.Rows) && 0 <= c && c < u.Rows, "CholeskyDelete")
	for i := range c {
		copy(u.Row(i)[c:], u.Row(i)[c+1:])
	}
	gone := slices.Clone(u.Row(c))
	for i := c + 1; i < u.Rows; i++ {
		row, moved := u.Row(i)[i:], u.Row(i - 1)[i-1:u.Cols-1]
		length := math.Hypot(row[0], gone[i])
		cos, sin := row[0]/length, gone[i]/length
		copy(moved, row)
		Scale(cos, moved)
		Axpy(sin, gone[i:], moved)
		Scale(cos, gone[i:])
		Axpy(-sin, row, gone[i:])
	}
}

// Sizes are fixed, so that the result does not depend on the number of threads.
const (
	choleskyPanel = 120 // rows finished between updates of the rest
	choleskyBand  = 12  // rows finished between updates within a panel
)

// eliminatePanel finishes the first rows of U, given their diagonal block, and
// returns the Schur complement that is left to factor.
func eliminatePanel(ctx context.Context, a Mat[float64]) Mat[float64] {
	const p = choleskyPanel
	diagonal, right, rest := a.Slice(0, p, 0, p), a.Slice(0, p, p, a.Cols), a.Slice(p, a.Rows, p, a.Cols)
	inColumns(ctx, rest.Cols, func(from, to int) {
		solveTransposed(diagonal, right.Slice(0, p, from, to))
	})
	AddGramParallel(ctx, rest, right, -1)
	return rest
}

// factor is Cholesky for one panel's diagonal block.
func factor(a Mat[float64]) (ok bool) {
	for first, rows := range chunks(a.Rows, choleskyBand) {
		subtractAbove(a, a.Slice(0, a.Rows, first, a.Cols), 0, first, first+rows)
		for i := first; i < first+rows; i++ {
			subtractAbove(a, a.Slice(0, a.Rows, i, a.Cols), first, i, i+1)
			row := a.Row(i)[i:]
			if !(row[0] > 0 && row[0] <= math.MaxFloat64) {
				return false
			}
			row[0] = math.Sqrt(row[0])
			Scale(1/row[0], row[1:])
		}
	}
	return true
}

// solveTransposed sets x = U⁻ᵀx.
func solveTransposed(u, x Mat[float64]) {
	for first, rows := range chunks(u.Rows, choleskyBand) {
		subtractAbove(u, x, 0, first, first+rows)
		for i := first; i < first+rows; i++ {
			subtractAbove(u, x, first, i, i+1)
			Scale(1/u.Row(i)[i], x.Row(i))
		}
	}
}

// subtractAbove takes from rows [first, end) of x what the finished rows [above, first) contribute to Uᵀx.
func subtractAbove(u, x Mat[float64], above, first, end int) {
	addMulT(x.Slice(first, end, 0, x.Cols), u.Slice(above, first, first, end), x.Slice(above, first, 0, x.Cols), -1)
}

// CholeskySolve sets x = (UᵀU)⁻¹x, for the factor that Cholesky left in u.
func CholeskySolve(u Mat[float64], x []float64) {
	SolveForward(u, x)
	SolveBackward(u, x)
}

// SolveForward sets x = U⁻ᵀx.
func SolveForward(u Mat[float64], x []float64) {
	require(u.is(len(x), len(x)), "SolveForward")
	var rows [groupSize][]float64
	var multiples [groupSize]float64
	for first, n := range chunks(len(x), groupSize) {
		end := first + n
		for i := first; i < end; i++ {
			row := u.Row(i)
			x[i] /= row[i]
			for j := i + 1; j < end; j++ {
				x[j] -= x[i] * row[j]
			}
			rows[i-first], multiples[i-first] = row[end:], -x[i]
		}
		Axpys(multiples[:n], rows[:n], x[end:])
	}
}

// SolveBackward sets x = U⁻¹x.
func SolveBackward(u Mat[float64], x []float64) {
	require(u.is(len(x), len(x)), "SolveBackward")
	var later [groupSize]float64
	for end := len(x); end > 0; end -= groupSize {
		first := max(end-groupSize, 0)
		Mul(Wrap(end-first, 1, later[:]), u.Slice(first, end, end, len(x)), Wrap(len(x)-end, 1, x[end:]))
		for i := end - 1; i >= first; i-- {
			row, rest := u.Row(i), x[i]-later[i-first]
			for j := i + 1; j < end; j++ {
				rest -= row[j] * x[j]
			}
			x[i] = rest / row[i]
		}
	}
}
