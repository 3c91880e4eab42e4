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
	return v.gather(x)
}

// AddTo adds a·v to y.
func (v Vector) AddTo(a float64, y []float64) {
	if v.Dense() {
		Axpy(a, v.Values, y)
	} else {
		v.scatter(a, y)
	}
}

// assembled reports whether one call to assembly can take the vector.
func (v Vector) assembled() bool {
	return active >= tierAVX2 && len(v.Indices) > 0 && len(v.Indices) <= min(len(v.Values), 8*maxCall)
}

func (v Vector) gather(x []float64) float64 {
	if v.assembled() {
		sum, start, end := 0.0, int64(0), int64(len(v.Indices))
		sparseDotsAsm(&sum, 0, 1, &start, &end, &v.Indices[0], &v.Values[0], &x[0])
		return sum
	}
	var even, odd float64 // two chains of additions run at once
	for e, i := range v.Indices {
		even, odd = odd, even+v.Values[e]*x[i]
	}
	return even + odd
}

func (v Vector) scatter(a float64, y []float64) {
	if v.assembled() {
		start, end := int64(0), int64(len(v.Indices))
		sparseAxpysAsm(&a, 0, 1, &start, &end, &v.Indices[0], &v.Values[0], &y[0])
		return
	}
	for e, i := range v.Indices {
		y[i] += a * v.Values[e]
	}
}
