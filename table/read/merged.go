package read

import (
	"strings"

	"github.com/xuri/excelize/v2"
)

// A merge is a cell that spans several rows. A sheet stores its value in the first alone.
type merge struct {
	column, lastLine int
	value            string
}

// merges gives each row the merged cells that reach down into it.
type merges struct {
	byFirstLine map[int][]merge
	open        map[int]merge // by column
}

// add takes a range such as A2:B4. Excelize would decode every cell to list them, and then compare each pair.
func (m merges) add(cells string) {
	from, to, _ := strings.Cut(cells, ":")
	column, first, errFirst := excelize.CellNameToCoordinates(from)
	_, last, errLast := excelize.CellNameToCoordinates(to)
	if errFirst == nil && errLast == nil && last > first {
		m.byFirstLine[first] = append(m.byFirstLine[first], merge{column: column - 1, lastLine: last})
	}
}

// fill takes the rows in order. An empty one stays empty.
func (m merges) fill(cells []string, line int) []string {
	if filled(cells) == 0 {
		return cells
	}
	for column, above := range m.open {
		if line > above.lastLine {
			delete(m.open, column)
			continue
		}
		cells = append(cells, make([]string, max(0, column+1-len(cells)))...)
		cells[column] = above.value
	}
	for _, starting := range m.byFirstLine[line] {
		if starting.column < len(cells) {
			starting.value = cells[starting.column]
			m.open[starting.column] = starting
		}
	}
	return cells
}
