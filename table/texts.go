package table

import (
	"slices"
	"strings"

	"github.com/nadir/nadir/table/internal/store"
)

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

// givenAsLevels reports whether the column came from [Texts] and holds no dates or amounts, or its file declares levels.
func (c Column) givenAsLevels() bool {
	return c.cells.IsText && !c.anywhere(c.cells.Interpreted) || c.declaredLevels()
}

// asInTraining reads cells with what training knew, as package read does when it is given the encoding.
func (e *Encoding) asInTraining(f *Field, cells *store.Cells) *store.Cells {
	readAlike := cells.Interpreted && cells.Doubt == nil && cells.Reading == f.reading() && len(e.Missing) == 0
	switch {
	case !f.numeric():
		return cells.Without(e.missing)
	case cells.IsText && !readAlike:
		texts := make([]string, len(cells.Values))
		for i := range texts {
			texts[i] = cells.Text(i)
		}
		read := e.read(f, texts...)
		read.Name = cells.Name
		return read
	case f.Unit != "" && cells.Doubt == nil && cells.Spellings.Len() > 0 && (cells.Unit == "" || cells.FirstYear != f.FirstYear):
		// The file was read without the encoding, and its own cells showed another century, or no unit.
		order := cells.Order
		cells = cells.Uninterpreted().Without(e.missing)
		cells.Interpret(store.Hints{Order: order, Trained: new(f.reading())})
		return cells
	default:
		return f.withBooleans(cells.Keeping(nil).Without(e.missing))
	}
}

// read takes texts for the cells of a numeric field.
func (e *Encoding) read(f *Field, texts ...string) *store.Cells {
	cells := &store.Cells{Name: f.Name, IsText: true}
	if e.DecimalComma && !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, ",") }) {
		cells.Notation = store.Strict
	}
	for _, text := range texts {
		cells.Add(text)
	}
	cells = cells.Without(e.missing)
	cells.Interpret(store.Hints{Trained: new(f.reading())})
	return f.withBooleans(cells.Keeping(nil))
}

func (f *Field) reading() store.Reading {
	return store.Reading{Unit: store.Unit(f.Unit), Order: store.DateOrder(f.DateOrder), FirstYear: f.FirstYear}
}

func (f *Field) setReading(r store.Reading) {
	f.Unit, f.DateOrder, f.FirstYear = string(r.Unit), string(r.Order), r.FirstYear
}
