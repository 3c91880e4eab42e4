package sparse

import (
	"context"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// A Factor is the upper triangle U for which UᵀU = JᵀJ + D, in the order of elimination.
type Factor struct {
	// Complete is false if the factor is only a preconditioner.
	Complete bool

	place      []int32
	supernodes []supernode
	slot       []int32   // of each column in the supernode that is being factored
	product    []float64 // scratch
}

// A supernode is consecutive rows of U that have the same columns, of which the first are their own.
type supernode struct {
	panel
	// The blocks of J, and the earlier supernodes, that have some of its own columns.
	blocks, earlier []overlap
}

// An overlap says that a panel's columns from first up to end are a supernode's own.
type overlap struct {
	*panel
	first, end int32
}

// link finds every overlap.
func (f *Factor) link(blocks []panel) {
	owner := make([]*supernode, len(f.place))
	for s := range f.supernodes {
		node := &f.supernodes[s]
		for _, column := range node.columns[:node.Rows] {
			owner[column] = node
		}
	}
	split := func(p *panel, first int, list func(*supernode) *[]overlap) {
		for end := first; first < len(p.columns); first = end {
			node := owner[p.columns[first]]
			for end < len(p.columns) && owner[p.columns[end]] == node {
				end++
			}
			*list(node) = append(*list(node), overlap{p, int32(first), int32(end)})
		}
	}
	for b := range blocks {
		split(&blocks[b], 0, func(node *supernode) *[]overlap { return &node.blocks })
	}
	for s := range f.supernodes {
		split(&f.supernodes[s].panel, f.supernodes[s].Rows, func(node *supernode) *[]overlap { return &node.earlier })
	}
	f.slot = make([]int32, len(f.place))
}

// Update factors JᵀJ + D for the Jacobian's present values, by the left-looking supernodal method (Ng and Peyton, 1993).
// It reports false if that is not positive definite to working precision, or if ctx ends.
func (f *Factor) Update(ctx context.Context, diagonal []float64) bool {
	diagonal = permuted(diagonal, f.place)
	for s := range f.supernodes {
		node := &f.supernodes[s]
		clear(node.Data)
		for k, column := range node.columns {
			f.slot[column] = int32(k)
		}
		for i, column := range node.columns[:node.Rows] {
			node.Row(i)[i] = diagonal[column]
		}
		for _, o := range node.blocks {
			f.add(node, o, 1)
		}
		for _, o := range node.earlier {
			if f.add(node, o, -1); o.Rows > 100 && ctx.Err() != nil {
				return false
			}
		}
		if !node.eliminate(ctx) {
			return false
		}
	}
	return true
}

// add adds sign·PᵀP, for an overlapping panel P, to a supernode's rows.
func (f *Factor) add(node *supernode, o overlap, sign float64) {
	first, end, last := int(o.first), int(o.end), o.Cols
	if node.Cols == node.Rows { // it has only its own columns, which is all that an incomplete factor keeps
		last = end
	}
	size := (end - first) * (last - first)
	f.product = slices.Grow(f.product[:0], size)[:size]
	clear(f.product)
	product := kernel.Wrap(end-first, last-first, f.product)
	kernel.AddMulT(product, o.Slice(0, o.Rows, first, end), o.Slice(0, o.Rows, first, last))
	columns := o.columns[first:last]
	for i, column := range columns[:end-first] {
		row, values := node.Row(int(f.slot[column])), product.Row(i)
		for k := i; k < len(columns); k++ {
			row[f.slot[columns[k]]] += sign * values[k]
		}
	}
}

// eliminate turns the rows of the Schur complement into those of U.
func (s *supernode) eliminate(ctx context.Context) bool {
	u, right := s.Slice(0, s.Rows, 0, s.Rows), s.Slice(0, s.Rows, s.Rows, s.Cols)
	return kernel.Cholesky(ctx, u) && kernel.SolveForwardColumns(ctx, u, right)
}

// Solve returns (UᵀU)⁻¹b.
func (f *Factor) Solve(b []float64) []float64 {
	x := permuted(b, f.place)
	for s := range f.supernodes {
		node := &f.supernodes[s]
		own := x[node.columns[0]:][:node.Rows]
		kernel.SolveForward(node.Slice(0, node.Rows, 0, node.Rows), own)
		for i, value := range own {
			kernel.Scatter(-value, node.columns[node.Rows:], node.Row(i)[node.Rows:], x)
		}
	}
	for s := range slices.Backward(f.supernodes) {
		node := &f.supernodes[s]
		own := x[node.columns[0]:][:node.Rows]
		for i := range own {
			own[i] -= kernel.Gather(node.columns[node.Rows:], node.Row(i)[node.Rows:], x)
		}
		kernel.SolveBackward(node.Slice(0, node.Rows, 0, node.Rows), own)
	}
	return unpermuted(x, f.place)
}
