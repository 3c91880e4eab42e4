package graph

import (
	"iter"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// A pattern is a symmetric set of places in a matrix, with the whole diagonal,
// in compressed rows. A slice with a value for each place is a symmetric matrix,
// and the dot product of two such slices is the trace of their product.
type pattern struct {
	starts  []int64 // of each row, and the end of the last
	columns []int32
	mirror  []int32 // the place of (j, i), for the place of (i, j)
}

func (p *pattern) size() int { return len(p.starts) - 1 }

func (p *pattern) row(i int) (from, to int) { return int(p.starts[i]), int(p.starts[i+1]) }

// A sparse is a symmetric matrix that is zero outside its pattern.
type sparse struct {
	*pattern
	values []float64
}

func newSparse() sparse { return sparse{pattern: &pattern{starts: []int64{0}}} }

// entries yields the columns and values of row i.
func (s sparse) entries(i int) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		v := s.vector(i)
		for e, j := range v.Indices {
			if !yield(int(j), v.Values[e]) {
				return
			}
		}
	}
}

// put adds a place to the row being built, to the right of the others.
func (s *sparse) put(column int, value float64) {
	s.columns, s.values = append(s.columns, int32(column)), append(s.values, value)
}

func (s *sparse) endRow() { s.starts = append(s.starts, int64(len(s.columns))) }

// findMirrors sets mirror, once all the rows are built.
func (p *pattern) findMirrors() {
	next := slices.Clone(p.starts)
	p.mirror = make([]int32, len(p.columns))
	for e, j := range p.columns {
		p.mirror[e] = int32(next[j])
		next[j]++
	}
}

func identity(n int) sparse {
	return nonzeros(n, n, func(i int) kernel.Vector { return kernel.Vector{Indices: []int32{int32(i)}, Values: []float64{1}} })
}

// scatter writes row i into a dense one.
func (s sparse) scatter(i int, dense []float64) {
	clear(dense)
	s.vector(i).AddTo(1, dense)
}

// nonzeros collects the entries that are not zero, from each row of a symmetric matrix. It expects about so many.
func nonzeros(n, expected int, row func(i int) kernel.Vector) sparse {
	s := newSparse()
	s.columns, s.values = make([]int32, 0, expected), make([]float64, 0, expected)
	for i := range n {
		v := row(i)
		for e, value := range v.Values {
			if value != 0 {
				s.put(v.Index(e), value)
			}
		}
		s.endRow()
	}
	return s
}

func fromDense(a kernel.Mat[float64]) sparse {
	return nonzeros(a.Rows, a.Rows*a.Cols, func(i int) kernel.Vector { return kernel.Vector{Values: a.Row(i)} })
}

func (s sparse) vector(i int) kernel.Vector {
	from, to := s.row(i)
	return kernel.Vector{Indices: s.columns[from:to], Values: s.values[from:to]}
}
