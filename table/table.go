// Package table holds data as people bring it, in named columns of numbers and
// text, and turns it into the features that a model is fitted to.
//
// A [Table] comes from Go slices, structs, a query or package read. [Learn] decides what each
// column is and returns an [Encoding], which a model keeps so that
// [Encoding.Apply] makes the same features from new rows.
//
// A table's cells never change, and it is safe for concurrent use.
package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table/internal/scratch"
	"github.com/nadir/nadir/table/internal/store"
)

// Label is the name of the target column that LIBSVM files and label files give.
const Label = "label"

// A Table is a set of named columns and, optionally, a matrix of numbered
// features. If it has a matrix, the columns hold only targets, weights and the like.
type Table struct {
	view
	byName map[string]*store.Cells
	byKey  func() map[string][]*store.Cells // for names that are spelled another way
	space  *scratch.Space                   // for its features
	ctx    context.Context                  // nil unless from [Table.WithContext]
}

// A view is some of the rows of a store.
type view struct {
	contents *store.Contents
	rows     []int          // nil for all
	ranks    *cluster.Group // nil unless other ranks hold more of the rows
}

// at returns the place of a row in the store.
func (v view) at(row int) int {
	if v.rows == nil {
		return row
	}
	return v.rows[row]
}

func (v view) len() int {
	if v.rows == nil {
		return v.contents.Rows
	}
	return len(v.rows)
}

func (v view) where(row int) string {
	file, place := v.contents.Locate(v.at(row))
	return strings.TrimSpace(file + " " + place)
}

// title is what a message calls the table.
func (v view) title() string { return cmp.Or(v.contents.Source, "the table") }

// New returns a table of the given columns, which must have distinct names and one length.
func New(columns ...Column) (*Table, error) {
	if len(columns) == 0 || columns[0].cells == nil {
		return nil, errors.New("a table needs a column made by Numbers or Texts")
	}
	return assemble(&store.Contents{Rows: columns[0].len()}, columns)
}

// FromMatrix returns a table whose features are the columns of x, numbered from 1.
// It does not copy x.
func FromMatrix(x matrix.Matrix, columns ...Column) (*Table, error) {
	if x == nil {
		return nil, errors.New("the matrix is nil")
	}
	rows, _ := x.Dims()
	return assemble(&store.Contents{Rows: rows, Matrix: x}, columns)
}

func assemble(contents *store.Contents, columns []Column) (*Table, error) {
	seen := map[string]bool{}
	for j, c := range columns {
		switch {
		case c.cells == nil || c.Name() == "":
			return nil, fmt.Errorf("column %d has no name", j+1)
		case seen[c.Name()]:
			return nil, fmt.Errorf("two columns are named %q", c.Name())
		case c.len() != contents.Rows:
			return nil, fmt.Errorf("column %q has %d rows, not %d", c.Name(), c.len(), contents.Rows)
		}
		if c.rows != nil {
			c.cells = c.cells.Gather(c.rows)
		}
		seen[c.Name()] = true
		contents.Columns = append(contents.Columns, c.cells)
	}
	return newTable(contents), nil
}

func init() { store.NewTable = func(c *store.Contents) any { return newTable(c) } }

func newTable(contents *store.Contents) *Table {
	t := &Table{view: view{contents: contents}, space: scratch.Near(contents.Mapped)}
	t.byName = make(map[string]*store.Cells, len(contents.Columns))
	for _, cells := range contents.Columns {
		t.byName[cells.Name] = cells
	}
	t.byKey = sync.OnceValue(func() map[string][]*store.Cells {
		byKey := map[string][]*store.Cells{}
		for _, cells := range contents.Columns {
			key := store.NameKey(cells.Name)
			byKey[key] = append(byKey[key], cells)
		}
		return byKey
	})
	return t
}

// Rows returns the number of rows.
func (t *Table) Rows() int { return t.len() }

// IsPart reports whether the rows are one of a file's several batches or shares.
func (t *Table) IsPart() bool { return t.contents.Before+t.contents.After > 0 || t.contents.Unfinished }

// Source returns the name of the table's file, or "" if it has none.
func (t *Table) Source() string { return t.contents.Source }

// Where names a row, counted from 0, for a message: "data.csv line 12" or "x.npy row 12".
func (t *Table) Where(row int) string { return t.where(row) }

// Place is Where without the name of the file, if all the rows came from one.
func (t *Table) Place(row int) string {
	if _, place := t.contents.Locate(t.at(row)); len(t.contents.Files) < 2 {
		return place
	}
	return t.where(row)
}

// Columns returns the named columns, in order.
func (t *Table) Columns() []Column {
	return lists.Map(t.contents.Columns, func(cells *store.Cells) Column { return Column{t.view, cells} })
}

// Matrix returns the numbered features, or nil if there are none.
func (t *Table) Matrix() matrix.Matrix {
	if t.contents.Matrix == nil || t.rows == nil {
		return t.contents.Matrix
	}
	return matrix.Select(t.contents.Matrix, t.rows)
}

// Select returns a view of the given rows, in the given order. It copies no
// cells, and its rows keep their line numbers.
func (t *Table) Select(rows []int) *Table {
	selected := *t
	selected.rows = lists.Map(rows, func(row int) int { return t.at(row) })
	return &selected
}

