package read

import "fmt"

// The limits, which docs/data.md states.
const (
	maxColumns = 1_000_000
	maxLine    = 64 << 20 // bytes
	maxNesting = 32       // of JSON

	// Beyond smallExpansion bytes, data may be at most maxExpansion times the size it is stored at.
	smallExpansion = 32 << 20
	maxExpansion   = 250
)

// The most that a batch of named columns holds.
const (
	batchRows  = 1 << 13
	batchCells = 1 << 17
)

var (
	errColumns  = fmt.Errorf("the table has more than the limit of %d columns", maxColumns)
	errLongLine = fmt.Errorf("a line is longer than the limit of %d MiB", maxLine>>20)
)

// checkExpansion refuses a small file that would fill the memory.
func checkExpansion(expanded float64, stored int64) error {
	if expanded <= smallExpansion || expanded <= maxExpansion*float64(stored) {
		return nil
	}
	return fmt.Errorf("the data expands past the limit of %d MiB and %d times its stored size; if it is real, save it uncompressed, as CSV or LIBSVM",
		smallExpansion>>20, maxExpansion)
}

// checkCells is checkExpansion for a format that need not store its cells, each of
// which would take two bytes of CSV.
func checkCells(rows int64, columns int, stored int64) error {
	if columns > maxColumns {
		return errColumns
	}
	return checkExpansion(2*float64(rows)*float64(columns), stored)
}
