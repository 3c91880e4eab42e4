package read

import (
	"maps"
	"slices"

	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/table/internal/scratch"
	"github.com/nadir/nadir/table/internal/store"
)

// A shape is the outline of numbered features.
type shape struct {
	Present      bool
	Sparse, Wide bool // some part is so, or has float64
	Cols, Stored int
	Indexed      bool
	HasZero      bool // among its indices
	Last         int  // the largest of them
}

// An indexSet is quick for the small indices of most files, and spends no memory on the gaps between large ones.
type indexSet struct {
	Small []byte // 1 for a member
	Large map[int]bool
}

const smallIndices = 1 << 22

func (s *indexSet) put(index int) {
	if index >= smallIndices {
		if s.Large == nil {
			s.Large = map[int]bool{}
		}
		s.Large[index] = true
		return
	}
	if index >= len(s.Small) {
		s.Small = append(s.Small, make([]byte, index+1-len(s.Small))...)
	}
	s.Small[index] = 1
}

func (s *indexSet) add(other indexSet) {
	for _, index := range other.sorted() {
		s.put(index)
	}
}

// addPart adds the LIBSVM indices of a part.
func (s *indexSet) addPart(part *store.Contents) {
	if part.Unnumbered {
		_, indices, _ := part.Matrix.(*matrix.Sparse[float64]).Slices()
		for _, index := range indices {
			s.put(int(index))
		}
	}
	for _, index := range part.Indices {
		s.put(index)
	}
}

func (s *indexSet) sorted() (indices []int) {
	for index, member := range s.Small {
		if member != 0 {
			indices = append(indices, index)
		}
	}
	return append(indices, slices.Sorted(maps.Keys(s.Large))...)
}

func shapeOf(c *store.Contents) shape {
	if c.Matrix == nil {
		return shape{}
	}
	_, cols := c.Matrix.Dims()
	_, narrow := c.Matrix.(*matrix.Dense[float32])
	s := shape{Present: true, Wide: !narrow || c.Indices != nil, Cols: cols, Stored: c.Rows * cols, Indexed: c.Unnumbered || c.Indices != nil}
	if x, ok := c.Matrix.(*matrix.Sparse[float64]); ok {
		_, places, _ := x.Slices()
		s.Sparse, s.Stored = true, len(places)
		if c.Unnumbered {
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
	s.Sparse, s.Wide = s.Sparse || later.Sparse, s.Wide || later.Wide
	s.HasZero, s.Last = s.HasZero || later.HasZero, max(s.Last, later.Last)
	s.Cols, s.Stored = later.Cols, s.Stored+later.Stored
}

// A stack puts the matrices of some parts one below another.
type stack struct {
	rows, cols int
	indices    []int                  // of its columns, if they have any
	renumber   func(to, from []int32) // from those to the columns

	narrow  []float32 // if all parts are so
	values  []float64
	offsets []int64 // nil if it is dense
	places  []int32
	row     []int32
}

// newStack is for the rows that mine outlines, in the form that suits the whole.
func newStack(whole, mine *outline, occurring *indexSet) *stack {
	s := &stack{rows: mine.Rows, cols: whole.Matrix.Cols}
	if whole.Matrix.Indexed {
		s.indices = withSmallGapsFilled(occurring.sorted())
		s.cols, s.renumber = len(s.indices), renumberer(s.indices, max(len(s.indices), smallIndices/4))
	}
	return s
}

// sparse follows matrix.Compact, which would otherwise copy the result to the heap.
func (s *stack) sparse(whole *outline) bool {
	return whole.Matrix.Sparse && (s.cols == 0 || 4*float64(whole.Matrix.Stored) < float64(whole.Rows)*float64(s.cols))
}

// holds reports whether one part is the whole stack already.
func (s *stack) holds(part *store.Contents, whole *outline) bool {
	own := shapeOf(part)
	return part.Rows == s.rows && !part.Unnumbered && slices.Equal(part.Indices, s.indices) && own.Sparse == s.sparse(whole) && own.Wide == whole.Matrix.Wide
}

func (s *stack) allocate(space *scratch.Space, whole, mine *outline) (err error) {
	switch {
	case !whole.Matrix.Wide:
		s.narrow, err = scratch.Make[float32](space, s.rows*s.cols)
	case !s.sparse(whole):
		s.values, err = scratch.Make[float64](space, s.rows*s.cols)
	default:
		if s.offsets, err = scratch.Make[int64](space, s.rows+1); err == nil {
			s.places, err = scratch.Make[int32](space, mine.Matrix.Stored)
		}
		if err == nil {
			s.values, err = scratch.Make[float64](space, mine.Matrix.Stored)
		}
	}
	return err
}

// put copies a part in, from the given row on.
func (s *stack) put(part *store.Contents, first int) {
	if s.narrow != nil {
		copy(s.narrow[first*s.cols:], part.Matrix.(*matrix.Dense[float32]).Values())
		return
	}
	if x, ok := part.Matrix.(*matrix.Dense[float64]); ok && s.offsets == nil && s.indices == nil {
		copy(s.values[first*s.cols:], x.Values())
		return
	}
	var values []float64
	for i := range part.Rows {
		values = s.load(part, i, values)
		if s.offsets == nil {
			dense := s.values[(first+i)*s.cols:]
			for at, j := range s.row {
				dense[j] = values[at]
			}
			continue
		}
		start := s.offsets[first+i]
		copy(s.places[start:], s.row)
		s.offsets[first+i+1] = start + int64(copy(s.values[start:], values))
	}
}

// load sets s.row to the stack's columns that a part's row has values in, and returns those.
func (s *stack) load(part *store.Contents, i int, values []float64) []float64 {
	s.row, values = s.row[:0], values[:0]
	if x, ok := part.Matrix.(*matrix.Sparse[float64]); ok {
		offsets, places, stored := x.Slices()
		s.row, values = append(s.row, places[offsets[i]:offsets[i+1]]...), append(values, stored[offsets[i]:offsets[i+1]]...)
	} else {
		part.Matrix.Row(i, func(j int, value float64) {
			if value != 0 {
				s.row, values = append(s.row, int32(j)), append(values, value)
			}
		})
	}
	if part.Indices != nil {
		for at, j := range s.row {
			s.row[at] = int32(part.Indices[j])
		}
	}
	if s.renumber != nil {
		s.renumber(s.row, s.row)
	}
	return values
}

func (s *stack) matrix() (matrix.Matrix, error) {
	switch {
	case s.narrow != nil:
		return matrix.NewDense(s.rows, s.cols, s.narrow)
	case s.offsets == nil:
		return matrix.NewDense(s.rows, s.cols, s.values)
	default:
		stored := s.offsets[s.rows]
		return matrix.NewSparse(s.cols, s.offsets, s.places[:stored], s.values[:stored])
	}
}
