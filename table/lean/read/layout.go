package read

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table/internal/codec"
	"github.com/nadir/nadir/table/internal/store"
)

// A layout is how delimited text or a sheet is arranged.
type layout struct {
	width      int
	header     []string // nil if there is none
	rowNames   bool     // the first column holds row names
	firstLine  int      // where the data may start
	notations  []store.Notation
	caveats    []string
	semicolons bool        // separate the cells
	late       *lateSample // nil unless the notations may yet change
	continues  bool        // the rows go on beyond the portion that is read
}

// A row is a record of the sample, with its cells trimmed.
type row struct {
	cells  []string
	line   int
	quoted bool // some cell is in quotes
}

// arrange finds the layout from the first rows. A sheet's delimiter is 0.
func (o Options) arrange(rows []row, delimiter rune) (*layout, error) {
	if len(rows) == 0 {
		return nil, codec.ErrNoRows
	}
	usual, _ := usualWidth(rows)
	if first := rows[0].cells; len(first) == usual+1 && first[0] == "#" { // from numpy.savetxt
		rows[0].cells = first[1:]
	}
	sniffer := headerSniffer{o, store.NewMissing(o.Missing)}
	rows = sniffer.skipTitles(rows, usual, delimiter)
	rowNames := sniffer.hasRowNames(rows, usual, delimiter)
	l := &layout{rowNames: rowNames, firstLine: rows[0].line, semicolons: delimiter == ';'}
	if rowNames {
		if !rows[0].quoted {
			l.caveats = []string{"the header is one name short, so each row's first cell was taken for its name; " +
				"if it is another name that is missing, add it"}
		}
		rows[0], sniffer.Header = withBlankCorner(rows[0]), WithHeader
	}
	l.width = len(rows[0].cells)
	isHeader, err := sniffer.isHeader(rows)
	if isHeader {
		rows, err = l.takeHeader(rows, usual, sniffer)
	}
	if err != nil {
		return nil, err
	}
	l.findNotations(ofWidth(rows, l.width), o)
	return l, nil
}

// takeHeader names the columns after the first row, and returns the rows of data.
func (l *layout) takeHeader(rows []row, width int, sniffer headerSniffer) ([]row, error) {
	if isOneShort(rows, width) {
		return nil, atLine(rows[1].line, "the row has %d cells, but the header has %d%s", width, width-1,
			cmp.Or(whySplit(rows[1].cells), "; if the first cells are row names, add a name for them to the header"))
	}
	l.header = fitHeader(rows[0].cells, rows[1:], width)
	l.width, l.firstLine = len(l.header), rows[0].line+1
	data := ofWidth(rows[1:], l.width)
	units, err := sniffer.startsWithUnits(l.header, data)
	if !units || data[0].line != rows[1].line {
		return data, err
	}
	l.firstLine = data[0].line + 1
	l.caveats = append(l.caveats, fmt.Sprintf("line %d was taken for a second header, of units, and skipped", data[0].line))
	return data[1:], nil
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
	return lists.Filter(rows, func(r row) bool { return len(r.cells) == width })
}

// skipTitles drops the titles and notes above the table.
func (h headerSniffer) skipTitles(rows []row, width int, delimiter rune) []row {
	fullest := 0
	for _, r := range ofWidth(rows, width) {
		fullest = max(fullest, codec.Filled(r.cells))
	}
	// Mostly empty rows could be data, and are titles only if a header follows them.
	full := slices.IndexFunc(rows, func(r row) bool { return len(r.cells) == width && 2*codec.Filled(r.cells) > fullest })
	if full > 0 && h.followsTitle(rows[full-1], rows[full:]) {
		return rows[full:]
	}
	for len(rows) > 1 && h.isLoneTitle(rows, width) && !h.hasRowNames(rows, width, delimiter) {
		rows = rows[1:]
	}
	return rows
}

// fitHeader gives a header the width of the rows, if they differ only by closing separators.
func fitHeader(header []string, rows []row, width int) []string {
	if len(header) >= width {
		if codec.Filled(header[width:]) == 0 {
			return header[:width]
		}
		return header
	}
	for _, r := range ofWidth(rows, width) {
		if codec.Filled(r.cells[len(header):]) > 0 {
			return header
		}
	}
	return append(header, make([]string, width-len(header))...)
}

