package kernel

// A Vector has Values at the places that Indices lists or, if that is nil, at every place.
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
	return sparseDot(v.Indices, v.Values, x)
}

// AddTo adds a·v to y.
func (v Vector) AddTo(a float64, y []float64) {
	if v.Dense() {
		Axpy(a, v.Values, y)
	} else {
		v.scatter(a, y)
	}
}

func (v Vector) scatter(a float64, y []float64) {
	values := v.Values[:len(v.Indices)]
	for e, i := range v.Indices {
		y[i] += a * values[e]
	}
}
