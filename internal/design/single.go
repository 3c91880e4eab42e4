package design

import "github.com/nadir/nadir/internal/kernel"

// singleBlocks is how many blocks are summed in float32 before they join the float64 sum.
const singleBlocks = 8

// A singleBlock is a worker's memory for a pass in single precision.
type singleBlock struct{ x, z, sum kernel.Mat[float32] }

// inSingle returns the work of a pass in single precision, on a few blocks of so many rows.
func (d *Design) inSingle(p Pass, blockRows int) func(w *worker, first, end int, sum []float64) {
	width, size := d.Width(), d.Width()*p.Outputs
	coef := kernel.NewMat[float32](width, p.Outputs)
	kernel.Narrow(coef.Data, p.Coef)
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
			kernel.AddWide(b.Z.Data, n.z.Data)
			p.Visit(b)
			kernel.Narrow(n.z.Data, b.Z.Data)
			kernel.AddMulT(n.sum, n.x, n.z)
		}
		kernel.AddWide(sum[:size], n.sum.Data)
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
