package design

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// Shareable reports whether designs are rows of one dense matrix, with centres
// so alike that any one's would cost the others no digits.
func Shareable(designs []*Design) bool {
	for _, d := range designs {
		if d.base != designs[0].base || d.store.sparse() || d.Fill != nil {
			return false
		}
		for j, shift := range designs[0].Shift {
			if math.Abs(shift-d.Shift[j])*d.Scale[j] > 4 {
				return false
			}
		}
	}
	return true
}

// MulTogether returns Xᵀr for each of some [Shareable] designs X, reading the
// matrix once for them all. Each r is given as a vector for every output.
func MulTogether(ctx context.Context, designs []*Design, r [][][]float64) ([][]float64, error) {
	first, outputs := designs[0], len(r[0])
	var rows []int
	for _, d := range designs {
		rows = append(rows, d.rows...)
	}
	slices.Sort(rows)
	rows = slices.Compact(rows)
	place := make([]int, rows[len(rows)-1]+1)
	for at, row := range rows {
		place[row] = at
	}
	all := kernel.NewMat[float64](len(designs)*outputs, len(rows))
	for m, d := range designs {
		for k, vector := range r[m] {
			spread := all.Row(m*outputs + k)
			for i, v := range vector {
				spread[place[d.rows[i]]] += v
			}
		}
	}

	// Strips of columns are independent, so no sums need adding up afterwards.
	const strip = 512
	sums := kernel.NewMat[float64](all.Rows, first.cols)
	kernel.Parallel((first.cols+strip-1)/strip, func(s int) {
		from, to := s*strip, min((s+1)*strip, first.cols)
		switch store := first.store.(type) {
		case dense[float32]:
			mulStrip(ctx, sums.Slice(0, sums.Rows, from, to), all, store.values.Slice(0, store.values.Rows, from, to), rows, first.Shift[from:to])
		case dense[float64]:
			mulStrip(ctx, sums.Slice(0, sums.Rows, from, to), all, store.values.Slice(0, store.values.Rows, from, to), rows, first.Shift[from:to])
		}
	})

	products := make([][]float64, len(designs))
	for m, d := range designs {
		products[m] = make([]float64, d.Width()*outputs)
		for k, vector := range r[m] {
			total := 0.0
			for _, v := range vector {
				total += v
			}
			for j, sum := range sums.Row(m*outputs + k) {
				products[m][j*outputs+k] = (sum + (first.Shift[j]-d.Shift[j])*total) * d.Scale[j]
			}
			if d.Ones {
				products[m][d.cols*outputs+k] = total
			}
		}
	}
	return products, ctx.Err()
}

// mulStrip adds to sums the product of r and the given rows of x, less shift.
func mulStrip[S kernel.Float](ctx context.Context, sums, r Mat, x kernel.Mat[S], rows []int, shift []float64) {
	const depth = 48
	packed, part := kernel.NewMat[float64](depth, x.Cols), kernel.NewMat[float64](sums.Rows, sums.Cols)
	ones := slices.Repeat([]float64{1}, x.Cols)
	for first := 0; first < len(rows) && ctx.Err() == nil; first += depth {
		end := min(first+depth, len(rows))
		block := packed.Slice(0, end-first, 0, x.Cols)
		kernel.Pack(block, x, rows[first:end], nil, shift, ones, nil)
		kernel.Mul(part, r.Slice(0, r.Rows, first, end), block)
		for k := range sums.Rows {
			kernel.Axpy(1, part.Row(k), sums.Row(k))
		}
	}
}
