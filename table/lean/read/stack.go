package read

import (
	"context"
	"slices"

	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/table/internal/scratch"
	"github.com/nadir/nadir/table/internal/store"
)

// A shape is the outline of a matrix.
type shape struct {
	Present         bool
	Sparse, Float64 bool // some part is
	Cols, Stored    int
	Indexed         bool
	HasZero         bool // among its indices
	Last            int  // the largest of them
}

func shapeOf(c *store.Contents) shape {
	if c.Matrix == nil {
		return shape{}
	}
	_, cols := c.Matrix.Dims()
	_, isFloat32 := c.Matrix.(*matrix.Dense[float32])
	s := shape{Present: true, Cols: cols, Stored: c.Rows * cols, Indexed: c.RawIndices || c.Indices != nil}
	s.Float64 = !isFloat32 || c.Indices != nil
	if x, ok := c.Matrix.(*matrix.Sparse[float64]); ok {
		_, places, _ := x.Slices()
		s.Sparse, s.Stored = true, len(places)
		if c.RawIndices {
			s.HasZero, s.Last = slices.Contains(places, 0), cols-1
		}
	}
	if n := len(c.Indices); n > 0 {
		s.HasZero, s.Last = c.Indices[0] == 0, c.Indices[n-1]
	}
	return s
}

func (s *shape) add(later shape) {
	s.Present, s.Indexed = s.Present || later.Present, s.Indexed || later.Indexed
	s.Sparse, s.Float64 = s.Sparse || later.Sparse, s.Float64 || later.Float64
	s.HasZero, s.Last = s.HasZero || later.HasZero, max(s.Last, later.Last)
	s.Cols, s.Stored = later.Cols, s.Stored+later.Stored
}

// A stack puts the matrices of some parts one below another.
type stack struct {
	rows, cols          int
	isSparse, isFloat64 bool
	indices             []int                  // the LIBSVM index of each column, if they have any
	renumber            func(to, from []int32) // from those indices to the columns

	// One of these holds the rows.
	dense32 []float32
	dense64 []float64
	sparse  *store.SparseBuilder

	row store.SparseBuilder // the one that is being copied
}

// newStack is for so many rows of the whole.
func newStack(whole *outline, rows int, occurring *indexSet) *stack {
	s := &stack{rows: rows, cols: whole.Matrix.Cols, isFloat64: whole.Matrix.Float64}
	if whole.Matrix.Indexed {
		s.indices = withSmallGapsFilled(occurring.sorted())
		s.cols, s.renumber = len(s.indices), renumberer(s.indices, max(len(s.indices), smallIndices/4))
	}
	// The rule is that of matrix.Compact, which would otherwise copy the result to the heap.
	s.isSparse = whole.Matrix.Sparse && (s.cols == 0 || 4*float64(whole.Matrix.Stored) < float64(whole.Rows)*float64(s.cols))
	return s
}

// holds reports whether one part is the whole stack already.
func (s *stack) holds(part *store.Contents) bool {
	own := shapeOf(part)
	sameLayout := own.Sparse == s.isSparse && own.Float64 == s.isFloat64
	return sameLayout && part.Rows == s.rows && !part.RawIndices && slices.Equal(part.Indices, s.indices)
}

// allocate makes room in the layout that suits the whole.
func (s *stack) allocate(space *scratch.Space, stored int) (err error) {
	switch {
	case !s.isFloat64:
		s.dense32, err = scratch.Make[float32](space, s.rows*s.cols)
	case !s.isSparse:
		s.dense64, err = scratch.Make[float64](space, s.rows*s.cols)
	default:
		s.sparse, err = store.NewSparseBuilder(space, s.rows, stored)
	}
	return err
}

// put copies the next part in, which starts at the given row.
func (s *stack) put(part *store.Contents, first int) {
	if s.dense32 != nil {
		copy(s.dense32[first*s.cols:], part.Matrix.(*matrix.Dense[float32]).Values())
		return
	}
	if x, ok := part.Matrix.(*matrix.Dense[float64]); ok && s.sparse == nil && s.indices == nil {
		copy(s.dense64[first*s.cols:], x.Values())
		return
	}
	for i := range part.Rows {
		cols, values := s.load(part, i)
		if b := s.sparse; b != nil {
			b.Indices, b.Values = append(b.Indices, cols...), append(b.Values, values...)
			b.EndRow()
			continue
		}
		dense := s.dense64[(first+i)*s.cols:]
		for at, j := range cols {
			dense[j] = values[at]
		}
	}
}

// load returns the values in a row of a part, and their columns in the stack.
func (s *stack) load(part *store.Contents, i int) (cols []int32, values []float64) {
	row := &s.row
	row.Indices, row.Values = row.Indices[:0], row.Values[:0]
	if x, ok := part.Matrix.(*matrix.Sparse[float64]); ok {
		offsets, indices, stored := x.Slices()
		from, to := offsets[i], offsets[i+1]
		row.Indices, row.Values = append(row.Indices, indices[from:to]...), append(row.Values, stored[from:to]...)
	} else {
		part.Matrix.Row(i, func(j int, value float64) {
			if value != 0 {
				row.Put(j, value)
			}
		})
	}
	if part.Indices != nil {
		for at, j := range row.Indices {
			row.Indices[at] = int32(part.Indices[j])
		}
	}
	if s.renumber != nil {
		s.renumber(row.Indices, row.Indices)
	}
	return row.Indices, row.Values
}

func (s *stack) matrix(ctx context.Context) (matrix.Matrix, error) {
	switch {
	case s.sparse != nil:
		return s.sparse.Matrix(ctx, s.cols)
	case s.dense32 != nil:
		return matrix.NewDense(s.rows, s.cols, s.dense32)
	default:
		return matrix.NewDense(s.rows, s.cols, s.dense64)
	}
}
