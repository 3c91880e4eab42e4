package read

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/internal/codec"
	"github.com/nadir/nadir/table/internal/store"
)

func (j job) readDelimited(t *text) error {
	s := j.chooseDialect(t.sample, t.early)
	if s.err != nil && (len(s.rows) < 2 || errors.Is(s.err, codec.ErrColumns)) {
		return s.err
	}
	l, err := j.arrange(s.rows, s.delimiter)
	if err != nil {
		return err
	}
	l.caveats = append(l.caveats, keptBackslashes(s.rows)...)
	if t.early && j.Decimal == "" {
		l.late = newLateSample(l, s.rows)
	}
	// Room for the expected rows saves growing, which would double the memory.
	expected := t.size * int64(bytes.Count(t.sample, newline)) / int64(len(t.sample))
	expected = min(expected+expected/16, t.size/int64(l.width))
	from, to := j.portion.of(int(expected))
	l.continues = j.portion != nil && j.portion.to < j.portion.size
	return j.byLines(t, s.dialect, func(rows io.Reader, before int) error {
		return j.readGrid(newCSVRows(rows, s.dialect, before), l, to-from, t.arrivals)
	})
}

// A dialect is how delimited text marks its cells. The zero value is for a format that has no cells.
type dialect struct {
	delimiter rune
	quote     byte
}

// chooseDialect returns the sample's rows under the delimiter and the quote that suit it. An early one ends at a pause.
func (j job) chooseDialect(sample []byte, early bool) parsedSample {
	double := j.chooseDelimiter(sample, '"')
	if !opensSingleQuote(sample) || double.quotedRows() > 0 || slices.ContainsFunc(j.model().Inputs(), keptSingleQuotes) {
		return double
	}
	single := j.chooseDelimiter(sample, '\'')
	if single.err != nil || single.quotedRows() == 0 || single.regularRows() < double.regularRows() {
		return double
	}
	// A rare 'word' in a long file is part of its text, unless it keeps a row in shape. A few early rows cannot show what is rare.
	const rare = 20
	common := !early && rare*single.quotedRows() >= len(single.rows)
	if single.rows[0].quoted || common || single.regularRows() > double.regularRows() {
		return single
	}
	return double
}

// opensSingleQuote is a quick test that spares most files a second parse.
func opensSingleQuote(sample []byte) bool {
	first := bytes.IndexByte(sample, '\'')
	precedesQuote := func(b byte) bool { return bytes.Contains(sample, []byte{b, '\''}) }
	return first == 0 || first > 0 && slices.ContainsFunc([]byte(delimiters+" \n"), precedesQuote)
}

// keptSingleQuotes reports whether training took such quotes for part of a name or a level.
func keptSingleQuotes(f table.Field) bool {
	quoted := func(text string) bool { return len(text) > 1 && text[0] == '\'' && text[len(text)-1] == '\'' }
	return quoted(f.Name) || slices.ContainsFunc(f.Levels, quoted)
}

func (s parsedSample) quotedRows() int {
	return len(lists.Filter(s.rows, func(r row) bool { return r.quoted }))
}

const backslashAdvice = `save the file with quotes doubled instead, as R's write.csv and pandas' to_csv do by default`

