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

// A splitting is the sample's rows under one dialect, but for those of separators only.
type splitting struct {
	dialect
	rows []row
	err  error // that cut the rows short
}

func (d dialect) split(sample []byte) splitting {
	s := splitting{dialect: d}
	for r := newRecords(bytes.NewReader(sample), d); ; {
		cells, line, err := r.next()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				s.err = err
			}
			return s
		}
		if filled(cells) > 0 {
			kept := newRow(cells, line)
			kept.quoted = r.hadQuotes(cells)
			s.rows = append(s.rows, kept)
		}
	}
}

// regularity counts the rows of the usual width, if that is more than one cell.
func (s splitting) regularity() int {
	switch width, count := usualWidth(s.rows); {
	case width < 2:
		return 0
	case s.rows[0].quoted && isOneShort(s.rows, width): // a header above row names
		return count + 1
	default:
		return count
	}
}

// chooseDelimiter returns the splitting that gives the most rows of one width.
func (j job) chooseDelimiter(sample []byte, quote byte) splitting {
	given, ok := j.delimiter()
	// Excel takes a first line such as sep=; for an instruction.
	first, _, _ := bytes.Cut(sample, newline)
	if sep, found := strings.CutPrefix(strings.Trim(string(first), "\"\r"), "sep="); found {
		if !ok {
			given, ok = Options{Delimiter: sep}.delimiter()
		}
		sample = sample[len(first):]
	}
	split := func(delimiter rune) splitting { return dialect{delimiter, quote}.split(sample) }
	if ok {
		return split(given)
	}
	best := split(',')
	for _, candidate := range delimiters[1:] {
		if !bytes.ContainsRune(sample, candidate) || errors.Is(best.err, errColumns) {
			continue
		}
		if s := split(candidate); s.regularity() >= max(best.regularity(), 1) || errors.Is(s.err, errColumns) {
			best = s
		}
	}
	if !j.oneColumn && bytes.ContainsRune(sample, ' ') && !errors.Is(best.err, errColumns) {
		if spaced := split(' '); spaced.beats(best) && !j.expectsOneText(spaced) {
			return spaced
		}
	}
	return best
}

// expectsOneText reports whether the file may be a model's one column of text, such as New York.
// It is not, if the spaces set that column's name apart from others.
func (j job) expectsOneText(spaced splitting) bool {
	if fields := j.fields(); len(fields) != 1 || fields[0].Levels == nil && fields[0].Unit == "" {
		return false
	}
	return len(spaced.rows) == 0 || len(spaced.rows[0].cells) == 1 && !spaced.rows[0].quoted ||
		!headerJudge{Options: j.Options}.namesTheFields(spaced.rows[0])
}

// beats reports whether spaces are the delimiter. Most text has them, so they must do
// much better than the other, or as well and leave little but numbers.
func (s splitting) beats(other splitting) bool {
	regular, rival := s.regularity(), other.regularity()
	if errors.Is(s.err, errColumns) && rival == 0 {
		return true
	}
	if 2*regular <= len(s.rows) || regular < rival {
		return false
	}
	cells, numbers := 0, 0
	for _, r := range s.rows[1:] {
		cells += len(r.cells)
		numbers += len(slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return !store.IsNumber(cell) }))
	}
	return regular > 2*rival || 3*numbers > 2*cells
}