// hasRowNames reports whether the first row is a header that leaves a column of row names
// unnamed, as R's write.table does. The other rows have the given width.
func (h headerSniffer) hasRowNames(rows []row, width int, delimiter rune) bool {
	if !isOneShort(rows, width) || whySplit(rows[1].cells) != "" && !rows[1].quoted {
		return false
	}
	header, body := rows[0], ofWidth(rows[1:], width)
	// R quotes both kinds of name by default. Without that, one cell is more likely a title,
	// and among whole numbers a comma too many may be a decimal mark.
	quoted := header.quoted && body[0].quoted
	hasDecimals := func(r row) bool { return slices.ContainsFunc(r.cells, hasPoint) }
	if !quoted && (width == 2 || delimiter == ',' && !slices.ContainsFunc(body, hasDecimals)) {
		return false
	}
	seen := map[string]bool{}
	for _, r := range body {
		name := r.cells[0]
		if value, ok := store.ParseAny(name); name == "" || seen[name] || ok && !isInteger(value) && !quoted {
			return false
		}
		seen[name] = true
	}
	if quoted && h.Header == DetectHeader && h.model().Headerless == nil {
		return true // also if the names are numbers
	}
	isHeader, _ := h.isHeader(slices.Insert(body, 0, withBlankCorner(header)))
	return isHeader
}

// isOneShort reports whether the first row has a cell fewer than those after it, which do not just end in a separator.
func isOneShort(rows []row, width int) bool {
	return len(rows) > 1 && len(rows[0].cells) == width-1 && len(rows[1].cells) == width &&
		slices.ContainsFunc(rows, func(r row) bool { return len(r.cells) == width && r.cells[width-1] != "" })
}

func withBlankCorner(header row) row {
	header.cells = append([]string{""}, header.cells...)
	return header
}

// startsWithUnits reports whether the first of the rows below a header is a second header, as of units.
// Such a row has no value of its own: only blanks, and words that do not occur again, some of them above numbers.
func (h headerSniffer) startsWithUnits(header []string, rows []row) (bool, error) {
	if len(rows) < 2 || slices.ContainsFunc(rows[0].cells, isValue) || repeats(header, rows[0].cells) {
		return false, nil
	}
	var units []string
	var inTheWay, couldBeLevel bool // some word is in a column that must hold numbers, or in a model's category
	for j, cell := range rows[0].cells {
		if h.missing.HasText(cell) {
			continue
		}
		levels, used := h.trainedLevels(header[j])
		couldBeLevel = couldBeLevel || levels != nil
		switch p := h.profile(rows[1:], j); {
		case p.words[cell] || slices.Contains(levels, cell):
			return false, nil
		case p.cells > 0 && len(p.numbers)+p.formatted == p.cells:
			units, inTheWay = append(units, cell), inTheWay || used && levels == nil
		}
	}
	switch {
	case units == nil || couldBeLevel && !inTheWay:
		return false, nil
	case len(slices.Compact(units)) > 1 || strings.ContainsAny(units[0], "([%°"):
		return true, nil
	case !inTheWay, len(units) < 2 && codec.Filled(rows[0].cells) > 1: // a code or a stray word, in a row of text
		return false, nil
	}
	return false, atLine(rows[0].line, "this row has only %q where the rows below have numbers; "+
		"if it is a second header, of units, remove it, and if that means missing, give it to %s", units[0], option.Missing)
}

// trainedLevels returns the levels that the model has for a column, and whether it takes levels or numbers from it.
// In training, any column may be used.
func (h headerSniffer) trainedLevels(column string) (levels []string, used bool) {
	key := store.NameKey(column)
	for _, f := range h.model().Inputs() {
		if store.NameKey(f.Name) == key {
			return f.Levels, f.Vocabulary == nil
		}
	}
	return nil, h.Like == nil
}

// isValue reports whether a cell is a number or the like, or stands for one as inf, <0.1 and #DIV/0! do.
func isValue(cell string) bool {
	if store.IsMissing(cell) {
		return false
	}
	_, err := strconv.ParseFloat(strings.TrimLeft(cell, "<>≤≥= "), 64)
	return err == nil || store.IsNumber(cell) || isFormatted(cell) || len(cell) > 1 && cell[0] == '#'
}
