package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/table/internal/store"
)

// A Column is a named sequence of cells. A cell is a number, a word, or missing.
type Column struct {
	view
	cells *store.Cells
}

// Numbers returns a column of amounts, in which NaN is missing. It does not copy values.
func Numbers(name string, values []float64) Column {
	return standalone(&store.Cells{Name: name, Values: values})
}

// Texts returns a column of categories or labels. As in a file, the space around
// a cell is dropped, and "", "NA" and the like are missing.
func Texts(name string, values []string) Column {
	cells := &store.Cells{Name: name, IsText: true}
	for _, text := range values {
		cells.Add(text)
	}
	cells.Finish(len(values))
	return standalone(cells)
}

func standalone(cells *store.Cells) Column {
	return Column{view{contents: &store.Contents{Rows: len(cells.Values)}}, cells}
}

// Name returns the column's name. A column that had none is named by its position: "column3".
func (c Column) Name() string { return c.cells.Name }

// Missing reports whether a row has no value in this column.
func (c Column) Missing(row int) bool { return c.cells.Missing(c.at(row)) }

// Text returns a cell as it was written, or "" if it is missing.
func (c Column) Text(row int) string { return c.cells.Text(c.at(row)) }

func (c Column) where(row int) string {
	if c.cells.Origin != nil {
		return view{c.cells.Origin, c.rows}.where(row)
	}
	return c.view.where(row)
}

func (c Column) value(row int) float64 { return c.cells.Values[c.at(row)] }

// Floats returns the cells as numbers in a new slice, with NaN for the missing ones.
// It fails at the first cell that is a word or infinite.
func (c Column) Floats() ([]float64, error) {
	values, err := c.floats()
	if c.rows == nil {
		values = slices.Clone(values)
	}
	return values, err
}

// floats is Floats for a caller that only reads the result.
func (c Column) floats() ([]float64, error) {
	values := c.cells.Values
	if c.rows != nil {
		values = make([]float64, len(c.rows))
		for row := range values {
			values[row] = c.value(row)
		}
	}
	for row, v := range values {
		if !finite(v) && !c.Missing(row) {
			return nil, c.notANumber(row)
		}
	}
	return values, nil
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

func (c Column) notANumber(row int) error {
	return fmt.Errorf("%s: column %q has %s", c.where(row), c.Name(), whyNotANumber(c.Text(row)))
}

func (c Column) countMissing() (n int) {
	for row := range c.len() {
		if c.Missing(row) {
			n++
		}
	}
	return n
}

func (c Column) hasWords() bool {
	for row := range c.len() {
		if c.cells.IsWord(c.at(row)) {
			return true
		}
	}
	return false
}

// gather returns cells that hold just the rows in view.
func (c Column) gather() *store.Cells {
	if c.rows == nil {
		return c.cells
	}
	cells := &store.Cells{Name: c.Name(), Unnamed: c.cells.Unnamed, IsText: c.cells.IsText, Notation: c.cells.Notation}
	for row := range c.rows {
		cells.Add(c.Text(row))
	}
	cells.Finish(len(c.rows))
	return cells
}

// A level is one spelling that occurs in a column.
type level struct {
	text     string
	value    float64 // NaN for a word
	firstRow int
	count    int
}

// levels returns the column's levels in order of appearance, and for each row
// the position of its level, or -1 if the cell is missing.
func (c Column) levels() (levels []level, of []int) {
	of = make([]int, c.len())
	byKey, byText := map[store.Key]int{}, map[string]int{}
	for row := range of {
		if c.Missing(row) {
			of[row] = -1
			continue
		}
		key := c.cells.Key(c.at(row))
		k, known := byKey[key]
		if !known {
			text := c.Text(row)
			if k, known = byText[text]; !known {
				k = len(levels)
				levels = append(levels, level{text: text, value: c.value(row), firstRow: row})
				byText[text] = k
			}
			byKey[key] = k
		}
		levels[k].count++
		of[row] = k
	}
	return levels, of
}

// ordered returns the spellings of levels, by value if all are numbers and otherwise by text.
func ordered(levels []level) []string {
	numeric := !slices.ContainsFunc(levels, func(l level) bool { return math.IsNaN(l.value) })
	levels = slices.SortedFunc(slices.Values(levels), func(a, b level) int {
		if numeric && a.value != b.value {
			return cmp.Compare(a.value, b.value)
		}
		return cmp.Compare(a.text, b.text)
	})
	texts := make([]string, len(levels))
	for k, l := range levels {
		texts[k] = l.text
	}
	return texts
}
