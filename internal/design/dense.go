package design

import (
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/matrix"
)

type dense[S matrix.Float] struct{ values kernel.Mat[S] }

func newDense[S matrix.Float](x *matrix.Dense[S]) dense[S] {
	rows, cols := x.Dims()
	return dense[S]{kernel.Wrap(rows, cols, x.Values())}
}

func (d dense[S]) sparse() bool               { return false }
func (d dense[S]) length(int) int             { return d.values.Cols }
func (d dense[S]) perRow() float64            { return float64(d.values.Cols) }
func (d dense[S]) newBlock(t Transform) block { return &denseBlock[S]{source: d.values, Transform: t} }

func (d dense[S]) blockRows(outputs int) int {
	const values = 8192 // well inside the second-level cache
	least := 8
	if outputs > 1 { // a matrix product needs depth to repay loading and storing its result
		least = 64
	}
	return min(max(values/(d.values.Cols+outputs)/8*8, least), 256)
}

type denseBlock[S matrix.Float] struct {
	Transform
	source kernel.Mat[S]
	packed Mat

	packed32, gram32 kernel.Mat[float32]
}

// pack transforms rows into dst, whose memory it reuses, and multiplies each by its factor if there are any.
func pack[T, S matrix.Float](dst *kernel.Mat[T], source kernel.Mat[S], t Transform, rows []int, factors []float64) {
	dst.Rows, dst.Cols = len(rows), source.Cols
	if t.Ones {
		dst.Cols++
	}
	dst.Stride = (dst.Cols + 7) &^ 7
	dst.Data = resize(dst.Data, dst.Rows*dst.Stride)
	kernel.Pack(dst.Slice(0, dst.Rows, 0, source.Cols), source, rows, t.Fill, t.Shift, t.Scale, factors)
	if !t.Ones {
		return
	}
	for i := range rows {
		one := T(1)
		if factors != nil {
			one = T(factors[i])
		}
		dst.Data[i*dst.Stride+source.Cols] = one
	}
}

func (b *denseBlock[S]) load(rows []int)    { pack(&b.packed, b.source, b.Transform, rows, nil) }
func (b *denseBlock[S]) square()            { kernel.Times(b.packed.Data, b.packed.Data, b.packed.Data) }
func (b *denseBlock[S]) mul(z, coef Mat)    { kernel.Mul(z, b.packed, coef) }
func (b *denseBlock[S]) addMulT(sum, r Mat) { kernel.AddMulT(sum, b.packed, r) }

func (b *denseBlock[S]) norms(dst []float64) {
	for i := range dst {
		dst[i] = kernel.Dot(b.packed.Row(i), b.packed.Row(i))
	}
}

func (b *denseBlock[S]) addGram(sum Mat, rows []int, factors []float64, rough bool) {
	if !rough {
		addGram(sum, &b.packed, b.source, b.Transform, rows, factors)
		return
	}
	b.gram32 = kernel.Wrap(sum.Rows, sum.Cols, resize(b.gram32.Data, sum.Rows*sum.Cols))
	clear(b.gram32.Data)
	addGram(b.gram32, &b.packed32, b.source, b.Transform, rows, factors)
	for j := range sum.Rows {
		total := sum.Row(j)[j:]
		for k, v := range b.gram32.Row(j)[j:] {
			total[k] += float64(v)
		}
	}
}

func addGram[T, S matrix.Float](sum kernel.Mat[T], buffer *kernel.Mat[T], source kernel.Mat[S], t Transform, rows []int, factors []float64) {
	const depth = 128
	for first := 0; first < len(rows); first += depth {
		last := min(first+depth, len(rows))
		pack(buffer, source, t, rows[first:last], factors[first:last])
		kernel.AddGram(sum, *buffer)
	}
}
