package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

// block returns random rows whose stride is a multiple of pad.
func block[T Float](rows, cols, pad int) Mat[T] {
	m := NewMat[T](rows, ceilDiv(cols, pad)*pad)
	for i := range m.Data {
		m.Data[i] = T(rand.Float64() - 0.5)
	}
	return m.Slice(0, rows, 0, cols)
}

// measure reports how many billions of work a second call does, in the best of
// many short bursts, which other programs disturb less than a mean.
func measure(b *testing.B, name string, work int, unit string, call func()) {
	b.Helper()
	b.Run(name, func(b *testing.B) {
		burst, best := ceilDiv(1e6, work), math.Inf(1)
		for b.Loop() {
			start := time.Now()
			for range burst {
				call()
			}
			best = min(best, float64(time.Since(start).Nanoseconds())/float64(burst))
		}
		b.ReportMetric(best, "ns/op")
		b.ReportMetric(float64(work)/best, "G"+unit+"/s")
	})
}

// The names of this benchmark and the next tell bench/limits.py what to ask of OpenBLAS.
func BenchmarkProducts(b *testing.B) {
	for _, s := range [][3]int{{64, 785, 10}, {64, 79, 129}, {80, 101, 1}, {184, 17, 26}, {256, 5, 3}} {
		rows, cols, classes := s[0], s[1], s[2]
		a, w, z := block[float64](rows, cols, 8), block[float64](cols, classes, 1), block[float64](rows, classes, 1)
		shape, work := fmt.Sprintf("%dx%dx%d", rows, cols, classes), 2*rows*cols*classes
		measure(b, "Mul/"+shape, work, "FLOP", func() { Mul(z, a, w) })
		measure(b, "AddMulT/"+shape, work, "FLOP", func() { AddMulT(w, a, z) })
	}
}

// BenchmarkClasses has a strip of each narrow shape.
func BenchmarkClasses(b *testing.B) {
	for _, classes := range []int{3, 6, 10, 20} {
		measureClasses[float32](b, classes)
		measureClasses[float64](b, classes)
	}
}

func measureClasses[T Float](b *testing.B, classes int) {
	b.Helper()
	const rows, cols = 64, 785
	a, w, z := block[T](rows, cols, 8), block[T](cols, classes, 1), block[T](rows, classes, 1)
	name, work := fmt.Sprintf("%T/%d/", T(0), classes), 2*rows*cols*classes
	measure(b, name+"Mul", work, "FLOP", func() { Mul(z, a, w) })
	measure(b, name+"AddMulT", work, "FLOP", func() { AddMulT(w, a, z) })
}

func BenchmarkAddGram(b *testing.B) {
	for _, s := range [][2]int{{128, 17}, {128, 79}, {128, 101}, {128, 785}} {
		rows, cols := s[0], s[1]
		a32, c32, a64, c64 := block[float32](rows, cols, 8), NewMat[float32](cols, cols), block[float64](rows, cols, 8), NewMat[float64](cols, cols)
		shape, work := fmt.Sprintf("%dx%d", rows, cols), rows*cols*(cols+1)
		measure(b, "float32/"+shape, work, "FLOP", func() { AddGram(c32, a32) })
		measure(b, "float64/"+shape, work, "FLOP", func() { AddGram(c64, a64) })
	}
}

func BenchmarkCholesky(b *testing.B) {
	for _, n := range []int{79, 785, 3000} {
		original, a := block[float64](n, n, 1), NewMat[float64](n, n)
		for i := range n {
			original.Row(i)[i] = float64(n)
		}
		measure(b, fmt.Sprint(n), n*n*n/3, "FLOP", func() {
			copy(a.Data, original.Data)
			Cholesky(b.Context(), a)
		})
	}
}

func BenchmarkElementary(b *testing.B) {
	const n = 1024
	x, y, z := block[float64](1, n, 1).Data, make([]float64, n), make([]float64, n)
	measure(b, "Dot", n, "element", func() { Dot(x, y) })
	measure(b, "Exp", n, "element", func() { Exp(y, x) })
	measure(b, "Log", n, "element", func() { Log(z, y) })
	measure(b, "Softplus", n, "element", func() { Softplus(y, z, x) })
}

func BenchmarkSoftmax(b *testing.B) {
	const rows = 128
	for _, cols := range []int{3, 10, 20, 26, 129} {
		scores, z, logSum := block[float64](rows, cols, 1), NewMat[float64](rows, cols), make([]float64, rows)
		for i := range rows {
			scores.Row(i)[i%cols] = math.Inf(-1)
		}
		measure(b, fmt.Sprint(cols), rows*cols, "element", func() {
			copy(z.Data, scores.Data)
			Softmax(z, logSum)
		})
	}
}

func BenchmarkPackFromMemory(b *testing.B) {
	const blockRows = 64
	for _, cols := range []int{101, 785} {
		src, dst, shift := block[float32](100_000_000/cols, cols, 1), block[float64](blockRows, cols, 8), block[float64](1, cols, 1).Data
		for _, step := range []int{1, 10} {
			rows := make([]int, src.Rows/step/blockRows*blockRows)
			for i := range rows {
				rows[i] = i*step + rand.IntN(step)
			}
			measure(b, fmt.Sprintf("%d/oneRowIn%d", cols, step), 4*cols*len(rows), "B", func() {
				for i, n := range chunks(len(rows), blockRows) {
					Pack(dst, src, rows[i:i+n], nil, shift, shift, nil)
				}
			})
		}
	}
}

func BenchmarkSparse(b *testing.B) {
	const rows, cols, perRow = 4096, 60_000, 80
	a := SparseRows{Values: block[float64](1, rows*perRow, 1).Data}
	for i := range int64(rows) {
		a.Starts, a.Ends = append(a.Starts, i*perRow), append(a.Ends, (i+1)*perRow)
		for range perRow {
			a.Indices = append(a.Indices, rand.Int32N(cols))
		}
	}
	for _, classes := range []int{1, 3, 20, 130} {
		w, z := block[float64](cols, classes, 1), block[float64](rows, classes, 1)
		measure(b, fmt.Sprint("Mul/", classes), rows*perRow, "entry", func() { SparseMul(z, a, w) })
		measure(b, fmt.Sprint("AddMulT/", classes), rows*perRow, "entry", func() { SparseAddMulT(w, a, z) })
	}
}

func BenchmarkInPlace(b *testing.B) {
	const rows, cols = 80, 100
	perRow, perCol, shift := make([]float64, rows), make([]float64, cols), block[float64](1, cols, 1).Data
	a := InPlace[float32]{block[float32](rows, cols, 1), upTo(rows - 1), shift, shift}
	measure(b, "Mul", rows*cols, "element", func() { a.Mul(perRow, shift) })
	measure(b, "AddMulT", rows*cols, "element", func() { a.AddMulT(perCol, perRow) })
}
