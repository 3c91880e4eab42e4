package kernel

// A Vector has Values at the places that Indices lists or, if that is nil, at every place.
// The indices are trusted, like those of [SparseRows].
type Vector struct {
	Indices []int32
	Values  []float64
}

// Dense reports whether v has a value at every place.
func (v Vector) Dense() bool { return v.Indices == nil }

// Index returns the place of Values[e].
func (v Vector) Index(e int) int {
	if v.Dense() {
		return e
	}
	return int(v.Indices[e])
}

// Dot returns vᵀx.
func (v Vector) Dot(x []float64) float64 {
	if v.Dense() {
		return Dot(v.Values, x)
	}
	return Gather(v.Indices, v.Values, x)
}

// AddTo adds a·v to y.
func (v Vector) AddTo(a float64, y []float64) {
	if v.Dense() {
		Axpy(a, v.Values, y)
	} else {
		Scatter(a, v.Indices, v.Values, y)
	}
}

// fitsOneCall reports whether one call to assembly can take a sparse vector.
func fitsOneCall(indices []int32, values []float64) bool {
	return active >= tierAVX2 && len(indices) > 0 && len(indices) <= min(len(values), 8*maxCall)
}

// Gather is [Vector.Dot] for a sparse vector. It takes no Vector, since copying one slows a short product.
func Gather(indices []int32, values, x []float64) float64 {
	if fitsOneCall(indices, values) {
		sum, start, end := 0.0, int64(0), int64(len(indices))
		sparseDotsAsm(&sum, 0, 1, &start, &end, &indices[0], &values[0], &x[0])
		return sum
	}
	var even, odd float64 // two chains of additions run at once
	for e, i := range indices {
		even, odd = odd, even+values[e]*x[i]
	}
	return even + odd
}

// Scatter is to [Vector.AddTo] as [Gather] is to Dot.
func Scatter(a float64, indices []int32, values, y []float64) {
	if fitsOneCall(indices, values) {
		start, end := int64(0), int64(len(indices))
		sparseAxpysAsm(&a, 0, 1, &start, &end, &indices[0], &values[0], &y[0])
		return
	}
	for e, i := range indices {
		y[i] += a * values[e]
	}
}
