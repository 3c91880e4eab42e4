package read

import "fmt"

// The limits, which docs/reference/data.md states.
const (
	maxColumns = 1_000_000
	maxLine    = 64 << 20 // bytes
	maxNesting = 32       // of JSON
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

// An expansion is a limit that keeps a small file from filling the memory: beyond
// so many bytes, data may be at most so many times the size that it is stored at.
type expansion struct{ small, ratio int64 }

var (
	usualExpansion = expansion{32 << 20, 250}
	// A sparse table comes near 1,032, which is the most that gzip and zip can do.
	sparseExpansion = expansion{256 << 20, 1000}
)

// expansionFor returns the limit for compressed data. Real rows differ, and so take at least
// one stored byte each even if they are sparse. Data with more rows than that gets the lower limit.
func expansionFor(rows, stored int64) expansion {
	if rows > stored {
		return usualExpansion
	}
	return sparseExpansion
}

func (e expansion) check(expanded float64, stored int64) error {
	if expanded <= float64(max(e.small, e.ratio*stored)) {
		return nil
	}
	return fmt.Errorf("the data expands past the limit of %d MiB and %d times its stored size; "+
		"if it is real, save it uncompressed, as CSV or LIBSVM", e.small>>20, e.ratio)
}

// checkCells is check for a format that need not store its cells, each of which would take two bytes of CSV.
func (e expansion) checkCells(rows int64, columns int, stored int64) error {
	if columns > maxColumns {
		return errColumns
	}
	return e.check(2*float64(rows)*float64(columns), stored)
}
