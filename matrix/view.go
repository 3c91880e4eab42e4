package matrix

// A View is some rows of another matrix.
type View struct {
	base Matrix
	rows []int
}

// Select returns a view of the given rows of m, in the given order. It keeps
// rows and copies no values.
func Select(m Matrix, rows []int) *View {
	inner, nested := m.(*View)
	if !nested {
		return &View{base: m, rows: rows}
	}
	composed := make([]int, len(rows))
	for i, row := range rows {
		composed[i] = inner.rows[row]
	}
	return &View{base: inner.base, rows: composed}
}

// Base returns the matrix that holds the values, which is never a View, and
// the view's rows in it.
func (v *View) Base() (base Matrix, rows []int) { return v.base, v.rows }

// Dims returns the number of rows and columns.
func (v *View) Dims() (rows, cols int) {
	_, cols = v.base.Dims()
	return len(v.rows), cols
}

// Row calls visit with each stored value of row i.
func (v *View) Row(i int, visit func(col int, value float64)) { v.base.Row(v.rows[i], visit) }
