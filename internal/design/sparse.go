package design

import (
	"context"
	"math"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/matrix"
)

type sparse[S matrix.Float] struct {
	cols    int
	offsets []int64
	indices []int32
	values  []S
}

func newSparse[S matrix.Float](x *matrix.Sparse[S]) *sparse[S] {
	s := &sparse[S]{}
	_, s.cols = x.Dims()
	s.offsets, s.indices, s.values = x.Slices()
	return s
}

func (s *sparse[S]) sparse() bool       { return true }
func (s *sparse[S]) blockRows(int) int  { return 128 }
func (s *sparse[S]) length(row int) int { return int(s.offsets[row+1] - s.offsets[row]) }
func (s *sparse[S]) perRow() float64 {
	return float64(len(s.values)) / float64(max(1, len(s.offsets)-1))
}

func (s *sparse[S]) mayHaveTiny() bool {
	for _, v := range s.values {
		if math.Abs(float64(v)) < 1e-100 && v != 0 {
			return true
		}
	}
	return false
}

func (s *sparse[S]) newBlock(t Transform) block {
	b := &sparseBlock[S]{source: s, Transform: t}
	for j, shift := range t.Shift {
		if shift != 0 {
			b.shifted = append(b.shifted, int32(j))
		}
	}
	if t.Fill == nil && b.shifted == nil {
		b.inPlace, _ = any(s.values).([]float64)
	}
	return b
}

type sparseBlock[S matrix.Float] struct {
	Transform
	source  *sparse[S]
	shifted []int32   // the columns whose zeros become something else
	inPlace []float64 // the source's values, if they serve as they are

	loaded  []int
	rows    kernel.SparseRows
	indices []int32
	values  []float64
	spread  []float64 // rows with their zeros
}

func (b *sparseBlock[S]) load(rows []int) {
	b.loaded = rows
	if b.inPlace == nil {
		b.copyRows()
		return
	}
	starts, ends, offsets := resize(b.rows.Starts, len(rows)), resize(b.rows.Ends, len(rows)), b.source.offsets
	for at, i := range rows {
		starts[at], ends[at] = offsets[i], offsets[i+1]
	}
	b.rows = kernel.SparseRows{Starts: starts, Ends: ends, Indices: b.source.indices, Values: b.inPlace}
}

func (b *sparseBlock[S]) stored() kernel.SparseRows { return b.rows }

// copyRows fills and shifts the loaded rows into the block's own memory.
func (b *sparseBlock[S]) copyRows() {
	most := len(b.loaded) * len(b.shifted)
	for _, i := range b.loaded {
		most += b.source.length(i)
	}
	starts, ends := resize(b.rows.Starts, len(b.loaded)), resize(b.rows.Ends, len(b.loaded))
	indices, values, n := resize(b.indices, most), resize(b.values, most), 0
	for at, i := range b.loaded {
		starts[at] = int64(n)
		n += b.copyRow(i, indices[n:], values[n:])
		ends[at] = int64(n)
	}
	b.indices, b.values = indices[:n], values[:n]
	b.rows = kernel.SparseRows{Starts: starts, Ends: ends, Indices: b.indices, Values: b.values}
}

// copyRow returns how many entries it wrote.
func (b *sparseBlock[S]) copyRow(i int, indices []int32, values []float64) int {
	start, end := b.source.offsets[i], b.source.offsets[i+1]
	n := copy(indices, b.source.indices[start:end])
	for at, stored := range b.source.values[start:end] {
		if values[at] = float64(stored); math.IsNaN(float64(stored)) && b.Fill != nil {
			values[at] = b.Fill[indices[at]]
		}
	}
	at := 0
	for _, j := range b.shifted {
		for at < n && indices[at] < j {
			at++
		}
		if at == n || indices[at] != j { // which is rare, since a shifted column has few zeros
			copy(indices[at+1:], indices[at:n])
			copy(values[at+1:], values[at:n])
			indices[at], values[at], n = j, 0, n+1
		}
		values[at] -= b.Shift[j]
	}
	return n
}

// scale gives the block its own copy of the loaded rows, scaled.
func (b *sparseBlock[S]) scale() {
	if b.inPlace != nil {
		b.copyRows()
	}
	values, scale := b.values[:len(b.indices)], b.Scale
	for at, j := range b.indices {
		values[at] *= scale[j]
	}
}

