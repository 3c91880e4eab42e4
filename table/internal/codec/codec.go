// Package codec is the seam between the reader and the formats that need large libraries. The package of
// such a format sets its variable here, so a program has only the formats that it imports.
package codec

import (
	"context"
	"fmt"
	"io"

	"golang.org/x/text/encoding"

	"github.com/nadir/nadir/table/internal/store"
)

// Each of these is nil until the package of its format, under table/format, is imported.
var (
	Parquet Decoder
	Feather Decoder
	Excel   func(ctx context.Context, content *io.SectionReader, r Request) (*Sheet, error)
	// Compressed expands "gzip", "bzip2", "xz" or "zstd".
	Compressed func(method string, packed io.Reader) (io.Reader, error)
	// Charset finds an encoding of text by its name.
	Charset func(name string) (encoding.Encoding, error)
)

// NotLinked returns the error for something that needs the named package of table/format.
func NotLinked(what, name string) error {
	return fmt.Errorf("this program was built without support for %s; add import _ %q", what,
		"github.com/nadir/nadir/table/format/"+name)
}

// A Request is what a format needs of the options for reading.
type Request struct {
	Sheet    string
	Verbatim bool
	Version1 bool // the rows are for a model that was trained before declared types were read
}

// A Decoder gives the rows of a file to some records. It may panic if the file is damaged.
type Decoder func(ctx context.Context, content *io.SectionReader, r Request, to Records) error

// Records takes rows that name their own cells.
type Records interface {
	Declare(Schema)
	// Expect says that the file has at least so many rows, which sets the limit on its cells.
	Expect(rows int64)
	// Skip passes over the next rows, of a total, if none of them is wanted. It reports whether it did.
	Skip(rows, total int) bool
	// Count returns how many rows have been started or skipped.
	Count() int64

	// StartRow begins a record. Its line is 0 if the file has none.
	StartRow(line int) error
	// Cell returns the column that the present record's cell of some name and type is to be added to.
	Cell(name string, declared store.Type) *store.Cells
	// Repeat begins up to so many more records like the present one, and returns how many. The decoder then adds
	// their cells straight to the columns that Cell gave.
	Repeat(most int) int
	// SetVector gives a vector a cell for each of its places, which is 0 where a sparse one has no value.
	SetVector(name string, sparse bool, size int, indices []int32, values []float64)
	// Open says that a name is that of a list or a map, whose items need not occur.
	Open(name string)
	// Failed reports whether the present record has a fault, which the next StartRow returns.
	Failed() bool
}

// A Schema is what a file says of its columns, apart from their values.
type Schema struct {
	Types   map[string]store.Type
	Storage map[string]string // for [store.Cells.StoredAs]
	Caveats []string
}

// A Sheet holds the cells of a worksheet, as a text file would spell them.
type Sheet struct {
	Rows         []SheetRow // those that are not empty
	Types        []ColumnTypes
	Uncalculated bool // a program wrote it, and no spreadsheet has calculated its formulas since
}

// A SheetRow is one line of a [Sheet].
type SheetRow struct {
	Line   int
	Cells  []string
	Stored []bool // for each cell, whether it spells a number that the sheet stores as such, in the plain notation
}

// A ColumnTypes holds the last line on which a sheet's column has each type of cell,
// so that those of the titles and the header can be set aside later.
type ColumnTypes struct {
	Numbers, Strings, DeclaredStrings int
	// Of the formulas: one with no result, one whose result is 0, and one with any other.
	NoResult, Zero, OtherResult int
}
