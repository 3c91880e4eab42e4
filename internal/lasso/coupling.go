package lasso

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// A long row that is torn between two classes ties their blocks together: neither
// can move its score unless the other does. Such ties make the Hessian B − VVᵀ, where B is
// the blocks' and V has a column for each row, and Woodbury's identity inverts that.

// A heavyRow has much of the curvature in one block.
type heavyRow struct {
	row     int
	share   float64
	entries []entry
}

// A tie is a block's part of one column of V.
type tie struct {
	column         int
	values, solved []float64 // for the free variables, and that times B⁻¹
}

// chooseTies numbers the rows that are heaviest in a second block.
func chooseTies(blocks []block, rows int) map[int]int {
	const most = 400
	first, second := make([]float64, rows), make([]float64, rows)
	var tied []int
	for _, b := range blocks {
		for _, h := range b.heavy {
			if first[h.row] > 0 && second[h.row] == 0 {
				tied = append(tied, h.row)
			}
			first[h.row], second[h.row] = max(first[h.row], h.share), max(second[h.row], min(first[h.row], h.share))
		}
	}
	slices.SortFunc(tied, func(a, b int) int { return cmp.Or(cmp.Compare(second[b], second[a]), a-b) })
	columns := map[int]int{}
	for column, row := range tied[:min(len(tied), most)] {
		columns[row] = column
	}
	return columns
}

// factorFace finds the block's free variables, their ties and the factor of their B. If it has none, no variable is free.
func (b *block) factorFace(ctx context.Context, c Curvature, columns map[int]int) {
	b.free, b.ties = nil, nil
	place := slices.Repeat([]int{-1}, len(b.variables))
	for at, v := range b.variables {
		if _, _, inside := v.piece(v.Step); inside {
			place[at], b.free = len(b.free), append(b.free, at)
		}
	}
	n := len(b.free)
	b.factor = kernel.Wrap(n, n, zeroed(b.factor.Data, n*n))
	for row, at := range b.free {
		from, to := b.gram.Row(at), b.factor.Row(row)
		for col := row; col < n; col++ {
			to[col] = from[b.free[col]]
		}
	}
	for _, h := range b.heavy {
		if column, tied := columns[h.row]; tied && ctx.Err() == nil {
			b.tie(column, h.entries, place, math.Sqrt(c.H[b.output][h.row]*c.P[b.output][h.row]))
		}
	}
	if n == 0 || ctx.Err() != nil || !kernel.Cholesky(b.factor) {
		b.free, b.ties = nil, nil
	}
	for _, t := range b.ties {
		if copy(t.solved, t.values); ctx.Err() == nil {
			kernel.CholeskySolve(b.factor, t.solved)
		}
	}
}

// tie adds a column to V, and its square to B, which leaves the block's own Hessian as it was.
func (b *block) tie(column int, entries []entry, place []int, size float64) {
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
	b.ties = append(b.ties, tie{column, values, make([]float64, len(values))})
}

// factorTies returns the factor of I − VᵀB⁻¹V, which is empty if there is none.
func factorTies(ctx context.Context, blocks []block, columns int) kernel.Mat[float64] {
	m := kernel.NewMat[float64](columns, columns)
	for column := range columns {
		m.Row(column)[column] = 1 + 1e-9
	}
	for _, b := range blocks {
		for at := 0; at < len(b.ties) && ctx.Err() == nil; at++ {
			t := b.ties[at]
			for _, u := range b.ties[at:] {
				m.Row(min(t.column, u.column))[max(t.column, u.column)] -= kernel.Dot(t.values, u.solved)
			}
		}
	}
	if columns == 0 || !kernel.Cholesky(m) {
		return kernel.Mat[float64]{}
	}
	return m
}

// scale multiplies a residual by the inverse of B − VVᵀ.
func (d *blockDescent) scale(_ face, residual []float64) {
	part := func(k int) []float64 { return residual[d.starts[k]:d.starts[k+1]] }
	for k, b := range d.blocks {
		if len(b.free) > 0 {
			kernel.CholeskySolve(b.factor, part(k))
		}
	}
	if d.ties.Rows == 0 {
		return
	}
	pulls := make([]float64, d.ties.Rows)
	for k, b := range d.blocks {
		for _, t := range b.ties {
			pulls[t.column] += kernel.Dot(t.values, part(k))
		}
	}
	kernel.CholeskySolve(d.ties, pulls)
	for k, b := range d.blocks {
		for _, t := range b.ties {
			kernel.Axpy(pulls[t.column], t.solved, part(k))
		}
	}
}
