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
