// Package store holds the cells of a table. Package read fills a store and
// package table wraps it, so that neither has to export how cells are kept.
package store

import (
	"cmp"
	"context"
	"regexp"
	"sort"
	"strconv"
	"sync"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/table/internal/scratch"
)

// Contents is everything that a table is made of.
type Contents struct {
	Source string
	Rows   int
	// Before and After count the rows of Source that are in other batches or shares.
	Before, After int
	// Unfinished says that more rows may follow, which After does not count.
	Unfinished bool
	// Files says where the rows came from, if Source is several files or was converted.
	Files   []File
	Lines   []int // of each row in its file; empty, or 0, if that has no lines
	Columns []*Cells
	Metadata
	// Keyed says that each row named its own cells, as in JSON, and so may lack a column.
	Keyed bool

	Matrix matrix.Matrix
	// Indices holds the LIBSVM index of each column of Matrix, in increasing
	// order. It is nil for a matrix of any other origin.
	Indices []int
	// RawIndices says that the columns of Matrix are still the LIBSVM indices themselves.
	RawIndices bool

	// Mapped names the file that the rows lie in, if they are not on the heap.
	// What is made of them must then stay off the heap too.
	Mapped string
	// Mappings are the user's files that must not change while the rows are in use.
	Mappings Mappings
	// Release unmaps what the rows lie in. It is nil if there is nothing to unmap.
	Release func() error
}

// Metadata records how some rows were read. Its JSON is part of the binary format.
type Metadata struct {
	// HeaderlessColumns is the number of columns if the file had no header, and otherwise 0.
	HeaderlessColumns int      `json:"headerless_columns,omitempty"`
	Missing           []string `json:"missing,omitempty"`     // the user's own spellings of a missing cell
	NotMissing        []string `json:"not_missing,omitempty"` // the usual spellings that the user calls levels
	Dates             string   `json:"dates,omitempty"`       // the option that a converted file was read with
	Percent           string   `json:"percent,omitempty"`     // likewise
	Shifted           bool     `json:"shifted,omitempty"`     // the LIBSVM indices differ from those in the text
	Caveats           []string `json:"caveats,omitempty"`     // what the file had that the rows do not show
}

// NewTable wraps contents in a *table.Table. Package table sets it, and so need not export a constructor for package read.
var NewTable func(*Contents) any

// A File is one of those that a table's rows came from.
type File struct {
	Name  string `json:"name"`
	First int    `json:"first"` // the rows that came before it
}

// Locate returns the file that a row came from, and its place there: "line 12" or "row 12".
func (c *Contents) Locate(row int) (file, place string) {
	file, before := c.Source, c.Before+row
	if k := sort.Search(len(c.Files), func(k int) bool { return c.Files[k].First > before }); k > 0 {
		file, before = c.Files[k-1].Name, before-c.Files[k-1].First
	}
	if row < len(c.Lines) && c.Lines[row] > 0 {
		return file, "line " + strconv.Itoa(c.Lines[row])
	}
	return file, "row " + strconv.Itoa(before+1)
}

// Close calls Release, if there is one.
func (c *Contents) Close() error {
	if c == nil || c.Release == nil {
		return nil
	}
	return c.Release()
}

// PositionName names column j, counted from 0, if it has no name of its own.
func PositionName(j int) string { return "column" + strconv.Itoa(j+1) }

// Pattern compiles a regular expression when it is first used, which keeps start-up quick.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// A Type is what a file says that a column holds. Where the parts of a column differ, the later type here wins.
type Type uint8

// The types. Dates and durations need none, since they are added in spellings that mean nothing else.
const (
	Undeclared Type = iota
	// LooseStrings are those of JSON and workbooks, whose writers often put amounts in strings too.
	LooseStrings
	Strings // levels, unless they hold dates or amounts
	Numbers
	Categories
	RowLabels // pandas' index
	Formulas  // of a workbook, some of which have no saved result
)

// Declared is what a file says about a column, which wins over any guess.
type Declared struct {
	Type Type `json:"type,omitempty"`
	// HasNulls says that the file marks missing cells itself, so that NA is a word unless it is among numbers.
	HasNulls bool `json:"has_nulls,omitempty"`
}

// Slice returns some consecutive rows, which share c's memory and its Release.
func (c *Contents) Slice(from, to int) (_ *Contents, err error) {
	s := *c
	s.Rows, s.Before, s.After = to-from, c.Before+from, c.After+c.Rows-to
	s.Lines, s.Columns = clip(c.Lines, from, to), make([]*Cells, len(c.Columns))
	for j, cells := range c.Columns {
		part := *cells
		part.Values, part.Written = cells.Values[from:to], clip(cells.Written, from, to)
		part.Codes, part.Decimals = clip(cells.Codes, from, to), clip(cells.Decimals, from, to)
		part.Blanks = clip(cells.Blanks, from, to)
		part.Doubt = cells.Doubt.Within(from, to)
		if o := cells.Origin; o != nil {
			part.Origin = &Contents{Source: o.Source, Before: o.Before + from, Lines: clip(o.Lines, from, to)}
		}
		s.Columns[j] = &part
	}
	switch x := c.Matrix.(type) {
	case *matrix.Dense[float32]:
		s.Matrix, err = sliceDense(x, from, to)
	case *matrix.Dense[float64]:
		s.Matrix, err = sliceDense(x, from, to)
	case *matrix.Sparse[float64]:
		_, cols := x.Dims()
		offsets, indices, values := x.Slices()
		start, end := offsets[from], offsets[to]
		s.Matrix, err = matrix.NewSparse(cols, FromZero(offsets[from:to+1]), indices[start:end], values[start:end])
	}
	return &s, err
}

// clip slices a list that may be shorter than the range.
func clip[T any](s []T, from, to int) []T { return s[min(from, len(s)):min(to, len(s))] }

func sliceDense[T matrix.Float](x *matrix.Dense[T], from, to int) (matrix.Matrix, error) {
	_, cols := x.Dims()
	return matrix.NewDense(to-from, cols, x.Values()[from*cols:to*cols])
}

// FromZero shifts the offsets of some sparse rows so that they start at 0.
func FromZero(offsets []int64) []int64 {
	start := offsets[0]
	if start == 0 {
		return offsets
	}
	return lists.Map(offsets, func(offset int64) int64 { return offset - start })
}

// A SparseBuilder collects compressed sparse rows.
type SparseBuilder struct {
	Offsets []int64
	Indices []int32
	Values  []float64
}

// NewSparseBuilder makes room in a space for so many rows, and at most so many stored values.
func NewSparseBuilder(space *scratch.Space, rows, stored int) (*SparseBuilder, error) {
	offsets, errOffsets := scratch.Make[int64](space, rows+1)
	indices, errIndices := scratch.Make[int32](space, stored)
	values, err := scratch.Make[float64](space, stored)
	if err := cmp.Or(errOffsets, errIndices, err); err != nil {
		return nil, err
	}
	return &SparseBuilder{offsets[:1], indices[:0], values[:0]}, nil
}

// Put appends a value to the present row.
func (b *SparseBuilder) Put(col int, value float64) {
	b.Indices, b.Values = append(b.Indices, int32(col)), append(b.Values, value)
}

// EndRow starts the next row.
func (b *SparseBuilder) EndRow() { b.Offsets = append(b.Offsets, int64(len(b.Values))) }

// Matrix wraps the rows.
func (b *SparseBuilder) Matrix(ctx context.Context, cols int) (matrix.Matrix, error) {
	return matrix.NewSparseContext(ctx, cols, b.Offsets, b.Indices, b.Values)
}
