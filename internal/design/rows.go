package design

import (
	"context"
	"math"

	"github.com/nadir/nadir/internal/kernel"
)

// A Sum is a sum over rows that a model works out by itself, from [Rows].
type Sum struct {
	Size    int     // of the result
	RowCost float64 // in floating-point operations
	// Add adds the parts of some rows to sum. Calls are concurrent.
	Add func(first, end int, sum []float64)
}

// Sum makes a pass.
func (d *Design) Sum(ctx context.Context, s Sum) ([]float64, error) {
	// A long sum is worth few copies, however costly its rows.
	const mostValues, fewestShards = 1 << 22, 4
	j := job{rows: d.Rows(), step: min(max(d.Rows()/2, 1), 128), sums: s.Size, cost: float64(d.Rows()) * s.RowCost}
	for j.shards() > fewestShards && j.shards()*s.Size > mostValues {
		j.cost /= 2
	}
	d.owner().visited.Add(int64(d.AllRows()))
	return d.reduce(ctx, j, func(_ *worker, first, end int, sum []float64) { s.Add(first, end, sum) }), ctx.Err()
}

// PerRow returns the mean number of values stored in a row.
func (d *Design) PerRow() float64 { return d.perRow }

// Rows holds a few transformed rows in the precision T. One value serves one
// design and its selections, which must have no column of ones.
type Rows[T kernel.Float] struct {
	// Values are the rows, unless they were left sparse.
	Values kernel.Mat[T]
	sparse scalableBlock
}

type scalableBlock interface {
	block
	scale()
}

// Load takes rows first to end. They stay sparse if they are so, T is float64 and dense is not set.
func (r *Rows[T]) Load(d *Design, first, end int, dense bool) {
	rows := d.rows[first:end]
	if _, double := any(r).(*Rows[float64]); dense || !double || !d.store.sparse() {
		r.pack(d, rows)
		return
	}
	if r.sparse == nil {
		r.sparse = d.store.newBlock(d.Transform).(scalableBlock)
	}
	r.sparse.load(rows)
	r.sparse.scale()
}

func (r *Rows[T]) pack(d *Design, rows []int) {
	r.sparse = nil
	if packDense(&r.Values, d, rows) {
		return
	}
	r.Values = kernel.Wrap(len(rows), d.cols, resize(r.Values.Data, len(rows)*d.cols))
	for i, row := range rows {
		unpackRow(r.Values.Row(i), d, row)
	}
}

// unpackRow writes out a row of any store.
func unpackRow[T kernel.Float](dst []T, d *Design, row int) {
	for j, shift := range d.Shift {
		dst[j] = T(-shift * d.Scale[j])
	}
	d.base.Row(row, func(j int, value float64) {
		if math.IsNaN(value) && d.Fill != nil {
			value = d.Fill[j]
		}
		dst[j] = T((value - d.Shift[j]) * d.Scale[j])
	})
}

// Mul sets z to the rows times coef.
func (r *Rows[T]) Mul(z, coef kernel.Mat[T]) {
	if r.sparse != nil {
		r.sparse.mul(any(z).(Mat), any(coef).(Mat))
		return
	}
	kernel.Mul(z, r.Values, coef)
}

// AddMulT adds the rows' transpose times z to sum.
func (r *Rows[T]) AddMulT(sum, z kernel.Mat[T]) {
	if r.sparse != nil {
		r.sparse.addMulT(any(sum).(Mat), any(z).(Mat))
		return
	}
	kernel.AddMulT(sum, r.Values, z)
}

// Range returns each column's least and greatest value, before the transform. It passes over NaN.
func (d *Design) Range(ctx context.Context) (least, greatest []float64, err error) {
	least, greatest = make([]float64, d.cols), make([]float64, d.cols)
	stored := make([]int, d.cols)
	for j := range least {
		least[j], greatest[j] = math.Inf(1), math.Inf(-1)
	}
	see := func(j int, value float64) {
		if stored[j]++; value < least[j] {
			least[j] = value
		}
		if value > greatest[j] {
			greatest[j] = value
		}
	}
	for i := 0; i < len(d.rows) && ctx.Err() == nil; i++ {
		d.storedRow(i, see)
	}
	for j, count := range stored {
		if count < len(d.rows) {
			see(j, 0)
		}
	}
	for at, value := range allGather(d, least) {
		least[at%d.cols] = min(least[at%d.cols], value)
	}
	for at, value := range allGather(d, greatest) {
		greatest[at%d.cols] = max(greatest[at%d.cols], value)
	}
	for j := range least {
		if least[j] > greatest[j] { // every value is missing
			least[j], greatest[j] = 0, 0
		}
	}
	return least, greatest, ctx.Err()
}
