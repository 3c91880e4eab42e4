// Package design presents the rows of a matrix as a model sees them: imputed,
// centred, scaled and followed by a column of ones, without copying the data.
//
// It is the models' only way to the data. [Design.Sweep] is the fused pass and
// [Design.Gram] forms curvature; dense and sparse storage differ only behind them.
package design

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/matrix"
)

// A Transform takes a value x of column j to (x − Shift[j])·Scale[j], in float64.
type Transform struct {
	Shift, Scale []float64
	Fill         []float64 // stands in for NaN, before the shift; nil if there is none
	Ones         bool      // adds a last column of ones
}

// A Design is a matrix under a Transform. It is safe for concurrent use, unless
// its rows are shared among ranks: then whatever sums over them is collective.
type Design struct {
	Transform
	layout
	share   cluster.Share
	base    matrix.Matrix
	store   store
	rows    []int // in the store
	cols    int
	absent  []bool // the columns that are zero in every row, if that is known
	workers sync.Pool
	visited atomic.Int64 // rows, over all passes
	formed  atomic.Int64 // the cost of all Gram matrices
	whole   *Design      // if these rows were selected from another design
}

// New applies t to x.
func New(x matrix.Matrix, t Transform) *Design {
	n, cols := x.Dims()
	d := &Design{Transform: t, cols: cols}
	if view, ok := x.(*matrix.View); ok {
		x, d.rows = view.Base()
	} else {
		d.rows = make([]int, n)
		for i := range d.rows {
			d.rows[i] = i
		}
	}
	d.base, d.store = x, newStore(x)
	d.share, d.layout = cluster.Share{Rows: n, Total: n}, layout{d.store.sparse(), d.store.perRow()}
	return d
}

// Select returns some of the rows, at a cost in proportion to their number.
// Reading them counts towards d's passes. They are numbered among all the
// ranks' rows, and each rank keeps those that [cluster.Share.Own] lists.
func (d *Design) Select(rows []int) *Design {
	own := d.share.Own(rows)
	part := &Design{
		Transform: d.Transform, layout: d.layout, share: cluster.Share{Ranks: d.Ranks(), Rows: len(own), Total: len(rows)},
		base: d.base, store: d.store, rows: make([]int, len(own)), cols: d.cols, whole: d.owner(),
	}
	for _, row := range rows {
		if row < d.share.First {
			part.share.First++
		}
	}
	for i, row := range own {
		part.rows[i] = d.rows[row]
	}
	return part
}

// owner returns the design that keeps the workers and the count of passes.
func (d *Design) owner() *Design { return cmp.Or(d.whole, d) }

// Rows returns the number of rows on this rank.
func (d *Design) Rows() int { return len(d.rows) }

// Width returns the number of columns, with the ones.
func (d *Design) Width() int {
	if d.Ones {
		return d.cols + 1
	}
	return d.cols
}

// Sparse reports whether zeros cost nothing.
func (d *Design) Sparse() bool { return d.sparse }

// Passes returns how many times over the rows have been read.
func (d *Design) Passes() float64 { return float64(d.visited.Load()) / float64(max(1, d.AllRows())) }

// A store is a matrix's values in one of the layouts that the kernels read.
type store interface {
	newBlock(t Transform) block
	// blockRows is how many rows to take through a pass together.
	blockRows(outputs int) int
	sparse() bool
	// perRow is the mean number of values stored in a row.
	perRow() float64
	length(row int) int
	// mayHaveTiny is false if no value is so small that its square would vanish.
	mayHaveTiny() bool
	// addPresent adds weight to sum wherever a row is not zero.
	addPresent(row int, weight float64, sum []float64)
	// eachFar visits the stored values of a row that are beyond their column's reach from its center.
	eachFar(row int, centers, reaches []float64, visit func(j int, value float64))
}

func newStore(x matrix.Matrix) store {
	switch x := x.(type) {
	case *matrix.Dense[float32]:
		return newDense(x)
	case *matrix.Dense[float64]:
		return newDense(x)
	case *matrix.Sparse[float32]:
		return newSparse(x)
	case *matrix.Sparse[float64]:
		return newSparse(x)
	default:
		return newStore(matrix.Compact(x))
	}
}
