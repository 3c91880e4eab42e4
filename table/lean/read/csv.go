package read

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table/internal/codec"
)

// csvRows splits delimited text into rows of cells, and skips blank lines.
type csvRows struct {
	csv      *csv.Reader
	input    *bufio.Reader // of csv, from which plain rows are taken directly
	recorder *recorder
	single   bool   // cells are in single quotes, which are swapped with double ones for parsing
	line     int    // the last that was read, counted in the file
	unseen   int    // the lines of the file up to there that csv did not read
	taken    int64  // the bytes of the plain rows
	raw      []byte // the source text of the last row
	cells    []string
}

var errNotUTF8 = option.Errorf("the text is not valid UTF-8; name its encoding, as in %s windows-1252", option.Encoding)

func newCSVRows(r io.Reader, d dialect, before int) *csvRows {
	single := d.quote == '\''
	if single {
		r = quoteSwapper{r}
	}
	t := &recorder{source: r, delimiter: utf8.AppendRune(nil, d.delimiter)}
	input := bufio.NewReaderSize(t, 32<<10)
	reader := newCSV(input, d.delimiter) // which adds no buffer of its own
	reader.LazyQuotes = true             // for cells such as 5'11"
	reader.ReuseRecord = true
	return &csvRows{csv: reader, input: input, recorder: t, single: single, line: before, unseen: before}
}

func newCSV(r io.Reader, delimiter rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma = delimiter
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = delimiter != '\t' // it would swallow an empty cell's tab
	return reader
}

// next returns a row and the line that it starts on. The next call reuses the slice.
func (r *csvRows) next() (cells []string, line int, err error) {
	if r.splitPlain() {
		return r.cells, r.line, nil
	}
	for {
		if cells, err = r.csv.Read(); err != nil {
			return nil, 0, err
		}
		line, _ = r.csv.FieldPos(0)
		raw := r.recorder.upTo(r.taken + r.csv.InputOffset())
		line, r.line = line+r.unseen, r.line+bytes.Count(raw, newline)
		raw = bytes.TrimLeft(raw, "\r\n")
		if r.csv.Comma == ' ' && len(cells) > 1 && bytes.HasSuffix(bytes.TrimRight(raw, "\r\n"), []byte{' '}) {
			cells = cells[:len(cells)-1] // spaces at the end of a line start no cell
		}
		switch {
		case !utf8.Valid(raw):
			return nil, 0, atLine(line, "%v", errNotUTF8)
		case bytes.IndexByte(raw, 0) >= 0:
			return nil, 0, atLine(line, "the text has a NUL character, so the file may be damaged")
		case r.hasOpenQuote(raw, cells):
			if bytes.Contains(raw, []byte(`\"`)) {
				return nil, 0, atLine(line, "this row has backslash-escaped quotes, which are not read; %s", backslashAdvice)
			}
			return nil, 0, atLine(line, "a quoted cell is not closed, or has text after its closing quote")
		case len(cells) > 1 || len(bytes.Trim(raw, " \t\r\n\x1a")) > 0: // DOS ends a file with ^Z
			restoreLineEnds(cells, raw)
			for j := 0; r.single && j < len(cells); j++ {
				cells[j] = swapQuotes(cells[j])
			}
			r.raw = raw
			return cells, line, nil
		}
	}
}

// splitPlain takes the next row if it is several cells of printable ASCII with no quote, as most are, and reports whether it did.
// Such a row needs none of the checks, and is split in under half the time.
func (r *csvRows) splitPlain() bool {
	raw, _ := r.input.Peek(r.input.Buffered())
	raw = raw[:bytes.IndexByte(raw, '\n')+1]
	if len(raw) == 0 || r.single || r.csv.Comma == ' ' || r.csv.Comma >= utf8.RuneSelf || bytes.IndexByte(raw, '"') >= 0 {
		return false
	}
	text, delimiter := strings.TrimSuffix(string(raw[:len(raw)-1]), "\r"), byte(r.csv.Comma)
	cells, start := r.cells[:0], 0
	for i := range len(text) {
		switch c := text[i]; {
		case c == delimiter:
			cells, start = append(cells, text[start:i]), i+1
		case c > ' ' && c < utf8.RuneSelf:
		case c != ' ':
			return false
		case i == start && r.csv.TrimLeadingSpace:
			start++
		}
	}
	if cells = append(cells, text[start:]); len(cells) == 1 {
		return false
	}
	r.cells = cells
	_, _ = r.input.Discard(len(raw)) // they are in the buffer
	r.line, r.unseen, r.taken = r.line+1, r.unseen+1, r.taken+int64(len(raw))
	r.raw = r.recorder.upTo(r.taken + r.csv.InputOffset())
	return true
}

