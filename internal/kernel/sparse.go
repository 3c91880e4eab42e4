package kernel

// SparseRows is a list of sparse rows. Row i has the entries
// [Starts[i], Ends[i]) of Indices and Values. The indices are trusted to be distinct
// in a row, and to lie within the dense operand: checking them would cost as much as the product.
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
	entries := int64(a.entries())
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
	if active < tierAVX2 || b.empty() || a.entries() == 0 {
		sparseMulGo(c, a, b)
		return
	}
	a.run(c, b, false)
}

// SparseAddMulT adds aᵀ·b to c.
func SparseAddMulT(c Mat[float64], a SparseRows, b Mat[float64]) {
	require(a.has(b.Rows) && b.valid() && c.is(c.Rows, b.Cols), "SparseAddMulT")
	if active < tierAVX2 || c.empty() || a.entries() == 0 {
		sparseAddMulTGo(c, a, b)
		return
	}
	a.run(b, c, true)
}

func (a SparseRows) entries() int { return min(len(a.Indices), len(a.Values)) }

// run adds aᵀ·own to indexed if scatter is set, and otherwise sets own = a·indexed.
func (a SparseRows) run(own, indexed Mat[float64], scatter bool) {
	indices, values, last := &a.Indices[0], &a.Values[0], a.entries()-1
	ownStep, step, vector := own.strideBytes(), indexed.strideBytes(), indexed.isVector()
	for i := 0; i < own.Rows; {
		rows, starts, ends := a.rowsPerCall(i), &a.Starts[i], &a.Ends[i]
		for j := 0; j < own.Cols; {
			cols := nextStrip[float64](own.Cols-j, widestStrip)
			switch {
			case vector && scatter:
				sparseAxpysAsm(own.at(i, 0), ownStep, rows, starts, ends, indices, values, &indexed.Data[0])
			case vector:
				sparseDotsAsm(own.at(i, 0), ownStep, rows, starts, ends, indices, values, &indexed.Data[0])
			case scatter:
				sparseScatterAsm(own.at(i, j), ownStep, indexed.at(0, j), step, rows, cols, starts, ends, indices, values, last)
			default:
				sparseGatherAsm(own.at(i, j), ownStep, indexed.at(0, j), step, rows, cols, starts, ends, indices, values, last)
			}
			j += cols
		}
		i += rows
	}
}

// rowsPerCall counts the rows, from first on, that keep a call to assembly
// short even if every entry misses the cache.
func (a SparseRows) rowsPerCall(first int) int {
	i := first
	for work := int64(0); i < len(a.Starts) && work < maxCall/8; i++ {
		work += 1 + a.Ends[i] - a.Starts[i]
	}
	return i - first
}
