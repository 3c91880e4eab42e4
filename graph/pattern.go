package graph

import "github.com/nadir/nadir/internal/kernel"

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

// put adds a place to the row being built, to the right of the others.
func (s *sparse) put(column int, value float64) {
	s.columns, s.values = append(s.columns, int32(column)), append(s.values, value)
}

func (s *sparse) endRow() { s.starts = append(s.starts, int64(len(s.columns))) }

// pair finds each place's mirror image, once all the rows are built.
func (p *pattern) pair() {
	next := make([]int64, p.size())
	copy(next, p.starts)
	p.mirror = make([]int32, len(p.columns))
	for e, j := range p.columns {
		p.mirror[e] = int32(next[j])
		next[j]++
	}
}

func identity(n int) sparse {
	s := newSparse()
	for i := range n {
		s.put(i, 1)
		s.endRow()
	}
	return s
}

// scatter writes row i into a dense one.
func (s sparse) scatter(i int, dense []float64) {
	clear(dense)
	for e, end := s.row(i); e < end; e++ {
		dense[s.columns[e]] = s.values[e]
	}
}

// fromDense keeps the nonzero entries of a symmetric matrix.
func fromDense(a kernel.Mat[float64]) sparse {
	s := newSparse()
	for i := range a.Rows {
		for j, value := range a.Row(i) {
			if value != 0 {
				s.put(j, value)
			}
		}
		s.endRow()
	}
	return s
}

// nonzero returns s without the places that hold zero.
func (s sparse) nonzero() sparse {
	kept := newSparse()
	for i := range s.size() {
		for e, end := s.row(i); e < end; e++ {
			if s.values[e] != 0 {
				kept.put(int(s.columns[e]), s.values[e])
			}
		}
		kept.endRow()
	}
	return kept
}
