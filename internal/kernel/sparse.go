package kernel

// SparseRows is a list of sparse rows. Row i has the entries
// [Starts[i], Ends[i]) of Indices and Values. The indices are trusted to lie
// within the dense operand: checking them would cost as much as the product.
type SparseRows struct {
	Starts, Ends []int64
	Indices      []int32
	Values       []float64
}

// has reports whether a has that many rows, all within Indices and Values.
func (a SparseRows) has(rows int) bool {
	if len(a.Starts) != rows || len(a.Ends) != rows {
		return false
	}
	entries := int64(min(len(a.Indices), len(a.Values)))
	for i, start := range a.Starts {
		if end := a.Ends[i]; start < 0 || start > end || end > entries {
			return false
		}
	}
	return true
}

// SparseMul sets c = a·b.
func SparseMul(c Mat[float64], a SparseRows, b Mat[float64]) {
	require(a.has(c.Rows) && b.valid() && c.is(c.Rows, b.Cols), "SparseMul")
	sparseMulGo(c, a, b)
}

// SparseAddMulT adds aᵀ·b to c.
func SparseAddMulT(c Mat[float64], a SparseRows, b Mat[float64]) {
	require(a.has(b.Rows) && b.valid() && c.is(c.Rows, b.Cols), "SparseAddMulT")
	sparseAddMulTGo(c, a, b)
}
