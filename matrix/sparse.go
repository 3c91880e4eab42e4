package matrix

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/nadir/nadir/internal/kernel"
)

// Sparse holds compressed sparse rows. A value that is not stored is zero.
type Sparse[T Float] struct {
	cols    int
	offsets []int64
	indices []int32
	values  []T
}

// NewSparse wraps compressed sparse rows: row i has values[offsets[i]:offsets[i+1]]
// in the columns indices[offsets[i]:offsets[i+1]], which count from 0 and increase.
func NewSparse[T Float](cols int, offsets []int64, indices []int32, values []T) (*Sparse[T], error) {
	return NewSparseContext(context.Background(), cols, offsets, indices, values)
}

// NewSparseContext is [NewSparse] within a fit, whose context may limit the goroutines that check the indices.
func NewSparseContext[T Float](ctx context.Context, cols int, offsets []int64, indices []int32, values []T) (*Sparse[T], error) {
	switch {
	case cols < 0:
		return nil, fmt.Errorf("a matrix cannot have %d columns", cols)
	case len(indices) != len(values):
		return nil, fmt.Errorf("%d column indices for %d values", len(indices), len(values))
	case len(offsets) == 0 || offsets[0] != 0 || offsets[len(offsets)-1] != int64(len(values)):
		return nil, errors.New("row offsets must start at 0 and end at the number of values")
	}
	s := &Sparse[T]{cols: cols, offsets: offsets, indices: indices, values: values}
	// The kernels index without checking, so every index is checked here.
	const part = 4096 // rows
	rows := len(offsets) - 1
	errs := make([]error, (rows+part-1)/part)
	kernel.Parallel(ctx, len(errs), func(p int) { errs[p] = s.check(p*part, min((p+1)*part, rows)) })
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return s, nil
}

// check returns the first fault in some rows.
func (s *Sparse[T]) check(first, end int) error {
	for i := first; i < end; i++ {
		from, to := s.offsets[i], s.offsets[i+1]
		if from < 0 || to < from || to > int64(len(s.values)) {
			return fmt.Errorf("the offsets of row %d are out of order", i)
		}
		previous, cols := int32(-1), s.cols
		for _, j := range s.indices[from:to] {
			if j <= previous || int(j) >= cols {
				return fmt.Errorf("row %d: column %d is repeated, out of order, or not among the %d columns", i, j, cols)
			}
			previous = j
		}
	}
	return nil
}

// Dims returns the number of rows and columns.
func (s *Sparse[T]) Dims() (rows, cols int) { return len(s.offsets) - 1, s.cols }

// Slices returns the slices that the matrix wraps. Offsets and indices must not be changed.
func (s *Sparse[T]) Slices() (offsets []int64, indices []int32, values []T) {
	return s.offsets, s.indices, s.values
}

// Row calls visit with each stored value of row i.
func (s *Sparse[T]) Row(i int, visit func(col int, value float64)) {
	for at := s.offsets[i]; at < s.offsets[i+1]; at++ {
		visit(int(s.indices[at]), float64(s.values[at]))
	}
}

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
