package read

import (
	"slices"
	"strings"

	"github.com/nadir/nadir/table/internal/store"
)

// A layout is how delimited text or a sheet is arranged.
type layout struct {
	width     int
	header    []string // nil if there is none
	firstLine int      // where the data may start
	notations []store.Notation
	caveats   []string
	continues bool // in another rank's share
}

// A row is a record of the sample, with its cells trimmed.
type row struct {
	cells []string
	line  int
}

func newRow(cells []string, line int) row {
	r := row{make([]string, len(cells)), line}
	for j, cell := range cells {
		r.cells[j] = strings.TrimSpace(cell)
	}
	return r
}

// arrange finds the layout from the first rows. A sheet's delimiter is 0.
func (o Options) arrange(rows []row, delimiter rune) (*layout, error) {
	if len(rows) == 0 {
		return nil, errNoRows
	}
	usual, _ := usualWidth(rows)
	switch first := rows[0].cells; {
	case len(first) == usual+1 && first[0] == "#": // from numpy.savetxt
		rows[0].cells = first[1:]
	case len(first) == usual-1 && usual > 2 && delimiter != ',' && o.Header != NoHeader && startWithRowNames(rows): // from R's write.table
		rows[0].cells = slices.Insert(first, 0, "")
	}
	judge := headerJudge{o, store.NewMissing(o.Missing)}
	rows = skipTitles(rows, usual, judge)
	first := rows[0]
	l := &layout{width: len(first.cells), firstLine: first.line}
	isHeader, err := judge.isHeader(rows)
	if err != nil {
		return nil, err
	}
	if isHeader {
		rows = rows[1:]
		l.header = fitHeader(first.cells, rows, usual)
		l.width, l.firstLine = len(l.header), first.line+1
	}
	rows = ofWidth(rows, l.width)
	l.notations = inferNotations(rows, l.width, o.Decimal)
	l.settleUnmarked(rows, delimiter == ';', o.Like != nil && o.Like.DecimalComma)
	return l, nil
}

// startWithRowNames reports whether the rows after the first are numbered 1, 2, 3.
func startWithRowNames(rows []row) bool {
	previous, closed := 0.0, false
	for _, r := range rows[1:] {
		n, ok := store.Parse(r.cells[0])
		if !ok || !whole(n) || n <= previous || previous == 0 && n != 1 {
			return false
		}
		previous, closed = n, closed || r.cells[len(r.cells)-1] != ""
	}
	return closed // or the rows only end in a separator
}

// usualWidth returns the commonest number of cells in a row, and how many rows have it.
func usualWidth(rows []row) (width, count int) {
	counts := map[int]int{}
	for _, r := range rows {
		w := len(r.cells)
		if counts[w]++; counts[w] > count || counts[w] == count && w > width {
			width, count = w, counts[w]
		}
	}
	return width, count
}

func ofWidth(rows []row, width int) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return len(r.cells) != width })
}

// skipTitles drops the titles and notes above the table.
func skipTitles(rows []row, width int, judge headerJudge) []row {
	fullest := 0
	for _, r := range ofWidth(rows, width) {
		fullest = max(fullest, filled(r.cells))
	}
	// Mostly empty rows could be data, and are titles only if a header follows them.
	full := slices.IndexFunc(rows, func(r row) bool { return len(r.cells) == width && 2*filled(r.cells) > fullest })
	if full > 0 && judge.followsTitle(rows[full-1], rows[full:]) {
		return rows[full:]
	}
	for len(rows) > 1 && judge.isLoneTitle(rows, width) {
		rows = rows[1:]
	}
	return rows
}

// fitHeader gives a header the width of the rows, if they differ only by closing separators.
func fitHeader(header []string, rows []row, width int) []string {
	if len(header) >= width {
		if filled(header[width:]) == 0 {
			return header[:width]
		}
		return header
	}
	for _, r := range ofWidth(rows, width) {
		if filled(r.cells[len(header):]) > 0 {
			return header
		}
	}
	return append(header, make([]string, width-len(header))...)
}
