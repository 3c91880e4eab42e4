package kernel

import (
	"math"
	"slices"
	"testing"
)

// eachShape covers every tail, and enough rows or columns for several calls to assembly.
func eachShape(t *testing.T, test func(f *fixture, rows, cols int)) {
	t.Helper()
	eachTier(t, func(f *fixture) {
		for _, cols := range upTo(80, 129) {
			test(f, 1+f.IntN(9), cols)
			f.release()
		}
		test(f, 0, 3)
		test(f, 300, 3)
		test(f, 17, 2051)
	})
}

// plainSoftmax is the definition, for one row.
func plainSoftmax(row []float64) (logSum float64) {
	largest, sum := slices.Max(append(row, math.Inf(-1))), 0.0
	for _, v := range row {
		sum += math.Exp(v - largest)
	}
	for j, v := range row {
		row[j] = math.Exp(v-largest) / sum
	}
	return largest + math.Log(sum)
}

func TestSoftmax(t *testing.T) {
	eachShape(t, func(f *fixture, rows, cols int) {
		z, logSum := f.matrix(rows, cols), f.vector(rows)
		for i := range rows * min(cols, 1) {
			row := z.Row(i)
			offset := []float64{0, -2000, 2000}[i%3]
			for j := range row {
				row[j] = 10*row[j] + offset
			}
			row[f.IntN(cols)] = []float64{math.Inf(-1), 1e4, math.Inf(-1), math.NaN(), 0, math.Inf(1)}[f.IntN(6)]
		}
		original, want, wantLogSum := clone(z), clone(z), make([]float64, rows)
		for i := range rows {
			wantLogSum[i] = plainSoftmax(want.Row(i))
		}
		Softmax(z, logSum)
		nearMat(f, "probabilities", z, want, 1e-14)
		near(f, "logSum", logSum, wantLogSum, 1e-14)
		for i, p := range clone(z).Data {
			if math.IsInf(original.Data[i], -1) && p != 0 && !math.IsNaN(logSum[i/cols]) {
				f.Fatalf("-Inf became %v", p)
			}
		}
	})
}

func TestSoftmaxClosedForm(t *testing.T) {
	eachTier(t, func(f *fixture) {
		nan := math.NaN()
		z, logSum := Wrap(2, 3, []float64{1000, math.Inf(-1), 1000 + math.Log(3), 0, nan, 1}), f.vector(2)
		Softmax(z, logSum)
		near(f, "probabilities", z.Data, []float64{0.25, 0, 0.75, nan, nan, nan}, 1e-13)
		near(f, "logSum", logSum, []float64{1000 + math.Log(4), nan}, 1e-15)

		u, mean := Wrap(1, 3, []float64{4, 9, 8}), f.vector(1)
		SoftmaxTangent(u, z.Slice(0, 1, 0, 3), mean)
		near(f, "tangent", u.Data, []float64{-0.75, 0, 0.75}, 1e-12)
		near(f, "mean", mean, []float64{7}, 1e-12)
	})
}

func TestScaleRows(t *testing.T) {
	eachShape(t, func(f *fixture, rows, cols int) {
		z, factor := f.matrix(rows, cols), f.vector(rows)
		want := clone(z)
		scaleRowsGo(want, factor)
		ScaleRows(z, factor)
		nearMat(f, "ScaleRows", z, want, 0)
	})
}

func TestSoftmaxTangent(t *testing.T) {
	eachShape(t, func(f *fixture, rows, cols int) {
		u, p, mean := f.matrix(rows, cols), f.matrix(rows, cols), f.vector(rows)
		want, wantMean := clone(u), slices.Clone(mean)
		softmaxTangentGo(want, p, wantMean)
		SoftmaxTangent(u, p, mean)
		nearMat(f, "tangent", u, want, 1e-12)
		near(f, "mean", mean, wantMean, 1e-12)
	})
}

func TestPack(t *testing.T) {
	t.Run("32from32", func(t *testing.T) { eachShape(t, checkPack[float32, float32]) })
	t.Run("32from64", func(t *testing.T) { eachShape(t, checkPack[float32, float64]) })
	t.Run("64from32", func(t *testing.T) { eachShape(t, checkPack[float64, float32]) })
	t.Run("64from64", func(t *testing.T) { eachShape(t, checkPack[float64, float64]) })
}

func checkPack[T, S Float](f *fixture, count, cols int) {
	src, rows := random[S](f, 7, cols), make([]int, count)
	for i := range rows {
		rows[i] = f.IntN(src.Rows)
	}
	for range cols {
		*src.at(f.IntN(src.Rows), f.IntN(cols)) = S([]float64{math.NaN(), math.NaN(), math.Inf(1)}[f.IntN(3)])
	}
	shift, scale := f.vector(cols), f.vector(cols)
	dst, want := random[T](f, count, cols), NewMat[T](count, cols)
	for _, fill := range [][]float64{nil, f.vector(cols)} {
		for _, factor := range [][]float64{nil, f.vector(count)} {
			packGo(want, src, rows, fill, shift, scale, factor)
			Pack(dst, src, rows, fill, shift, scale, factor)
			nearMat(f, "Pack", dst, want, 0)
		}
	}
}

func TestPackShiftsBeforeRounding(t *testing.T) {
	eachTier(t, func(f *fixture) {
		dst, src := NewMat[float32](1, 2), Wrap(2, 2, []float64{0, 0, 1e12 + 3, math.NaN()})
		Pack(dst, src, []int{1}, []float64{0, 7}, []float64{1e12, 2}, []float64{2, 3}, []float64{10})
		near(f, "Pack", dst.Data, []float32{60, 150}, 0)
	})
}