// WithContext returns a view on which [Learn] and [Encoding.Apply] give up when ctx ends,
// as do the views made from it. Of a nil table it returns nil.
func (t *Table) WithContext(ctx context.Context) *Table {
	if t == nil {
		return nil
	}
	view := *t
	view.ctx = ctx
	return &view
}

// Close releases the mapped files that a table rests on, if there are any, with the
// features that were made from it. Its views and matrices must not be used
// afterwards. Without Close the mappings last as long as the process.
func (t *Table) Close() error { return errors.Join(t.space.Release(), t.contents.Close()) }

// Mapped reports whether the rows lie in a file rather than on the heap.
func (t *Table) Mapped() bool { return t.contents.Mapped != "" }

// Guard runs work that reads the table. If a file that the table is mapped from has been rewritten or
// cut short, Guard returns an error that says so instead of crashing, and work's results must be dropped.
// It does not cover goroutines that work starts. Package nadir guards its own functions that take a table.
func (t *Table) Guard(work func() error) error {
	if t == nil {
		return work()
	}
	return t.contents.Mappings.Guard(work)
}

// Borrow returns a view for temporary use. If the table is mapped, the
// features made from the view lie in working files, which release frees at once.
func (t *Table) Borrow() (view *Table, release func()) {
	borrowed := *t
	borrowed.space = scratch.Near(t.contents.Mapped)
	return &borrowed, func() { _ = borrowed.space.Release() } // nothing in it is needed
}

// Find returns the column that has the given name or, failing that, the given number from 1.
// A name may differ in letter case or Unicode form, if only one column is like it.
// It is an error if the column has formulas that were never worked out.
func (t *Table) Find(nameOrNumber string) (Column, error) {
	_, named := t.byName[nameOrNumber]
	if j, err := strconv.Atoi(nameOrNumber); !named && err == nil && j >= 1 && j <= len(t.contents.Columns) {
		return Column{t.view, t.contents.Columns[j-1]}, nil
	}
	return t.named(nameOrNumber)
}

// Lookup is Find for a column that may be absent, and takes no number for a position.
func (t *Table) Lookup(name string) (Column, bool) {
	if cells, ok := t.byName[name]; ok || name == "" {
		return Column{t.view, cells}, ok
	}
	if alike := t.byKey()[store.NameKey(name)]; len(alike) == 1 {
		return Column{t.view, alike[0]}, true
	}
	return Column{}, false
}

// TimeColumn returns the name of the column that puts the rows in time order: the one
// given, or else the only one that holds dates, but for the target. It is "" if none does.
func (t *Table) TimeColumn(given, target string) (string, error) {
	if given != "" {
		column, err := t.Find(given)
		if err != nil {
			return "", err
		}
		return column.Name(), nil
	}
	var names []string
	for _, cells := range t.contents.Columns {
		if cells.Unit == store.Date && cells.Name != target {
			names = append(names, cells.Name)
		}
	}
	if len(names) > 1 {
		return "", option.Errorf("%s has dates in several columns: %s; say which gives the order, as in %s time:%s",
			t.title(), strings.Join(names, ", "), option.Scheme, names[0])
	}
	return append(names, "")[0], nil
}

// Times returns the dates or numbers of a column that has one in every row.
func (t *Table) Times(name string) ([]float64, error) {
	column, err := t.Find(name)
	if err != nil {
		return nil, err
	}
	times, err := column.Floats()
	if row := slices.IndexFunc(times, math.IsNaN); row >= 0 {
		return nil, fmt.Errorf("%s, column %s: the time is missing, so the row has no place in the order", t.Where(row), name)
	}
	return times, err
}

func (t *Table) named(name string) (Column, error) {
	if c, ok := t.Lookup(name); ok {
		return c, c.checkFormulas()
	}
	switch n := len(t.contents.Columns); {
	case n == 0:
		return Column{}, fmt.Errorf("%s has no column %q: it holds only numbered features", t.title(), name)
	case t.contents.Before+t.contents.Rows+t.contents.After == 1 && n > mostNames:
		return Column{}, fmt.Errorf("%s has no column %q: it is one row of %d columns, from %q on; if it is JSON, save an object for each row",
			t.title(), name, n, t.contents.Columns[0].Name)
	case t.contents.HeaderlessColumns > 0:
		return Column{}, fmt.Errorf("%s has no column %q: it has no header, so its columns are %s", t.title(), name, t.listNames())
	default:
		return Column{}, fmt.Errorf("%s has no column %q; its columns are %s", t.title(), name, t.listNames())
	}
}

// mostNames is as many as a message can list without filling the screen.
const mostNames = 100

func (t *Table) listNames() string {
	names := lists.Map(t.contents.Columns, func(cells *store.Cells) string {
		// Quoted only if it has to be, which keeps control codes off the terminal.
		if quoted := quote(cells.Name); quoted != `"`+cells.Name+`"` || strings.Contains(quoted, ",") {
			return quoted
		}
		return cells.Name
	})
	if n := len(names); n > mostNames {
		names = slices.Replace(names, mostNames-1, n-1, fmt.Sprintf("(%d more)", n-mostNames))
	}
	return strings.Join(names, ", ")
}

// quote shows a user's text in a message.
func quote(text string) string { return fmt.Sprintf("%.80q", text) }
