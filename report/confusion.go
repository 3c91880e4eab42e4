package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/nadir/nadir/report/internal/plot"
)

// A shadedTable has a row for each true class.
type shadedTable struct {
	Head  []string
	Rows  []shadedRow
	Terse bool // the names need little room
}

type shadedRow struct {
	Key, Name string // the key heads the column in place of the name, if names would not fit
	Cells     []cell
}

type cell struct {
	Text string
	Heat int
}

// A confusionMatrix has the weight of the rows of each true and predicted class. It is sparse, since classes may be thousands.
type confusionMatrix struct {
	classes []string
	cells   map[pair]float64
	totals  []float64 // of the true classes
}

type pair struct{ truth, predicted int }

// The most classes that fit a phone as a table, and as a picture.
const mostInTable, mostInPicture = 10, 250

func (c classified) confusion() []figure {
	t := confusionMatrix{c.classes, map[pair]float64{}, make([]float64, len(c.classes))}
	for row, class := range c.Predicted() {
		y := c.Y[row]
		t.cells[pair{int(y), class}] += c.weight(row)
		t.totals[int(y)] += c.weight(row)
	}
	switch {
	case len(c.classes) <= mostInTable:
		return []figure{t.table()}
	case len(c.classes) <= mostInPicture:
		return []figure{t.picture(), t.mistakes()}
	default:
		return []figure{t.mistakes()}
	}
}

// heats are the shares of a true class at which the shade deepens.
var heats = []float64{0, 0.1, 0.25, 0.5}

func (t confusionMatrix) share(at pair) float64 { return t.cells[at] / t.totals[at.truth] }

func (t confusionMatrix) heat(at pair) int {
	heat, _ := slices.BinarySearch(heats, t.share(at))
	return heat
}

func (t confusionMatrix) table() figure {
	const room = 30 // characters across the cells
	width := room/len(t.classes) - 1
	fits := func(text string) bool { return len([]rune(text)) <= max(width, 3) }
	keyed := slices.ContainsFunc(t.classes, func(class string) bool { return !fits(visible(name(class))) })
	counted := true
	for _, weight := range t.cells {
		counted = counted && fits(number(weight, 3))
	}
	m := &shadedTable{Terse: !keyed && width < 5}
	for truth, class := range t.classes {
		row := shadedRow{Name: shorten(name(class), 26)}
		if keyed {
			row.Key = string(rune('A' + truth))
		}
		for predicted := range t.classes {
			at := pair{truth, predicted}
			text := number(t.cells[at], 3)
			if !counted && t.cells[at] > 0 {
				text = strconv.FormatFloat(100*t.share(at), 'f', 0, 64)
				if text == "0" {
					text = "<1"
				}
			}
			row.Cells = append(row.Cells, cell{text, t.heat(at)})
		}
		m.Head, m.Rows = append(m.Head, cmp.Or(row.Key, row.Name)), append(m.Rows, row)
	}
	caption := "Rows by their predicted class. The shade is the share of the true class."
	if !counted {
		caption = "Percentages of each true class, by the predicted class."
	}
	return figure{Title: "Confusion matrix", Caption: caption, Matrix: m}
}

func (t confusionMatrix) picture() figure {
	const faintest = 0.02 // smaller shares are not drawn, which limits the cells in a row
	end := float64(len(t.classes)) + 0.5
	chart := plot.Chart{
		X: plot.Axis{Title: "Predicted class, by its place in order", Whole: true, Min: 0.5, Max: end},
		Y: plot.Axis{Title: "True class", Whole: true, Min: 0.5, Max: end, Reversed: true}, Class: "cells",
	}
	cells := t.sorted()
	for heat, from := range heats {
		var squares []plot.Point
		for _, at := range cells {
			if x, y := float64(at.predicted)+0.5, float64(at.truth)+0.5; t.heat(at) == heat+1 && t.share(at) > faintest {
				squares = append(squares, plot.Point{X: x, Y: y}, plot.Point{X: x + 1, Y: y}, plot.Point{X: x + 1, Y: y + 1}, plot.Point{X: x, Y: y + 1}, plot.Break)
			}
		}
		chart.Add(fmt.Sprintf("over %g%%", 100*max(from, faintest)), plot.Area, fmt.Sprintf("k%d heat%d", heat, heat+1), squares...)
	}
	return figure{Title: "Confusion matrix", Caption: "The shade is the share of the true class.", Chart: chart.Draw()}
}

// sorted lists the cells that have rows, the heaviest first.
func (t confusionMatrix) sorted() []pair {
	return slices.SortedFunc(maps.Keys(t.cells), func(a, b pair) int {
		return cmp.Or(cmp.Compare(t.cells[b], t.cells[a]), a.truth-b.truth, a.predicted-b.predicted)
	})
}

func (t confusionMatrix) mistakes() figure {
	const most = 10
	list := &listing{Head: []string{"True → predicted", "Rows", "Of the true class"}}
	for _, at := range t.sorted() {
		if at.truth != at.predicted && len(list.Rows) < most {
			list.Rows = append(list.Rows, []string{
				name(t.classes[at.truth]) + " → " + name(t.classes[at.predicted]), number(t.cells[at], 3), number(100*t.share(at), 2) + "%",
			})
		}
	}
	if list.Rows == nil {
		return figure{Title: "Commonest mistakes", Caption: "There were none."}
	}
	return figure{Title: "Commonest mistakes", Table: list}
}
