package read

import (
	"slices"
	"strings"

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
	var all marks
	for j := range shown {
		shown[j] = marksShown(rows, j)
		all = marks{all.point || shown[j].point, all.comma || shown[j].comma}
	}
	notations := make([]store.Notation, width)
	for j, m := range shown {
		if m == (marks{}) && (!all.comma || !mayBeThousands(rows, j)) {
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

// followCommas reads a file that shows no decimal mark with that of training, a comma.
// A cell such as 1.500 stays in doubt, since the file may come from elsewhere.
func (l *layout) followCommas(rows []row) error {
	if slices.ContainsFunc(l.notations, func(n store.Notation) bool { return n != store.Plain }) {
		return nil
	}
	for j := range l.notations {
		for _, r := range rows {
			if cell := r.cells[j]; strings.Contains(cell, ".") && isNumber(cell) {
				return atLine(r.line, "training had decimal commas, so the point in %.40q could mark thousands; give the decimal mark to --decimal", cell)
			}
		}
		if !mayBeThousands(rows, j) {
			l.notations[j] = store.Comma
		}
	}
	return nil
}

// marks says which decimal marks are certainly in use.
type marks struct{ point, comma bool }

// marksShown returns the marks in a column, or none if it is mostly words.
func marksShown(rows []row, column int) (m marks) {
	lead := 0 // of numbers over words
	for _, r := range rows {
		cell := store.Undress(r.cells[column])
		_, point := store.Point.Parse(cell)
		_, comma := store.Comma.Parse(cell)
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
// 1,360, which make an unlikely pair if the comma is a decimal mark.
func mayBeThousands(rows []row, column int) bool {
	var hundreds, commas bool
	for _, r := range rows {
		cell := store.Undress(r.cells[column])
		value, plain := store.Parse(cell)
		hundreds = hundreds || plain && value >= 100
		commas = commas || !plain && isNumber(cell) && strings.Contains(cell, ",")
	}
	return hundreds && commas
}
