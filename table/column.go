package table

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/option"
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

// Texts returns a column of cells that are read as in a file: the space around them is dropped,
// "", "NA" and the like are missing, and dates, times, prices, percentages and measures are numbers.
// Unlike in a file, [Learn] takes bare numbers such as "7" for levels, and a target's cells for labels.
func Texts(name string, values []string) Column {
	cells := &store.Cells{Name: name, IsText: true}
	for _, text := range values {
		cells.Add(text)
	}
	cells.Finish(len(values))
	cells.Interpret(store.Hints{})
	return standalone(cells)
}

// MissingSpellings lists the texts that always stand for a missing cell.
func MissingSpellings() []string { return slices.Clone(store.UsualMissing) }

func standalone(cells *store.Cells) Column {
	return Column{view{contents: &store.Contents{Rows: len(cells.Values)}}, cells}
}

// Name returns the column's name. A column that had none is named by its position: "column3".
func (c Column) Name() string { return c.cells.Name }

// Missing reports whether a row has no value in this column.
func (c Column) Missing(row int) bool { return c.cells.Missing(c.at(row)) }

// Text returns a cell as it was written, or "" if it is missing.
func (c Column) Text(row int) string { return c.cells.Text(c.at(row)) }

// Written is Text, but keeps spellings such as NA and 1.5e3 if the table was read verbatim.
func (c Column) Written(row int) string {
	if len(c.cells.Written) > 0 {
		return c.cells.Written[c.at(row)]
	}
	return c.Text(row)
}

// StoredAs returns the type that [Column.Written] spells, if the column was read verbatim from Parquet or Arrow.
// It is one of Arrow's names: bool, int64, uint64, float32, float64, date32, timestamp[us] or timestamp[ns],
// the last two also as timestamp[us, tz=UTC]. A narrower type has the name of a wider one, and any other has none.
func (c Column) StoredAs() string { return c.cells.StoredAs }

func (c Column) where(row int) string {
	if c.cells.Origin != nil {
		return view{contents: c.cells.Origin, rows: c.rows}.where(row)
	}
	return c.view.where(row)
}

func (c Column) value(row int) float64 { return c.cells.Values[c.at(row)] }

// Floats returns the cells as numbers in a new slice, with NaN for the missing ones.
// It fails at the first cell that is a word or infinite.
func (c Column) Floats() ([]float64, error) {
	if _, err := c.scanNumbers(); err != nil {
		return nil, err
	}
	values := make([]float64, c.len())
	for row := range values {
		values[row] = c.value(row)
	}
	return values, nil
}

// scanNumbers counts the missing cells, and fails at any other that is no finite number.
func (c Column) scanNumbers() (missing int, err error) {
	if err := c.doubt(); err != nil {
		return 0, err
	}
	for row := range c.len() {
		if finite(c.value(row)) {
			continue
		}
		if !c.Missing(row) {
			return 0, c.notANumber(row)
		}
		missing++
	}
	return missing, nil
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

func (c Column) notANumber(row int) error {
	text := c.Text(row)
	return option.Errorf("%s: column %q has %s, %s", c.where(row), c.Name(), quote(text), whyNotANumber(text))
}

// doubt names the cell, if there is one, that keeps a column of dates or amounts from being read.
func (c Column) doubt() error {
	d := c.cells.Doubt
	if d == nil {
		return c.checkFormulas()
	}
	c.rows = nil // the cell need not be in view
	why := d.Text()
	if cause, _, advises := strings.Cut(d.Why, ";"); advises && c.cells.IsText { // no option of package read applies
		why = option.Sprintf("%s; write the cells alike, and dates as 2024-01-31", cause)
	}
	return option.Errorf("%s: column %q has %s, %s", c.where(d.Row), c.Name(), quote(c.Text(d.Row)), why)
}

func (c Column) countMissing() int {
	return count(c.len(), func(row int) bool { return c.cells.Missing(c.at(row)) })
}

// anyWords reports whether some cell of the whole column is a word.
func (c Column) anyWords() bool {
	return c.anywhere(first(c.len(), func(row int) bool { return c.cells.IsWord(c.at(row)) }) >= 0)
}

var errFormulas = errors.New("formulas that were never worked out; " +
	"open the workbook in a spreadsheet, recalculate it and save it")

// checkFormulas refuses a column whose values are not in its workbook.
func (c Column) checkFormulas() error {
	if c.cells.Type != store.Formulas {
		return nil
	}
	return fmt.Errorf("%s: column %q has %w", c.title(), c.Name(), errFormulas)
}

// first returns the least i below n for which something holds, or -1.
func first(n int, holds func(i int) bool) int {
	for i := range n {
		if holds(i) {
			return i
		}
	}
	return -1
}

// count returns for how many i below n something holds.
func count(n int, holds func(i int) bool) (total int) {
	for i := range n {
		if holds(i) {
			total++
		}
	}
	return total
}

// interrupted reports, at every few thousandth step of a loop, whether ctx has ended.
func interrupted(ctx context.Context, step int) bool { return step%4096 == 4095 && ctx.Err() != nil }
