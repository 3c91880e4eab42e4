package lasso

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// A row that has many values and is torn between two classes couples their blocks strongly. With the strongest
// such couplings the Hessian is about B − VVᵀ, where B is block diagonal and V has a column for each of those rows.
// The preconditioner inverts that by Woodbury's identity.

// A heavyRow has a large share of one block's curvature.
type heavyRow struct {
	row     int
	share   float64
	entries []entry
}

// A coupling is a block's part of one column of V.
type coupling struct {
	column         int
	values, solved []float64 // for the free variables, and that times B⁻¹
}

// chooseCouplings maps rows to columns of V. It takes the rows whose second largest share of a block is largest.
func chooseCouplings(blocks []block, rows int) map[int]int {
	const maxCouplings = 400
	first, second := make([]float64, rows), make([]float64, rows)
	var coupled []int
	for _, b := range blocks {
		for _, h := range b.heavy {
			if first[h.row] > 0 && second[h.row] == 0 {
				coupled = append(coupled, h.row)
			}
			first[h.row], second[h.row] = max(first[h.row], h.share), max(second[h.row], min(first[h.row], h.share))
		}
	}
	slices.SortFunc(coupled, func(a, b int) int { return cmp.Or(cmp.Compare(second[b], second[a]), a-b) })
	columns := map[int]int{}
	for column, row := range coupled[:min(len(coupled), maxCouplings)] {
		columns[row] = column
	}
	return columns
}

// factorFree finds the block's free variables and their couplings, and factors their block of B.
// If that is not positive definite, it frees no variable.
func (b *block) factorFree(ctx context.Context, c Curvature, columns map[int]int) {
	b.free, b.couplings = nil, nil
	place := slices.Repeat([]int{-1}, len(b.variables))
	for at, v := range b.variables {
		if v.isFree() {
			place[at], b.free = len(b.free), append(b.free, at)
		}
	}
	n := len(b.free)
	b.factor = kernel.Wrap(n, n, zeroed(b.factor.Data, n*n))
	for row, at := range b.free {
		from, to := b.hessian.Row(at), b.factor.Row(row)
		for col := row; col < n; col++ {
			to[col] = from[b.free[col]]
		}
	}
	for _, h := range b.heavy {
		if column, coupled := columns[h.row]; coupled && ctx.Err() == nil {
			b.addCoupling(column, h.entries, place, math.Sqrt(c.H[b.output][h.row]*c.P[b.output][h.row]))
		}
	}
	if n == 0 || !kernel.Cholesky(ctx, b.factor) {
		b.free, b.couplings = nil, nil
	}
	for at := 0; at < len(b.couplings) && ctx.Err() == nil; at++ {
		kernel.CholeskySolve(b.factor, b.couplings[at].solved)
	}
}

// addCoupling adds a column to V, and its outer product to B, which leaves the block's own Hessian as it was.
func (b *block) addCoupling(column int, entries []entry, place []int, size float64) {
	values := make([]float64, len(b.free))
	for _, e := range entries {
		if at := place[e.member]; at >= 0 {
			values[at] = size * e.value
		}
	}
	for at, value := range values {
		if value != 0 {
			kernel.Axpy(value, values[at:], b.factor.Row(at)[at:])
		}
	}
	b.couplings = append(b.couplings, coupling{column, values, slices.Clone(values)})
}

// factorCapacitance returns the factor of Woodbury's I − VᵀB⁻¹V, or an empty matrix if that is not positive definite.
func factorCapacitance(ctx context.Context, blocks []block, columns int) kernel.Mat[float64] {
	m := kernel.NewMat[float64](columns, columns)
	for column := range columns {
		m.Row(column)[column] = 1 + 1e-9
	}
	for _, b := range blocks {
		for at := 0; at < len(b.couplings) && ctx.Err() == nil; at++ {
			c := b.couplings[at]
			for _, other := range b.couplings[at:] {
				m.Row(min(c.column, other.column))[max(c.column, other.column)] -= kernel.Dot(c.values, other.solved)
			}
		}
	}
	if columns == 0 || !kernel.Cholesky(ctx, m) {
		return kernel.Mat[float64]{}
	}
	return m
}

// precondition multiplies a residual by the inverse of B − VVᵀ.
func (d *blockDescent) precondition(_ freeSet, residual []float64) {
	part := func(k int) []float64 { return residual[d.starts[k]:d.starts[k+1]] }
	for k, b := range d.blocks {
		if len(b.free) > 0 {
			kernel.CholeskySolve(b.factor, part(k))
		}
	}
	if d.capacitance.Rows == 0 {
		return
	}
	weights := make([]float64, d.capacitance.Rows)
	for k, b := range d.blocks {
		for _, c := range b.couplings {
			weights[c.column] += kernel.Dot(c.values, part(k))
		}
	}
	kernel.CholeskySolve(d.capacitance, weights)
	for k, b := range d.blocks {
		for _, c := range b.couplings {
			kernel.Axpy(weights[c.column], c.solved, part(k))
		}
	}
}
