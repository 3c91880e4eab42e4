package kernel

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