// hadQuotes reports whether any of the last row's cells was in quotes.
func (r *csvRows) hadQuotes(cells []string) bool {
	quote, written := `"`, bytes.Count(r.raw, []byte{'"'})
	if r.single {
		quote = "'"
	}
	return written > 0 && written > strings.Count(strings.Join(cells, ""), quote)
}

// restoreLineEnds gives quoted cells back the \r\n that package csv turns into \n.
func restoreLineEnds(cells []string, raw []byte) {
	if i := bytes.IndexByte(raw, '\n'); i < 1 || i == len(raw)-1 || raw[i-1] != '\r' {
		return
	}
	for j, cell := range cells {
		cells[j] = strings.ReplaceAll(cell, "\n", "\r\n")
	}
}

// hasOpenQuote finds the errors that [csv.Reader.LazyQuotes] hides: an unclosed quote that swallows later cells
// and rows, or an escaped quote that ends its cell early. It parses a row again, strictly, if the row looks suspect.
func (r *csvRows) hasOpenQuote(raw []byte, cells []string) bool {
	if bytes.IndexByte(raw, '"') < 0 {
		return false
	}
	holds := func(chars string) bool {
		return slices.ContainsFunc(cells, func(cell string) bool { return strings.ContainsAny(cell, chars) })
	}
	if bytes.HasSuffix(raw, newline) && !holds("\"\n") {
		return false
	}
	_, err := newCSV(bytes.NewReader(raw), r.csv.Comma).Read()
	cutShort := func(cell string) bool { return strings.HasSuffix(cell, `\`) && bytes.Contains(raw, []byte(`\"`)) }
	return errors.Is(err, csv.ErrQuote) || err != nil && (holds("\n") || slices.ContainsFunc(cells, cutShort))
}

// A recorder keeps the bytes that a parser has read, so that a row's source text can be checked. It also limits a row's size.
type recorder struct {
	source io.Reader
	held   []byte
	from   int   // where the present row starts in held
	offset int64 // and where it starts in the source

	delimiter  []byte // nil for JSON
	delimiters int    // how many were read for the present row
}

func (t *recorder) Read(p []byte) (int, error) {
	switch {
	case len(t.held)-t.from > maxLine:
		return 0, fmt.Errorf("a row is longer than the limit of %d MiB, or a quote is not closed", maxLine>>20)
	case t.delimiters > maxColumns+2*len(p):
		return 0, codec.ErrColumns
	}
	n, err := t.source.Read(p)
	t.held, t.from = append(slices.Delete(t.held, 0, t.from), p[:n]...), 0
	if string(t.delimiter) == " " {
		t.delimiters += len(bytes.Fields(p[:n]))
	} else if t.delimiter != nil {
		t.delimiters += bytes.Count(p[:n], t.delimiter)
	}
	return n, err
}

// upTo returns the bytes from the previous offset to this one.
func (t *recorder) upTo(offset int64) []byte {
	raw := t.held[t.from:][:offset-t.offset]
	t.from, t.offset, t.delimiters = t.from+len(raw), offset, 0
	return raw
}

// A quoteSwapper exchanges the two kinds of quote, since package csv knows only the double one.
type quoteSwapper struct{ io.Reader }

func (s quoteSwapper) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	for i, c := range p[:n] {
		if c == '"' || c == '\'' {
			p[i] = '"' + '\'' - c
		}
	}
	return n, err
}

var swapQuotes = strings.NewReplacer(`"`, `'`, `'`, `"`).Replace
