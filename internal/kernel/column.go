package kernel

import "unsafe"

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
	base, indices, values := unsafe.SliceData(y), v.Indices, v.Values[:len(v.Indices)]
	e := 0
	for ; e < len(indices)-3; e += 4 {
		*trusted(base, indices[e]) += a * values[e]
		*trusted(base, indices[e+1]) += a * values[e+1]
		*trusted(base, indices[e+2]) += a * values[e+2]
		*trusted(base, indices[e+3]) += a * values[e+3]
	}
	for ; e < len(indices); e++ {
		*trusted(base, indices[e]) += a * values[e]
	}
}
