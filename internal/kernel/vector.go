package kernel

// Dot returns Σ x[i]·y[i].
func Dot(x, y []float64) float64 {
	require(len(x) == len(y), "Dot")
	return dotGo(x, y)
}

// Axpy adds a·x to y.
func Axpy(a float64, x, y []float64) {
	require(len(x) == len(y), "Axpy")
	axpyGo(a, x, y)
}

// Scale multiplies x by a.
func Scale(a float64, x []float64) { scaleGo(a, x) }

// Times sets dst[i] = x[i]·y[i]. It allows dst to be x or y.
func Times(dst, x, y []float64) {
	require(len(dst) == len(x) && len(x) == len(y), "Times")
	timesGo(dst, x, y)
}

// Exp sets dst[i] to the exponential of x[i]. It allows dst to be x.
func Exp(dst, x []float64) {
	require(len(dst) == len(x), "Exp")
	expGo(dst, x)
}

// Log sets dst[i] to the natural logarithm of x[i]. It allows dst to be x.
func Log(dst, x []float64) {
	require(len(dst) == len(x), "Log")
	logGo(dst, x)
}

// Softplus sets value = log(1+eᵗ) and its derivative sigmoid = 1/(1+e⁻ᵗ), each
// with a small relative error for every t. It allows either of them to be t.
func Softplus(value, sigmoid, t []float64) {
	require(len(value) == len(t) && len(sigmoid) == len(t), "Softplus")
	softplusGo(value, sigmoid, t)
}
