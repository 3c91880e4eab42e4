package read

import (
	"context"
	"slices"
	"strings"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/table/internal/store"
)

// findNotations sets the notations from some rows of data.
func (l *layout) findNotations(rows []row, o Options) {
	l.notations = inferNotations(rows, l.width, o.Decimal)
	l.guessNotations(rows, l.semicolons, o.model().DecimalComma)
}

// inferNotations chooses how to read each column's numbers. 1,5 and 1.5 show the
// decimal mark, but 1,500 and 1.500 do not. A column that does not show it follows
// the other columns if they agree, and otherwise takes plain numbers only.
func inferNotations(rows []row, width int, decimal string) []store.Notation {
	if decimal != "" {
		return slices.Repeat([]store.Notation{givenNotation(decimal)}, width)
	}
	shown := make([]marks, width)
	kernel.Parallel(context.Background(), width, func(j int) { shown[j] = marksShown(rows, j) })
	var all marks
	for _, m := range shown {
		all = marks{all.point || m.point, all.comma || m.comma}
	}
	notations := make([]store.Notation, width)
	for j, m := range shown {
		if m == (marks{}) && (!all.comma || !mayBeThousands(rows, j, ",")) {
			m = all
		}
		switch m {
		case marks{point: true}:
			notations[j] = store.Point
		case marks{comma: true}:
			notations[j] = store.Comma
		}
	}
	return notations
}

func givenNotation(decimal string) store.Notation {
	return map[string]store.Notation{".": store.Point, ",": store.Comma}[decimal]
}

// guessNotations chooses the notations of a file in which no cell shows the decimal mark.
// Semicolons, or training, suggest a comma, and then 1.500 is in doubt.
func (l *layout) guessNotations(rows []row, semicolons, trainedOnCommas bool) {
	if slices.ContainsFunc(l.notations, func(n store.Notation) bool { return n != store.Plain }) {
		return
	}
	for j := range l.notations {
		points := slices.ContainsFunc(rows, func(r row) bool { return hasPoint(r.cells[j]) })
		switch {
		case points && (semicolons || trainedOnCommas || mayBeThousands(rows, j, ".")):
			l.notations[j] = store.Strict
		case trainedOnCommas && !mayBeThousands(rows, j, ","):
			l.notations[j] = store.Comma
		case semicolons && !slices.ContainsFunc(rows, func(r row) bool { return strings.Contains(r.cells[j], ",") }):
			l.notations[j] = store.Strict // for the rows after the sample
		}
	}
}

// marks says which decimal marks are certainly in use.
type marks struct{ point, comma bool }

// marksShown returns the marks in a column, or none if it is mostly words.
func marksShown(rows []row, column int) (m marks) {
	lead := 0 // of numbers over words
	for i := 0; i < len(rows) && lead+len(rows)-i > 0; i++ {
		cell := rows[i].cells[column]
		if store.IsDigits(cell) {
			lead++
			continue
		}
		cell = store.StripSymbol(cell)
		_, point := store.Point.Parse(cell)
		comma := false
		if !point || !m.point { // or else it could show nothing new
			_, comma = store.Comma.Parse(cell)
		}
		m = marks{m.point || point && !comma, m.comma || comma && !point}
		if point || comma {
			lead++
		} else if !store.IsMissing(cell) {
			lead--
		}
	}
	if lead <= 0 {
		return marks{}
	}
	return m
}

// mayBeThousands reports whether a column has cells such as 955 beside cells such as
// 1,360, which make an unlikely pair if the mark is a decimal one.
func mayBeThousands(rows []row, column int, mark string) bool {
	var hundreds, marked bool
	for _, r := range rows {
		cell := store.StripSymbol(r.cells[column])
		if strings.Contains(cell, mark) {
			marked = marked || store.IsNumber(cell)
		} else if value, plain := store.Parse(cell); plain && value >= 100 {
			hundreds = true
		}
	}
	return hundreds && marked
}

// hasPoint reports whether a cell is a number with a point in it.
func hasPoint(cell string) bool { return strings.Contains(cell, ".") && store.IsNumber(cell) }

// A lateSample gathers, as they arrive, the rows that a file's sample would have had.
// It keeps only those with a form of number that is new to its column.
type lateSample struct {
	rows  []row
	forms map[numberForm]bool
	size  int // in bytes, of all the rows
}

// A numberForm has what a number can show of its column's notation.
type numberForm struct {
	column   int
	has      marks
	readWith marks
	hundreds bool
}

func newLateSample(l *layout, early []row) *lateSample {
	s := &lateSample{forms: map[numberForm]bool{}}
	s.rows = lists.Filter(ofWidth(early, l.width), func(r row) bool { return r.line >= l.firstLine })
	for _, r := range s.rows {
		s.note(r.cells)
	}
	return s
}

// add reports whether it kept the row.
func (s *lateSample) add(cells []string, line int) bool {
	if s.size > smallestSample || !s.note(cells) {
		return false
	}
	s.rows = append(s.rows, row{cells: lists.Map(cells, strings.TrimSpace), line: line})
	return true
}

func (s *lateSample) note(cells []string) (isNew bool) {
	for j, cell := range cells {
		s.size, cell = s.size+len(cell)+1, store.StripSymbol(strings.TrimSpace(cell))
		value, point := store.Point.Parse(cell)
		_, comma := store.Comma.Parse(cell)
		form := numberForm{j, marks{strings.Contains(cell, "."), strings.Contains(cell, ",")}, marks{point, comma}, value >= 100}
		if (point || comma) && !s.forms[form] {
			s.forms[form], isNew = true, true
		}
	}
	return isNew
}

// misread returns a row, before the last, whose cell could have two values, and loses in the new notation the one that it had.
func (s *lateSample) misread(column int, before, now store.Notation) (row, bool) {
	for _, r := range s.rows[:len(s.rows)-1] {
		cell := store.StripSymbol(r.cells[column])
		_, point := store.Point.Parse(cell)
		_, comma := store.Comma.Parse(cell)
		was, wasNumber := before.Parse(cell)
		if is, isNumber := now.Parse(cell); point && comma && wasNumber && (!isNumber || is != was) {
			return r, true
		}
	}
	return row{}, false
}
