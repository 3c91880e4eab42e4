package read

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/nadir/nadir/table"
)

// A dialect is how delimited text marks its cells. The zero value is for a format that has no cells.
type dialect struct {
	delimiter rune
	quote     byte
}

// chooseDialect returns the sample's rows under the delimiter and the quote that suit it.
func (j job) chooseDialect(sample []byte) splitting {
	double := j.chooseDelimiter(sample, '"')
	if !opensSingleQuote(sample) || double.quotedRows() > 0 || slices.ContainsFunc(j.fields(), keptSingleQuotes) {
		return double
	}
	single := j.chooseDelimiter(sample, '\'')
	if single.err != nil || single.quotedRows() == 0 || single.regularity() < double.regularity() {
		return double
	}
	// A rare 'word' in a long file is part of its text, unless it keeps a row in shape.
	const rare = 20
	if single.rows[0].quoted || rare*single.quotedRows() >= len(single.rows) || single.regularity() > double.regularity() {
		return single
	}
	return double
}

// opensSingleQuote is a quick test that spares most files a second splitting.
func opensSingleQuote(sample []byte) bool {
	for i := 0; ; i++ {
		skipped := bytes.IndexByte(sample[i:], '\'')
		if i += skipped; skipped < 0 {
			return false
		}
		if i == 0 || strings.IndexByte(delimiters+" \n", sample[i-1]) >= 0 {
			return true
		}
	}
}

// keptSingleQuotes reports whether training took such quotes for part of a name or a level.
func keptSingleQuotes(f table.Field) bool {
	quoted := func(text string) bool { return len(text) > 1 && text[0] == '\'' && text[len(text)-1] == '\'' }
	return quoted(f.Name) || slices.ContainsFunc(f.Levels, quoted)
}

func (s splitting) quotedRows() (n int) {
	for _, r := range s.rows {
		if r.quoted {
			n++
		}
	}
	return n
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
