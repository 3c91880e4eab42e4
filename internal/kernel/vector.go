package kernel

import (
	"math"
	"slices"
)

// Dot returns Σ x[i]·y[i].
func Dot(x, y []float64) float64 {
	require(len(x) == len(y), "Dot")
	if active < tierAVX2 {
		return dotGo(x, y)
	}
	sum := 0.0
	for i, n := range chunks(len(x), maxCall) {
		sum += dotAsm(&x[i], &y[i], n)
	}
	return sum
}

// Axpy adds a·x to y.
func Axpy(a float64, x, y []float64) {
	require(len(x) == len(y), "Axpy")
	if active < tierAVX2 {
		axpyGo(a, x, y)
		return
	}
	for i, n := range chunks(len(x), maxCall) {
		axpyAsm(a, &x[i], &y[i], n)
	}
}

// Scale multiplies x by a.
func Scale(a float64, x []float64) {
	if active < tierAVX2 {
		scaleGo(a, x)
		return
	}
	for i, n := range chunks(len(x), maxCall) {
		scaleAsm(a, &x[i], n)
	}
}

// Times sets dst[i] = x[i]·y[i]. It allows dst to be x or y.
func Times(dst, x, y []float64) {
	require(len(dst) == len(x) && len(x) == len(y), "Times")
	if active < tierAVX2 {
		timesGo(dst, x, y)
		return
	}
	for i, n := range chunks(len(x), maxCall) {
		timesAsm(&dst[i], &x[i], &y[i], n)
	}
}

// Excess sets dst[i] to how far |x[i] − y[i]| is beyond weight·unit[i] + margin.
func Excess(dst, x, y, unit []float64, weight, margin float64) {
	require(len(x) == len(dst) && len(y) == len(dst) && len(unit) == len(dst), "Excess")
	if active < tierAVX2 {
		excessGo(dst, x, y, unit, weight, margin)
		return
	}
	for i, n := range chunks(len(x), maxCall) {
		excessAsm(&dst[i], &x[i], &y[i], &unit[i], n, weight, margin)
	}
}

// Exp sets dst[i] to the exponential of x[i]. It allows dst to be x.
func Exp(dst, x []float64) {
	require(len(dst) == len(x), "Exp")
	if active == tierGo {
		expGo(dst, x)
		return
	}
	for i, n := range chunks(len(x), maxCall) {
		expAsm(&dst[i], &x[i], n)
	}
}

// Log sets dst[i] to the natural logarithm of x[i]. It allows dst to be x.
func Log(dst, x []float64) {
	require(len(dst) == len(x), "Log")
	if active < tierAVX2 {
		logGo(dst, x)
		return
	}
	for i, n := range chunks(len(x), maxCall) {
		logAsm(&dst[i], &x[i], n)
	}
}

// Softplus sets value = log(1+eᵗ) and its derivative sigmoid = 1/(1+e⁻ᵗ), each
// with a small relative error for every t. It allows either of them to be t.
func Softplus(value, sigmoid, t []float64) {
	require(len(value) == len(t) && len(sigmoid) == len(t), "Softplus")
	if active < tierAVX2 {
		softplusGo(value, sigmoid, t)
		return
	}
	var decayed [120]float64 // a multiple of what either kernel takes at a time on AVX2
	for i, n := range chunks(len(t), len(decayed)) {
		decayAsm(&decayed[0], &t[i], n)
		softplusAsm(&value[i], &sigmoid[i], &t[i], &decayed[0], n)
	}
}

// RemoveMean makes each feature's coefficients sum to zero over the classes.
// Softmax's loss is flat in that direction, and the penalty is least there.
func RemoveMean(coef []float64, classes int) {
	if classes == 1 {
		return
	}
	for ; len(coef) > 0; coef = coef[classes:] {
		row, mean := coef[:classes], 0.0
		for _, v := range row {
			mean += v
		}
		mean /= float64(classes)
		for k := range row {
			row[k] -= mean
		}
	}
}

// NotFinite reports whether v is NaN or infinite.
func NotFinite(v float64) bool { return !(math.Abs(v) <= math.MaxFloat64) }

// Pick returns the values at some places, or nil if there are no values.
func Pick[T any](values []T, places []int) []T {
	if values == nil {
		return nil
	}
	picked := make([]T, len(places))
	for at, place := range places {
		picked[at] = values[place]
	}
	return picked
}

// groupSize is how many vectors are read side by side. From memory that is about twice as fast as one after another.
const groupSize = 4

// Dots sets c[i,k] to vector i times row k of b.
func Dots(c Mat[float64], vectors [][]float64, b Mat[float64]) {
	require(b.valid() && c.is(len(vectors), b.Rows) && allOfLength(vectors, b.Cols), "Dots")
	i := 0
	for ; i < inGroups(vectors, b.Cols) && !b.empty(); i += groupSize {
		for k, rows := range chunks(b.Rows, max(maxCall/b.Cols/3*3, 3)) {
			fourDotsAsm(c.at(i, k), c.strideBytes(), &vectors[i], b.at(k, 0), b.strideBytes(), rows, b.Cols)
		}
	}
	for ; i < len(vectors); i++ {
		for k := range b.Rows {
			c.Row(i)[k] = Dot(vectors[i], b.Row(k))
		}
	}
}

// Axpys adds to y each vector times its multiple.
func Axpys(multiples []float64, vectors [][]float64, y []float64) {
	require(len(multiples) == len(vectors) && allOfLength(vectors, len(y)), "Axpys")
	i := 0
	for ; i < inGroups(vectors, len(y)); i += groupSize {
		fourAxpysAsm(&multiples[i], &vectors[i], &y[0], len(y))
	}
	for ; i < len(vectors); i++ {
		Axpy(multiples[i], vectors[i], y)
	}
}

// inGroups counts the vectors, of length n, that the assembly takes. Long ones stream well enough alone.
func inGroups(vectors [][]float64, n int) int {
	if active < tierAVX2 || n == 0 || n > maxCall {
		return 0
	}
	return len(vectors) / groupSize * groupSize
}

func allOfLength(vectors [][]float64, n int) bool {
	return !slices.ContainsFunc(vectors, func(v []float64) bool { return len(v) != n })
}
