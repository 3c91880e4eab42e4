package read

import (
	"context"
	"slices"
	"strings"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/table/internal/store"
)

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