func (b *sparseBlock[S]) square() {
	b.scale()
	kernel.Times(b.values, b.values, b.values)
}

func (b *sparseBlock[S]) norms(dst []float64) {
	for i := range dst {
		if dst[i] = 0; b.Ones {
			dst[i] = 1
		}
		for at := b.rows.Starts[i]; at < b.rows.Ends[i]; at++ {
			value := b.rows.Values[at] * b.Scale[b.rows.Indices[at]]
			dst[i] += value * value
		}
	}
}

func (b *sparseBlock[S]) mul(z, coef Mat) {
	cols := b.source.cols
	kernel.SparseMul(z, b.rows, coef.Slice(0, cols, 0, coef.Cols))
	if b.Ones {
		for i := range z.Rows {
			add(z.Row(i), coef.Row(cols))
		}
	}
}

func (b *sparseBlock[S]) addMulT(sum, r Mat) {
	cols := b.source.cols
	kernel.SparseAddMulT(sum.Slice(0, cols, 0, sum.Cols), b.rows, r)
	if b.Ones {
		for i := range r.Rows {
			add(sum.Row(cols), r.Row(i))
		}
	}
}

func add(sum, row []float64) {
	const long = 16 // enough to repay a call to a kernel
	if len(row) >= long {
		kernel.Add(sum, row)
		return
	}
	for k, v := range row {
		sum[k] += v
	}
}

func (b *sparseBlock[S]) addGram(ctx context.Context, sum Mat, rows []int, factors []float64, _ bool) {
	cols := b.source.cols
	if fullEnough(b.source.perRow(), cols) {
		b.addGramDensely(ctx, sum, rows, factors)
		return
	}
	b.load(rows)
	b.scale()
	for i, factor := range factors {
		if i%64 == 63 && ctx.Err() != nil {
			return
		}
		weight := factor * factor
		indices, values := b.indices[b.rows.Starts[i]:b.rows.Ends[i]], b.values[b.rows.Starts[i]:b.rows.Ends[i]]
		for at, j := range indices {
			line, weighted := sum.Row(int(j)), weight*values[at]
			later := values[at:]
			for next, k := range indices[at:] {
				line[k] += weighted * later[next]
			}
			if b.Ones {
				line[cols] += weighted
			}
		}
		if b.Ones {
			sum.Row(cols)[cols] += weight
		}
	}
}

// fullEnough reports whether a Gram matrix is quicker by a dense product, zeros and all.
// Ames's houses, which are a quarter full, take about half the time.
func fullEnough(perRow float64, cols int) bool { return 6*perRow >= float64(cols) }

func (b *sparseBlock[S]) addGramDensely(ctx context.Context, sum Mat, rows []int, factors []float64) {
	const depth = 128
	for first := 0; first < len(rows) && ctx.Err() == nil; first += depth {
		b.load(rows[first:min(first+depth, len(rows))])
		b.spread = resize(b.spread, len(b.loaded)*sum.Cols)
		clear(b.spread)
		x := kernel.Wrap(len(b.loaded), sum.Cols, b.spread)
		for i, factor := range factors[first:][:x.Rows] {
			row, values := x.Row(i), b.rows.Values[b.rows.Starts[i]:b.rows.Ends[i]]
			for at, j := range b.rows.Indices[b.rows.Starts[i]:b.rows.Ends[i]] {
				row[j] = values[at] * b.Scale[j] * factor
			}
			if b.Ones {
				row[b.source.cols] = factor
			}
		}
		kernel.AddGram(sum, x)
	}
}

func (s *sparse[S]) addPresent(row int, weight float64, sum []float64) {
	for at := s.offsets[row]; at < s.offsets[row+1]; at++ {
		if s.values[at] != 0 {
			sum[s.indices[at]] += weight
		}
	}
}

func (s *sparse[S]) eachFar(row int, centers, reaches []float64, visit func(j int, value float64)) {
	for at := s.offsets[row]; at < s.offsets[row+1]; at++ {
		if j, value := s.indices[at], float64(s.values[at]); math.Abs(value-centers[j]) > reaches[j] {
			visit(int(j), value)
		}
	}
}
