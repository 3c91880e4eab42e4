// Package matrix stores the rows that models are fitted to: dense or sparse,
// in float32 or float64. Nothing here copies or changes the data it is given.
//
// [Select] makes a view of some rows, which is how folds share their data.
package matrix

import (
	"fmt"

	"github.com/nadir/nadir/internal/lists"
)

// Float is the type of a stored value.
type Float interface{ float32 | float64 }

// A Matrix is a [Dense], a [Sparse], or a [View] of one, all safe for concurrent
// use. A model copies a matrix of any other type before it is fitted.
type Matrix interface {
	// Dims returns the number of rows and columns.
	Dims() (rows, cols int)
	// Row calls visit with each stored value of row i, in column order.
	Row(i int, visit func(col int, value float64))
}

// Dense holds every value, row after row.
type Dense[T Float] struct {
	rows, cols int
	values     []T
}

// NewDense wraps values, which holds rows×cols numbers row after row.
func NewDense[T Float](rows, cols int, values []T) (*Dense[T], error) {
	// The division catches a product that overflows.
	if rows < 0 || cols < 0 || rows*cols != len(values) || cols > 0 && len(values)/cols != rows {
		return nil, fmt.Errorf("%d values do not make a matrix of %d rows and %d columns", len(values), rows, cols)
	}
	return &Dense[T]{rows: rows, cols: cols, values: values}, nil
}

// Dims returns the number of rows and columns.
func (d *Dense[T]) Dims() (rows, cols int) { return d.rows, d.cols }

// Values returns the slice that the matrix wraps.
func (d *Dense[T]) Values() []T { return d.values }

// Row calls visit with each value of row i.
func (d *Dense[T]) Row(i int, visit func(col int, value float64)) {
	for j, v := range d.values[i*d.cols : (i+1)*d.cols] {
		visit(j, float64(v))
	}
}

// A View is some rows of another matrix.
type View struct {
	base Matrix
	rows []int
}

// Select returns a view of the given rows of m, in the given order. It keeps
// rows and copies no values.
func Select(m Matrix, rows []int) *View {
	inner, nested := m.(*View)
	if !nested {
		return &View{base: m, rows: rows}
	}
	return &View{base: inner.base, rows: lists.Map(rows, func(row int) int { return inner.rows[row] })}
}

// Base returns the matrix that holds the values, which is never a View, and
// the view's rows in it.
func (v *View) Base() (base Matrix, rows []int) { return v.base, v.rows }

// Dims returns the number of rows and columns.
func (v *View) Dims() (rows, cols int) {
	_, cols = v.base.Dims()
	return len(v.rows), cols
}

// Row calls visit with each stored value of row i.
func (v *View) Row(i int, visit func(col int, value float64)) { v.base.Row(v.rows[i], visit) }
