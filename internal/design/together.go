package design

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// Shareable reports whether designs are rows of one dense matrix, few of whose
// columns lie so far from zero that [MulTogether] would say nothing of them.
func Shareable(designs []*Design) bool {
	first, far := designs[0], 0
	if slices.ContainsFunc(designs, func(d *Design) bool { return d.base != first.base || d.store.sparse() || d.Fill != nil }) {
		return false
	}
	share, _ := first.errorBound()
	for j, shift := range first.Shift {
		if share*math.Abs(shift)*first.Scale[j] > 0.01 {
			far++
		}
	}
	return far <= first.cols/50
}

// runRows is how many rows are added up in the data's own precision.
const runRows = 960

// errorBound returns [MulTogether]'s error as a share of the size of its terms, and a size that covers underflow.
func (d *Design) errorBound() (share, tiny float64) {
	unit, tiny := 0x1p-53, 0x1p-1000
	if _, single := d.store.(dense[float32]); single {
		unit, tiny = 0x1p-24, 0x1p-100
	}
	return (runRows+10)*unit + float64(d.Rows())*0x1p-51, tiny
}

// MulTogether returns Xᵀr for each of some [Shareable] designs X, reading the matrix once for
// them all. Each design was standardised under its weights, and its r has a vector for every output.
//
// It multiplies the values as they are stored, in their own precision, and puts each entry of a product as far from
// zero as its error allows. A product is Width × outputs, and need not be finite. The ones' entries are left at zero.
func MulTogether(ctx context.Context, designs []*Design, weights [][]float64, r [][][]float64) [][]float64 {
	first, outputs := designs[0], len(r[0])
	rows := slices.Concat(lists.Map(designs, func(d *Design) []int { return d.rows })...)
	slices.Sort(rows)
	rows = slices.Compact(rows)
	place := make([]int, rows[len(rows)-1]+1)
	for at, row := range rows {
		place[row] = at
	}
	all, sums := kernel.NewMat[float64](len(rows), len(designs)*outputs), kernel.NewMat[float64](len(designs)*outputs, first.cols)
	for m, d := range designs {
		for k, vector := range r[m] {
			for i, v := range vector {
				all.Row(place[d.rows[i]])[m*outputs+k] += v
			}
		}
	}
	var unit float64
	if store, single := first.store.(dense[float32]); single {
		unit = mulStored(ctx, sums, all, store.values, rows)
	} else {
		unit = mulStored(ctx, sums, all, first.store.(dense[float64]).values, rows)
	}

	products := make([][]float64, len(designs))
	kernel.Parallel(ctx, len(designs), func(m int) {
		d, product := designs[m], make([]float64, designs[m].Width()*outputs)
		share, tiny := d.errorBound()
		for k, vector := range r[m] {
			total, squares := 0.0, 0.0
			for i, v := range vector {
				size := math.Abs(v)/unit + tiny
				total, squares = total+v, squares+size*size/weights[m][i]
			}
			size := share * (unit * (math.Sqrt(squares) + tiny))
			for j, sum := range sums.Row(m*outputs + k) {
				value := (sum - d.Shift[j]*total) * d.Scale[j]
				// By Cauchy-Schwarz, since the stored column's root mean square is at most 1/scale + |shift|.
				product[j*outputs+k] = value + math.Copysign(size*(1+(math.Abs(d.Shift[j])+tiny)*d.Scale[j]), value)
			}
		}
		products[m] = product
	})
	return products
}

// mulStored adds to sums the product of rᵀ and the given rows of x. It returns the unit in which it took r.
func mulStored[S kernel.Float](ctx context.Context, sums, r Mat, x kernel.Mat[S], rows []int) (unit float64) {
	const strip, depth = 1920, 24 // columns and rows, whose sums and pages stay at hand
	_, exponent := math.Frexp(max(slices.Max(r.Data), -slices.Min(r.Data)))
	unit, factors := math.Ldexp(1, exponent), kernel.NewMat[S](r.Rows, r.Cols)
	for at, v := range r.Data {
		factors.Data[at] = S(v / unit)
	}
	kernel.Parallel(ctx, (x.Cols+strip-1)/strip, func(s int) {
		from, to := s*strip, min((s+1)*strip, x.Cols)
		part := kernel.NewMat[S](sums.Rows, to-from)
		for first := 0; first < len(rows) && ctx.Err() == nil; {
			for last := min(first+runRows, len(rows)); first < last; {
				run := 1
				for run < min(depth, last-first) && rows[first+run] == rows[first]+run {
					run++
				}
				kernel.AddMulTStreaming(part, factors.Slice(first, first+run, 0, r.Cols), x.Slice(rows[first], rows[first]+run, from, to))
				first += run
			}
			for k := range sums.Rows {
				sum := sums.Row(k)[from:to]
				for j, v := range part.Row(k)[:len(sum)] {
					sum[j] += unit * float64(v)
				}
			}
			clear(part.Data)
		}
	})
	return unit
}
