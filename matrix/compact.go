package matrix

// Compact returns m in the storage that is quickest to fit to. That is m
// itself, unless it is sparse with a quarter or more of its values stored, or
// of a type from outside this package: those are copied.
func Compact(m Matrix) Matrix {
	var stored int
	switch m := m.(type) {
	case *Dense[float32], *Dense[float64]:
		return m
	case *View:
		return Select(Compact(m.base), m.rows)
	case *Sparse[float32]:
		stored = len(m.values)
	case *Sparse[float64]:
		stored = len(m.values)
	default:
		return Compact(copySparse(m))
	}
	rows, cols := m.Dims()
	if 4*float64(stored) < float64(rows)*float64(cols) {
		return m
	}
	dense := &Dense[float64]{rows: rows, cols: cols, values: make([]float64, rows*cols)}
	for i := range rows {
		m.Row(i, func(j int, value float64) { dense.values[i*cols+j] = value })
	}
	return dense
}

func copySparse(m Matrix) *Sparse[float64] {
	rows, cols := m.Dims()
	s := &Sparse[float64]{cols: cols, offsets: make([]int64, 1, rows+1)}
	for i := range rows {
		m.Row(i, func(j int, value float64) {
			if j < 0 || j >= cols {
				panic("matrix: Row visited a column outside the matrix")
			}
			if value != 0 {
				s.indices, s.values = append(s.indices, int32(j)), append(s.values, value)
			}
		})
		s.offsets = append(s.offsets, int64(len(s.values)))
	}
	return s
}
