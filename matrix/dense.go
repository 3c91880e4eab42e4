package matrix

import "fmt"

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
