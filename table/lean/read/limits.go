package read

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nadir/nadir/table/internal/codec"
)

// The limits, which docs/reference/data.md states.
const (
	maxColumns = codec.MaxColumns
	maxLine    = 64 << 20 // bytes
	maxNesting = 32       // of JSON
)

// The most that a batch of named columns holds.
const (
	batchRows  = 1 << 13
	batchCells = 1 << 17
)

var errLongLine = fmt.Errorf("a line is longer than the limit of %d MiB", maxLine>>20)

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
			return codec.Unsupported(f.name, f.advice)
		}
	}
	return nil
}
