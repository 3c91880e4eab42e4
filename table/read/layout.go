package read

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/nadir/nadir/table/internal/store"
)

// Of these the later wins a tie. A comma comes first because it is also a decimal mark.
const delimiters = ",|;\t"

// A layout is how a delimited file is arranged.
type layout struct {
	delimiter rune
	width     int
	header    []string // nil if there is none
	firstLine int      // where the data may start
	notations []store.Notation
}

// A row is a record of the sample, with its cells trimmed.
type row struct {
	cells []string
	line  int
}

func inferLayout(sample []byte, o Options) (*layout, error) {
	delimiter, rows, err := chooseDelimiter(sample)
	if len(rows) < 2 && err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, errNoRows
	}
	usual, _ := usualWidth(rows)
	judge := headerJudge{o, store.NewMissing(o.Missing)}
	rows = skipTitles(rows, usual, judge)
	first := rows[0]
	l := &layout{delimiter: delimiter, width: len(first.cells), firstLine: first.line}
	isHeader, err := judge.isHeader(rows)
	if err != nil {
		return nil, err
	}
	if isHeader {
		rows = rows[1:]
		l.header = fitHeader(first.cells, rows, usual)
		l.width, l.firstLine = len(l.header), first.line+1
	}
	l.notations = inferNotations(ofWidth(rows, l.width), l.width, o.Decimal)
	return l, nil
}

// chooseDelimiter returns the delimiter that gives the most rows of one width, the
// sample's rows under it, and the fault that cut them short if there is one.
func chooseDelimiter(sample []byte) (delimiter rune, rows []row, err error) {
	// Excel takes a first line such as sep=; for an instruction.
	first, _, _ := bytes.Cut(sample, newline)
	sep, ok := strings.CutPrefix(strings.Trim(string(first), "\"\r"), "sep=")
	if ok && len(sep) == 1 && strings.ContainsAny(sep, delimiters) {
		rows, err = split(sample, rune(sep[0]))
		return rune(sep[0]), slices.DeleteFunc(rows, func(r row) bool { return r.line == 1 }), err
	}
	best := -1
	for _, candidate := range delimiters {
		candidateRows, candidateErr := split(sample, candidate)
		width, count := usualWidth(candidateRows)
		if width < 2 {
			count = 0
		}
		if count > best || count == best && count > 0 {
			best, delimiter, rows, err = count, candidate, candidateRows, candidateErr
		}
	}
	return delimiter, rows, err
}

// split returns the rows of the sample, but for those of separators only.
func split(sample []byte, delimiter rune) (rows []row, err error) {
	for r := newRecords(bytes.NewReader(sample), delimiter); ; {
		cells, line, err := r.next()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return rows, err
		}
		if filled(cells) == 0 {
			continue
		}
		cells = slices.Clone(cells)
		for j, cell := range cells {
			cells[j] = strings.TrimSpace(cell)
		}
		rows = append(rows, row{cells, line})
	}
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
