// Package store holds the cells of a table. Package read fills a store and
// package table wraps it, so that neither has to export how cells are kept.
package store

import (
	"strconv"

	"github.com/nadir/nadir/matrix"
)

// Contents is everything that a table is made of.
type Contents struct {
	Source  string
	Rows    int
	Before  int   // rows of Source that came in earlier batches
	Lines   []int // of each row in Source; nil if it has no lines
	Columns []*Cells
	Missing []string // the user's own spellings of a missing cell
	Caveats []string // what the file had that the rows do not show
	// Positions is the number of columns that the names were counted over
	// if there was no header, and otherwise 0.
	Positions int

	Matrix matrix.Matrix
	// Indices holds the LIBSVM index of each column of Matrix, in increasing
	// order. It is nil for a matrix of any other origin.
	Indices []int
	// Release unmaps the file under Matrix. It is nil if there is none.
	Release func() error
}

// PositionName names column j, counted from 0, if it has no name of its own.
func PositionName(j int) string { return "column" + strconv.Itoa(j+1) }
