package kernel

// Softmax turns each row of z into probabilities and sets logSum[i] to
// log Σⱼ exp(z[i,j]). An entry of -Inf becomes exactly 0. A row that holds NaN
// or +Inf, or nothing but -Inf, becomes NaN.
func Softmax(z Mat[float64], logSum []float64) { SoftmaxTo(z, z, logSum) }

// SoftmaxTo is [Softmax] that writes to dst and uses z as scratch. If dst is not in
// cache, computing the exponentials hides the latency of fetching it.
func SoftmaxTo(dst, z Mat[float64], logSum []float64) {
	require(z.is(len(logSum), z.Cols) && dst.is(z.Rows, z.Cols), "Softmax")
	for i, rows := range chunks(z.Rows, min(softmaxRows, softmaxEntries/max(z.Cols, 1))) {
		softmaxBlock(dst.Slice(i, i+rows, 0, z.Cols), z.Slice(i, i+rows, 0, z.Cols), logSum[i:i+rows])
	}
}

// A block of softmax fits the first-level cache.
const softmaxRows, softmaxEntries = 128, 2048

// softmaxBlock takes all its rows through one stage before the next, so that
// short rows overlap their latencies and share vectors in Exp.
func softmaxBlock(dst, z Mat[float64], logSum []float64) {
	var sums [softmaxRows]float64
	if active < tierAVX2 || z.empty() {
		subtractLargestGo(z, logSum)
		expRows(dst, z)
		normaliseGo(dst, sums[:z.Rows])
	} else {
		subtractLargestAsm(&z.Data[0], z.strideBytes(), z.Rows, z.Cols, &logSum[0])
		expRows(dst, z)
		normaliseAsm(&dst.Data[0], dst.strideBytes(), z.Rows, z.Cols, &sums[0])
	}
	Log(sums[:z.Rows], sums[:z.Rows])
	Axpy(1, sums[:z.Rows], logSum)
}

func expRows(dst, z Mat[float64]) {
	if z.Stride == z.Cols && dst.Stride == z.Cols {
		dst, z = Wrap(1, z.Rows*z.Cols, dst.Data), Wrap(1, z.Rows*z.Cols, z.Data)
	}
	for i := range z.Rows {
		Exp(dst.Row(i), z.Row(i))
	}
}

// ScaleRows multiplies row i of z by factor[i].
func ScaleRows(z Mat[float64], factor []float64) {
	require(z.is(len(factor), z.Cols), "ScaleRows")
	if active < tierAVX2 || z.empty() {
		scaleRowsGo(z, factor)
		return
	}
	for i, rows := range chunks(z.Rows, maxCall/z.Cols) {
		scaleRowsAsm(z.at(i, 0), z.strideBytes(), rows, z.Cols, &factor[i])
	}
}

// SoftmaxTangent applies the Jacobian of softmax at the probabilities p to
// each row of u: it sets mean[i] = Σⱼ p[i,j]·u[i,j], then u = p∘(u-mean).
func SoftmaxTangent(u, p Mat[float64], mean []float64) {
	require(u.is(len(mean), p.Cols) && p.is(len(mean), u.Cols), "SoftmaxTangent")
	if active < tierAVX2 || u.empty() {
		softmaxTangentGo(u, p, mean)
		return
	}
	for i, rows := range chunks(u.Rows, maxCall/u.Cols) {
		softmaxTangentAsm(u.at(i, 0), u.strideBytes(), rows, u.Cols, &mean[i], p.at(i, 0), p.strideBytes())
	}
}
