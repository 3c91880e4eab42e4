package design

import (
	"context"
	"math/bits"

	"github.com/nadir/nadir/internal/kernel"
)

// singleBlocks is how many blocks are summed in float32 before they join the float64 sum.
const singleBlocks = 8

// A singleBlock is a worker's memory for a pass in single precision.
type singleBlock struct{ x, z, sum kernel.Mat[float32] }

// inSingle returns the work of a pass in single precision, on a few blocks of so many rows.
func (d *Design) inSingle(p Pass, blockRows int) func(w *worker, first, end int, sum []float64) {
	width, size := d.Width(), d.Width()*p.Outputs
	coef := kernel.NewMat[float32](width, p.Outputs)
	kernel.ToSingle(coef.Data, p.Coef)
	return func(w *worker, first, end int, sum []float64) {
		n := &w.single
		n.sum = kernel.Wrap(width, p.Outputs, resize(n.sum.Data, size))
		clear(n.sum.Data)
		for ; first < end; first += blockRows {
			b := w.batch(first, min(first+blockRows, end), p.Outputs, sum[size:])
			packDense(&n.x, d, d.rows[b.First:b.End])
			n.z = kernel.Wrap(b.Z.Rows, p.Outputs, resize(n.z.Data, len(b.Z.Data)))
			kernel.Mul(n.z, n.x, coef)
			clear(b.Z.Data)
			kernel.AddSingle(b.Z.Data, n.z.Data)
			p.Visit(b)
			kernel.ToSingle(n.z.Data, b.Z.Data)
			kernel.AddMulT(n.sum, n.x, n.z)
		}
		kernel.AddSingle(sum[:size], n.sum.Data)
	}
}

// packDense is [pack] for a design, and reports false if that is not dense.
func packDense[T kernel.Float](dst *kernel.Mat[T], d *Design, rows []int) bool {
	switch s := d.store.(type) {
	case dense[float32]:
		pack(dst, s.values, d.Transform, rows, nil)
	case dense[float64]:
		pack(dst, s.values, d.Transform, rows, nil)
	default:
		return false
	}
	return true
}

// A SingleSum is a [Sum] for a mini-batch, where the result is as large as the work is
// small. Its shards add in float32 and keep their memory. It is not safe for concurrent use.
type SingleSum struct {
	RowCost float64
	// Add adds the parts of some rows to sum. Calls are concurrent.
	Add func(first, end int, sum []float32)

	partial [][]float32
}

// Into sets dst to the sum over d's rows. Like [Design.Sum] it adds in an order that the number of cores does not change.
func (s *SingleSum) Into(ctx context.Context, dst []float64, d *Design) {
	const (
		fewestRows = 48 // that repay a shard's own copy of the sum
		overhead   = 1e6
		mostValues = 1 << 26
		step       = 128
		piece      = 1024 // values of the result, which stay in the first-level cache
	)
	rows := d.Rows()
	affordable := min(rows/fewestRows, int(float64(rows)*s.RowCost/overhead), mostValues/len(dst), 64)
	shards := 1 << (bits.Len(uint(max(affordable, 1))) - 1)
	for len(s.partial) < shards {
		s.partial = append(s.partial, make([]float32, len(dst)))
	}
	kernel.Parallel(ctx, shards, func(shard int) {
		for first, end := rows*shard/shards, rows*(shard+1)/shards; first < end; first += step {
			s.Add(first, min(first+step, end), s.partial[shard])
		}
	})
	kernel.Divide(ctx, len(dst), len(dst), func(from, to int) {
		for ; from < to; from += piece {
			part := dst[from:min(from+piece, to)]
			clear(part)
			for _, sum := range s.partial[:shards] {
				kernel.AddSingle(part, sum[from:][:len(part)])
				clear(sum[from:][:len(part)]) // for the next batch, while it is in cache
			}
		}
	})
	d.AllReduce(dst)
	d.owner().visited.Add(int64(d.AllRows()))
}
