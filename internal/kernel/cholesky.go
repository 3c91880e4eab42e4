package kernel

import "math"

// Cholesky replaces the upper triangle of a symmetric matrix A with the U for
// which A = UᵀU, and may leave junk below the diagonal. It gives up, and
// reports false, at a pivot that is not positive and finite.
func Cholesky(a Mat[float64]) (ok bool) {
	require(a.is(a.Rows, a.Rows), "Cholesky")
	for i := range a.Rows {
		row := a.Row(i)[i:]
		for k := range i {
			above := a.Row(k)[i:]
			Axpy(-above[0], above, row)
		}
		if !(row[0] > 0 && row[0] <= math.MaxFloat64) {
			return false
		}
		row[0] = math.Sqrt(row[0])
		Scale(1/row[0], row[1:])
	}
	return true
}

// CholeskySolve sets x = (UᵀU)⁻¹x, for the factor that Cholesky left in u.
func CholeskySolve(u Mat[float64], x []float64) {
	require(u.is(len(x), len(x)), "CholeskySolve")
	for i := range x {
		row := u.Row(i)
		x[i] /= row[i]
		Axpy(-x[i], row[i+1:], x[i+1:])
	}
	for i := len(x) - 1; i >= 0; i-- {
		row := u.Row(i)
		x[i] = (x[i] - Dot(row[i+1:], x[i+1:])) / row[i]
	}
}
