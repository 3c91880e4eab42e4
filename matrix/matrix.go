// Package matrix stores the rows that models are fitted to: dense or sparse,
// in float32 or float64. Nothing here copies or changes the data it is given.
//
// [Select] makes a view of some rows, and a [Block] takes a few rows at a time
// through the products that a pass over the data needs.
package matrix

// Float is the type of a stored value.
type Float interface{ float32 | float64 }

// A Matrix is a [Dense], a [Sparse], or a view of one. It is safe for
// concurrent use.
type Matrix interface {
	// Dims returns the number of rows and columns.
	Dims() (rows, cols int)
	// Stored returns the number of values held: all of them if the matrix is dense.
	Stored() int64
	// Row calls visit with each stored value of row i, in column order.
	Row(i int, visit func(col int, value float64))
}
