package store

import (
	"cmp"
	"context"

	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/table/internal/scratch"
)

// A SparseBuilder collects compressed sparse rows.
type SparseBuilder struct {
	Offsets []int64
	Indices []int32
	Values  []float64
}

// NewSparseBuilder makes room in a space for so many rows, and at most so many stored values.
func NewSparseBuilder(space *scratch.Space, rows, stored int) (*SparseBuilder, error) {
	offsets, errOffsets := scratch.Make[int64](space, rows+1)
	indices, errIndices := scratch.Make[int32](space, stored)
	values, err := scratch.Make[float64](space, stored)
	if err := cmp.Or(errOffsets, errIndices, err); err != nil {
		return nil, err
	}
	return &SparseBuilder{offsets[:1], indices[:0], values[:0]}, nil
}

// Put appends a value to the present row.
func (b *SparseBuilder) Put(col int, value float64) {
	b.Indices, b.Values = append(b.Indices, int32(col)), append(b.Values, value)
}

// EndRow starts the next row.
func (b *SparseBuilder) EndRow() { b.Offsets = append(b.Offsets, int64(len(b.Values))) }

// Matrix wraps the rows.
func (b *SparseBuilder) Matrix(ctx context.Context, cols int) (matrix.Matrix, error) {
	return matrix.NewSparseContext(ctx, cols, b.Offsets, b.Indices, b.Values)
}