// whySplit names the likely cause, if there is one, of a row's having too many cells.
func whySplit(cells []string) string {
	for _, cell := range cells[:len(cells)-1] {
		switch {
		case strings.HasSuffix(cell, `\`):
			return "; backslash escapes are not read, so " + backslashAdvice
		case strings.HasPrefix(cell, "'") && !strings.HasSuffix(cell, "'"):
			return "; if a cell is in single quotes, save the file with double ones"
		}
	}
	return ""
}

// keptBackslashes returns a caveat if cells that are not in quotes seem to escape one.
// Nothing shows whether the backslash is part of the text, and the cells end in the same places either way.
func keptBackslashes(rows []row) []string {
	for _, r := range rows {
		if !r.quoted && slices.ContainsFunc(r.cells, func(cell string) bool { return strings.Contains(cell, `\"`) }) {
			const caveat = `line %d: the backslash of \" was kept as text; if it is an escape, %s`
			return []string{fmt.Sprintf(caveat, r.line, backslashAdvice)}
		}
	}
	return nil
}

// The candidates for a delimiter. A later one wins a tie, so the comma is first: it is also a decimal mark.
const delimiters = ",|;\t"

// A parsedSample is the sample's rows under one dialect, without those that have only separators.
type parsedSample struct {
	dialect
	rows []row
	err  error // that cut the rows short
}

func (d dialect) split(sample []byte) parsedSample {
	var rows []row
	for r := newCSVRows(bytes.NewReader(sample), d, 0); ; {
		cells, line, err := r.next()
		if err != nil {
			return parsedSample{d, rows, unlessEOF(err)}
		}
		if codec.Filled(cells) > 0 {
			rows = append(rows, row{lists.Map(cells, strings.TrimSpace), line, r.hadQuotes(cells)})
		}
	}
}

// regularRows counts the rows of the usual width, if that is more than one cell.
func (s parsedSample) regularRows() int {
	switch width, count := usualWidth(s.rows); {
	case width < 2:
		return 0
	case s.rows[0].quoted && isOneShort(s.rows, width): // a header above row names
		return count + 1
	default:
		return count
	}
}

// chooseDelimiter parses the sample with the delimiter that gives the most rows of one width.
func (j job) chooseDelimiter(sample []byte, quote byte) parsedSample {
	given, ok := j.delimiter()
	// Excel takes a first line such as sep=; for an instruction.
	first, _, _ := bytes.Cut(sample, newline)
	if sep, found := strings.CutPrefix(strings.Trim(string(first), "\"\r"), "sep="); found {
		if !ok {
			given, ok = Options{Delimiter: sep}.delimiter()
		}
		sample = sample[len(first):]
	}
	split := func(delimiter rune) parsedSample { return dialect{delimiter, quote}.split(sample) }
	if ok {
		return split(given)
	}
	best := split(',')
	for _, candidate := range delimiters[1:] {
		if !bytes.ContainsRune(sample, candidate) || errors.Is(best.err, codec.ErrColumns) {
			continue
		}
		if s := split(candidate); s.regularRows() >= max(best.regularRows(), 1) || errors.Is(s.err, codec.ErrColumns) {
			best = s
		}
	}
	if !j.oneColumn && bytes.ContainsRune(sample, ' ') && !errors.Is(best.err, codec.ErrColumns) {
		if spaced := split(' '); spaced.prefersSpacesTo(best) && !j.expectsOneText(spaced) {
			return spaced
		}
	}
	return best
}

// expectsOneText reports whether the model takes a single column of text, whose cells may have spaces as New York does.
// That does not apply if splitting at spaces gives a header that names the column among others.
func (j job) expectsOneText(spaced parsedSample) bool {
	if fields := j.model().Inputs(); len(fields) != 1 || fields[0].Numeric() && fields[0].Unit == "" {
		return false
	}
	return len(spaced.rows) == 0 || len(spaced.rows[0].cells) == 1 && !spaced.rows[0].quoted ||
		!headerSniffer{Options: j.Options}.namesTheFields(spaced.rows[0])
}

// prefersSpacesTo reports whether spaces are a better delimiter than another. Most text has spaces, so they must
// give many more regular rows, or as many and mostly numeric cells.
func (s parsedSample) prefersSpacesTo(other parsedSample) bool {
	regular, rival := s.regularRows(), other.regularRows()
	if errors.Is(s.err, codec.ErrColumns) && rival == 0 {
		return true
	}
	if 2*regular <= len(s.rows) || regular < rival {
		return false
	}
	cells, numbers := 0, 0
	for _, r := range s.rows[1:] {
		cells += len(r.cells)
		numbers += len(lists.Filter(r.cells, store.IsNumber))
	}
	return regular > 2*rival || 3*numbers > 2*cells
}
