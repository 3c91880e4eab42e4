package kernel

// Softmax turns each row of z into probabilities and sets logSum[i] to
// log Σⱼ exp(z[i,j]). An entry of -Inf becomes exactly 0. A row that holds NaN
// or +Inf, or nothing but -Inf, becomes NaN.
func Softmax(z Mat[float64], logSum []float64) {
	require(z.is(len(logSum), z.Cols), "Softmax")
	softmaxGo(z, logSum)
}

// ScaleRows multiplies row i of z by factor[i].
func ScaleRows(z Mat[float64], factor []float64) {
	require(z.is(len(factor), z.Cols), "ScaleRows")
	scaleRowsGo(z, factor)
}

// SoftmaxTangent applies the Jacobian of softmax at the probabilities p to
// each row of u: it sets mean[i] = Σⱼ p[i,j]·u[i,j], then u = p∘(u-mean).
func SoftmaxTangent(u, p Mat[float64], mean []float64) {
	require(u.is(len(mean), p.Cols) && p.is(len(mean), u.Cols), "SoftmaxTangent")
	softmaxTangentGo(u, p, mean)
}

// Pack gathers and standardises rows, with the arithmetic in float64:
//
//	dst[i,j] = (src[rows[i],j] - shift[j]) · scale[j] · factor[i]
//
// Unless fill is nil, fill[j] stands in for a NaN in src. A nil factor means 1.
func Pack[T, S Float](dst Mat[T], src Mat[S], rows []int, fill, shift, scale, factor []float64) {
	require(src.valid() && dst.is(len(rows), src.Cols) && len(shift) == src.Cols && len(scale) == src.Cols &&
		(fill == nil || len(fill) == src.Cols) && (factor == nil || len(factor) == len(rows)), "Pack")
	for _, row := range rows {
		require(uint(row) < uint(src.Rows), "Pack")
	}
	packGo(dst, src, rows, fill, shift, scale, factor)
}
