// Package design presents the rows of a matrix as a model sees them: imputed,
// centred, scaled and followed by a column of ones, without copying the data.
//
// It is the models' backend, and their only way to the data. [Design.Sweep] is the fused pass and [Design.Gram]
// forms curvature. How the rows are stored, and which cores and processes add them up, differ only behind those.
package design

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/matrix"
)

// A Transform takes a value x of column j to (x − Shift[j])·Scale[j], in float64.
type Transform struct {
	Shift, Scale []float64
	Fill         []float64 // stands in for NaN, before the shift; nil if there is none
	Ones         bool      // adds a last column of ones
}

// A Design is a matrix under a Transform. It is safe for concurrent use if it is [Design.Local].
// Otherwise whatever sums over its rows is collective.
type Design struct {
	Transform
	layout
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
		d.rows = lists.UpTo(n)
	}
	d.base, d.store = x, newStore(x)
	d.share.Rows, d.share.Total = n, n
	d.sparse, d.perRow = d.store.sparse(), d.store.perRow()
	return d
}

// owner returns the design that keeps the workers and the count of passes.
func (d *Design) owner() *Design { return cmp.Or(d.whole, d) }

// storedRow visits a row's values before the transform.
func (d *Design) storedRow(i int, visit func(j int, value float64)) { d.base.Row(d.rows[i], visit) }

// Rows returns the number of rows that this process holds.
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
	copyColumns(ctx context.Context, d *Design, numbers []int) []kernel.Vector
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

// Mat is a small dense matrix: scores, coefficients or curvature.
type Mat = kernel.Mat[float64]

// A block holds a few transformed rows while they are in cache. A sparse
// store's blocks leave out the scale, which is cheaper applied to coefficients,
// until they are squared.
type block interface {
	load(rows []int)
	// square replaces each value by the square of its scaled value.
	square()
	// norms sets each row's squared length, scaled in full.
	norms(dst []float64)
	// mul sets z to the block times coef.
	mul(z, coef Mat)
	// addMulT adds the block's transpose times r to sum.
	addMulT(sum, r Mat)
	// addMoments adds the weighted sums of each column and of its squares, in a layout
	// of the block's own. It may leave out the scale unless scaled is set.
	addMoments(sum, weights []float64, scaled bool)
	// addGram adds to the upper triangle of sum the outer products of the
	// given rows, each scaled in full and multiplied by its factor.
	addGram(ctx context.Context, sum Mat, rows []int, factors []float64, single bool)
}

// resize returns a slice of n values, on the same memory if that is large enough.
func resize[T any](buffer []T, n int) []T {
	if n > cap(buffer) {
		return make([]T, n, n+n/8)
	}
	return buffer[:n]
}
