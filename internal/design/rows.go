package design

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// PerRow returns the mean number of values stored in a row.
func (d *Design) PerRow() float64 { return d.perRow }

// Rows holds a few transformed rows in the precision T. One value serves one
// design and its selections, which must have no column of ones.
type Rows[T kernel.Float] struct {
	// Values are the rows, unless they were left sparse.
	Values kernel.Mat[T]
	sparse indexedBlock
}

// An indexedBlock is a block of sparse rows.
type indexedBlock interface {
	block
	scale()
	stored() kernel.SparseRows
}

// Load takes rows first to end. They stay sparse if they are so, T is float64 and dense is not set.
func (r *Rows[T]) Load(d *Design, first, end int, dense bool) {
	rows := d.rows[first:end]
	if _, double := any(r).(*Rows[float64]); dense || !double || !d.store.sparse() {
		r.sparse = nil
		unpack(&r.Values, d, rows)
		return
	}
	if r.sparse == nil {
		r.sparse = d.store.newBlock(d.Transform).(indexedBlock)
	}
	r.sparse.load(rows)
	r.sparse.scale()
}

// unpack transforms some rows of any store into a dense matrix, whose memory it reuses. Sparse rows get no ones.
func unpack[T kernel.Float](dst *kernel.Mat[T], d *Design, rows []int) {
	switch s := d.store.(type) {
	case dense[float32]:
		pack(dst, s.values, d.Transform, rows, nil)
	case dense[float64]:
		pack(dst, s.values, d.Transform, rows, nil)
	default:
		*dst = kernel.Wrap(len(rows), d.cols, resize(dst.Data, len(rows)*d.cols))
		for i, row := range rows {
			values := dst.Row(i)
			for j, shift := range d.Shift {
				values[j] = T(-shift * d.Scale[j])
			}
			d.base.Row(row, func(j int, value float64) {
				if math.IsNaN(value) && d.Fill != nil {
					value = d.Fill[j]
				}
				values[j] = T((value - d.Shift[j]) * d.Scale[j])
			})
		}
	}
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
	least, greatest = slices.Repeat([]float64{math.Inf(1)}, d.cols), slices.Repeat([]float64{math.Inf(-1)}, d.cols)
	stored := make([]int, d.cols)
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
