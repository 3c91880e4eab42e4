package matrix

import (
	"errors"
	"fmt"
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
	switch {
	case cols < 0:
		return nil, fmt.Errorf("a matrix cannot have %d columns", cols)
	case len(indices) != len(values):
		return nil, fmt.Errorf("%d column indices for %d values", len(indices), len(values))
	case len(offsets) == 0 || offsets[0] != 0 || offsets[len(offsets)-1] != int64(len(values)):
		return nil, errors.New("row offsets must start at 0 and end at the number of values")
	}
	// The kernels index without checking, so every index is checked here.
	for i, end := range offsets[1:] {
		if end < offsets[i] || end > int64(len(values)) {
			return nil, fmt.Errorf("the offsets of row %d are out of order", i)
		}
		previous := int32(-1)
		for _, j := range indices[offsets[i]:end] {
			if j <= previous || int(j) >= cols {
				return nil, fmt.Errorf("row %d: column %d is repeated, out of order, or not among the %d columns", i, j, cols)
			}
			previous = j
		}
	}
	return &Sparse[T]{cols: cols, offsets: offsets, indices: indices, values: values}, nil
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
