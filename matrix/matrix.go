// Package matrix stores the rows that models are fitted to: dense or sparse,
// in float32 or float64. Nothing here copies or changes the data it is given.
//
// [Select] makes a view of some rows, which is how folds share their data.
package matrix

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
