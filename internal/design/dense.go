package design

import (
	"context"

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

func (d dense[S]) mayHaveTiny() bool {
	_, double := any(d.values.Data).([]float64)
	return double
}

func (d dense[S]) blockRows(outputs int) int {
	values, least := 16384, 8 // well inside the second-level cache
	if outputs > 1 {          // a matrix product needs depth to repay loading and storing its result
		values, least = values/2, 64
	}
	return min(max(values/(d.values.Cols+outputs)/8*8, least), 256)
}

type denseBlock[S matrix.Float] struct {
	Transform
	source kernel.Mat[S]
	packed Mat
	rows   []int // loaded, and not yet packed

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
	for i := 0; t.Ones && i < len(rows); i++ {
		one := T(1)
		if factors != nil {
			one = T(factors[i])
		}
		dst.Data[i*dst.Stride+source.Cols] = one
	}
}

func (b *denseBlock[S]) load(rows []int) { b.rows = rows }

// values packs the loaded rows on first use.
func (b *denseBlock[S]) values() Mat {
	if b.rows != nil {
		pack(&b.packed, b.source, b.Transform, b.rows, nil)
		b.rows = nil
	}
	return b.packed
}

// inPlace returns the loaded rows without the ones, if a product with so many outputs is faster unpacked.
func (b *denseBlock[S]) inPlace(outputs int) (x kernel.InPlace[S], ok bool) {
	x = kernel.InPlace[S]{Src: b.source, Rows: b.rows, Shift: b.Shift, Scale: b.Scale}
	return x, outputs == 1 && b.Fill == nil && x.Streams()
}

func (b *denseBlock[S]) square() {
	x := b.values().Data
	kernel.Times(x, x, x)
}

func (b *denseBlock[S]) mul(z, coef Mat) {
	x, ok := b.inPlace(z.Cols)
	if !ok {
		kernel.Mul(z, b.values(), coef)
		return
	}
	x.Mul(z.Data, coef.Data[:x.Src.Cols])
	if b.Ones {
		intercept := coef.Data[x.Src.Cols]
		for i := range z.Data {
			z.Data[i] += intercept
		}
	}
}

func (b *denseBlock[S]) addMulT(sum, r Mat) {
	x, ok := b.inPlace(r.Cols)
	if !ok {
		kernel.AddMulT(sum, b.values(), r)
		return
	}
	x.AddMulT(sum.Data[:x.Src.Cols], r.Data)
	if b.Ones {
		total := 0.0
		for _, v := range r.Data {
			total += v
		}
		sum.Data[x.Src.Cols] += total
	}
}

func (b *denseBlock[S]) norms(dst []float64) {
	x := b.values()
	for i := range dst {
		dst[i] = kernel.Dot(x.Row(i), x.Row(i))
	}
}

func (b *denseBlock[S]) addGram(ctx context.Context, sum Mat, rows []int, factors []float64, single bool) {
	if !single {
		addGram(ctx, sum, &b.packed, b.source, b.Transform, rows, factors)
		return
	}
	b.gram32 = kernel.Wrap(sum.Rows, sum.Cols, resize(b.gram32.Data, sum.Rows*sum.Cols))
	clear(b.gram32.Data)
	addGram(ctx, b.gram32, &b.packed32, b.source, b.Transform, rows, factors)
	for j := range sum.Rows {
		kernel.AddSingle(sum.Row(j)[j:], b.gram32.Row(j)[j:])
	}
}

func addGram[T, S matrix.Float](
	ctx context.Context, sum kernel.Mat[T], buffer *kernel.Mat[T], source kernel.Mat[S], t Transform, rows []int, factors []float64,
) {
	const depth = 128
	for first := 0; first < len(rows) && ctx.Err() == nil; first += depth {
		last := min(first+depth, len(rows))
		pack(buffer, source, t, rows[first:last], factors[first:last])
		kernel.AddGram(sum, *buffer)
	}
}

func (d dense[S]) addPresent(row int, weight float64, sum []float64) {
	values := d.values.Row(row)
	sum = sum[:len(values)]
	for j, value := range values {
		sum[j] += kernel.ZeroIf(kernel.Bit(value == 0), weight)
	}
}

func (d dense[S]) eachFar(row int, centers, reaches []float64, visit func(j int, value float64)) {
	values := d.values.Row(row)
	centers, reaches = centers[:len(values)], reaches[:len(values)]
	for j, value := range values {
		if distance, reach := float64(value)-centers[j], reaches[j]; distance > reach || -distance > reach {
			visit(j, float64(value))
		}
	}
}
