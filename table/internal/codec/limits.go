package codec

import (
	"errors"
	"fmt"
)

// MaxColumns is the most that a table may have.
const MaxColumns = 1_000_000

// The errors that several formats share.
var (
	ErrEmpty   = errors.New("empty")
	ErrNoRows  = fmt.Errorf("the table is %w: it has no rows of data", ErrEmpty)
	ErrColumns = fmt.Errorf("the table has more than the limit of %d columns", MaxColumns)
)

// Unsupported returns the error for a format that is known and not read.
func Unsupported(format, advice string) error {
	return fmt.Errorf("this is %s, which Nadir does not read; %s", format, advice)
}

// An Expansion is a limit that keeps a small file from filling the memory: beyond
// so many bytes, data may be at most so many times the size that it is stored at.
type Expansion struct{ Small, Ratio int64 }

// The limits.
var (
	UsualExpansion = Expansion{32 << 20, 250}
	// A sparse table comes near 1,032, which is the most that gzip and zip can do.
	SparseExpansion = Expansion{256 << 20, 1000}
)

// ExpansionFor returns the limit for compressed data. Real rows differ, and so take at least
// one stored byte each even if they are sparse. Data with more rows than that gets the lower limit.
func ExpansionFor(rows, stored int64) Expansion {
	if rows > stored {
		return UsualExpansion
	}
	return SparseExpansion
}

// Check fails if so many bytes are past the limit.
func (e Expansion) Check(expanded float64, stored int64) error {
	if expanded <= float64(max(e.Small, e.Ratio*stored)) {
		return nil
	}
	return fmt.Errorf("the data expands past the limit of %d MiB and %d times its stored size; "+
		"if it is real, save it uncompressed, as CSV or LIBSVM", e.Small>>20, e.Ratio)
}

// CheckCells is Check for a format that need not store its cells, each of which would take two bytes of CSV.
func (e Expansion) CheckCells(rows int64, columns int, stored int64) error {
	if columns > MaxColumns {
		return ErrColumns
	}
	return e.Check(2*float64(rows)*float64(columns), stored)
}
