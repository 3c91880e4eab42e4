package read

import (
	"fmt"
	"slices"
	"strings"
)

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

const (
	saveAsTable = "save its table as Parquet or CSV"
	unpack      = "unpack it first"
)

// unsupportedFormats are those that people bring and Nadir does not read, by the bytes at some offset.
var unsupportedFormats = []struct {
	offset              int
	magic, name, advice string
}{
	{0, "ORC", "an ORC file", saveAsTable},
	{0, "Obj\x01", "an Avro file", saveAsTable},
	{0, "FEA1", "a Feather file of version 1", "save it as version 2, or as Parquet"},
	{0, "PARE", "an encrypted Parquet file", "save it without encryption"},
	{0, "\x89HDF", "an HDF5 file", saveAsTable},
	{0, "SQLite format 3", "an SQLite database", saveAsTable},
	{0, "MATLAB ", "a MATLAB file", saveAsTable},
	{0, "$FL", "an SPSS file", saveAsTable},
	{0, "<stata_dta>", "a Stata file", saveAsTable},
	{12, "\xc2\xea\x81\x60", "a SAS file", saveAsTable},
	{0, "X\n\x00\x00\x00", "an R object", saveAsTable},
	{0, "RDX", "an R workspace", saveAsTable},
	{0, "\x80\x04\x95", "a Python pickle", saveAsTable},
	{0, "\x80\x05\x95", "a Python pickle", saveAsTable},
	{0, "\xd0\xcf\x11\xe0", "a workbook in the old .xls format, or one with a password", "save it as .xlsx with none"},
	{0, "\x04\x22\x4d\x18", "compressed with LZ4", unpack},
	{0, "\x02\x21\x4c\x18", "compressed with legacy LZ4", unpack},
	{0, "\xff\x06\x00\x00sNaPpY", "compressed with Snappy", unpack},
	{0, "\x1f\x9d", "compressed with Unix compress", unpack},
	{0, "7z\xbc\xaf", "a 7z archive", unpack},
	{0, "Rar!", "a RAR archive", unpack},
	{257, "ustar", "a tar archive", unpack},
}

// checkFormat names a format that is known and not read.
func (in *input) checkFormat() error {
	head := in.head(512)
	if !slices.ContainsFunc(head, func(b byte) bool { return b < '\t' }) {
		return nil // text may begin with anything, such as ORCID
	}
	for _, f := range unsupportedFormats {
		if strings.HasPrefix(string(head[min(f.offset, len(head)):]), f.magic) {
			return errUnsupported(f.name, f.advice)
		}
	}
	return nil
}

func errUnsupported(format, advice string) error {
	return fmt.Errorf("this is %s, which Nadir does not read; %s", format, advice)
}
