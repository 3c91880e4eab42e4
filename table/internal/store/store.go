// Package store holds the cells of a table. Package read fills a store and
// package table wraps it, so that neither has to export how cells are kept.
package store

import (
	"regexp"
	"sort"
	"strconv"
	"sync"

	"github.com/nadir/nadir/matrix"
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

// Join returns what holds for a column that has both parts.
func (d Declared) Join(other Declared) Declared {
	return Declared{max(d.Type, other.Type), d.HasNulls || other.HasNulls}
}
