package read

import (
	"slices"

	"github.com/xuri/excelize/v2"

	"github.com/nadir/nadir/table/internal/store"
)

// A columnTypes holds the last line on which a sheet's column has each type of cell,
// so that those of the titles and the header can be set aside later.
type columnTypes struct {
	numbers, strings, declaredStrings int
	// Of the formulas: one with no result, one whose result is 0, and one with any other.
	noResult, zero, otherResult int
}

// note takes a cell's value as it is stored.
func (c *columnTypes) note(t cellType, f cellFormat, value string, line int) {
	switch {
	case !t.formula:
	case value == "" && (!t.text || !t.hasResult):
		c.noResult = line
	case value == "0":
		c.zero = line
	default:
		c.otherResult = line
	}
	switch _, isNumber := store.Parse(value); {
	case value == "" || t.truth:
	case !t.text && isNumber:
		c.numbers = line
	case f == textFormat:
		c.declaredStrings = line
	default:
		c.strings = line
	}
}

// asksToBeWorkedOut reports whether a program wrote the book, and no spreadsheet has saved it since.
func asksToBeWorkedOut(book *excelize.File) bool {
	properties, _ := book.GetCalcProps() // the workbook's part has been read
	return properties.FullCalcOnLoad != nil && *properties.FullCalcOnLoad
}

// declare gives the columns the types of their cells from a line on.
func (s *sheet) declare(columns []*store.Cells, line int, version1 bool) {
	// Some programs write every cell as text, which then says nothing.
	typed := slices.ContainsFunc(s.types, func(c columnTypes) bool { return c.numbers >= line })
	for k, c := range s.types[s.left:s.right] {
		if k >= len(columns) {
			break
		}
		switch cells := columns[k]; {
		// XlsxWriter saves 0 for the result of a formula, unless it is told the true one.
		case c.noResult >= line || s.fresh && c.zero >= line && c.otherResult < line:
			cells.Type = store.Formulas
		case version1:
		case c.numbers >= line:
			cells.Type = store.Numbers
		case c.declaredStrings >= line && c.strings < line && typed:
			cells.Type = store.Strings
		case c.strings >= line && typed:
			cells.Type = store.LooseStrings
		}
	}
}

// settleNotations finds the decimal mark from the columns of text alone. Numbers that
// the sheet stores as such say nothing of it, and must not follow it.
func (s *sheet) settleNotations(l *layout, o Options) {
	if o.Decimal != "" || o.version1() {
		l.notations = inferNotations(nil, l.width, o.Decimal)
		return
	}
	isStored := func(k int) bool { return s.types[s.left+k].numbers >= l.firstLine }
	rows := slices.DeleteFunc(s.sample(), func(r row) bool { return r.line < l.firstLine })
	for _, r := range rows {
		for k := range r.cells {
			if isStored(k) {
				r.cells[k] = ""
			}
		}
	}
	l.notations = inferNotations(rows, l.width, "")
	l.settleUnmarked(rows, false, o.Like != nil && o.Like.DecimalComma)
	for k := range l.notations {
		if isStored(k) {
			l.notations[k] = store.Plain
		}
	}
}
