package read

import (
	"bytes"

	"github.com/xuri/excelize/v2"

	"github.com/nadir/nadir/table/internal/store"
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

var mergedRange = store.Pattern(`mergeCell\s+ref=["'](\w+):(\w+)`)

// findMerges reads the sheet's XML, because excelize would decode every cell to
// list them, and then compare each pair.
func findMerges(sheet []byte) merges {
	m := merges{map[int][]merge{}, map[int]merge{}}
	_, rest, _ := bytes.Cut(sheet, []byte("mergeCells"))
	for _, corners := range mergedRange().FindAllSubmatch(rest, -1) {
		column, first, errFirst := excelize.CellNameToCoordinates(string(corners[1]))
		_, last, errLast := excelize.CellNameToCoordinates(string(corners[2]))
		if errFirst == nil && errLast == nil && last > first {
			m.byFirstLine[first] = append(m.byFirstLine[first], merge{column: column - 1, lastLine: last})
		}
	}
	return m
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
