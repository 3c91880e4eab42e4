package read

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode"
	"unicode/utf8"

	"github.com/nadir/nadir/table/internal/store"
)

// A portion is the part of one file that a rank reads, as a range of its bytes.
// Where rows cannot be found by their bytes, it stands for as large a range of rows.
//
// A text file is opened twice: once for measuring, and once to be parsed.
type portion struct {
	from, to, size int64
	measuring      bool

	length    int64     // of the text in bytes, or in records, if it has to be read from its start
	lineCount lineCount // otherwise
	lines     int       // before the portion
	quoted    bool      // it begins within a quoted cell
}

// A lineCount sums up the lines that begin in a portion of a plain text file, so that later ranks can find their rows.
type lineCount struct {
	Lines int
	// Whether they end within a quoted cell if they begin outside one, and whether they
	// leave that cell if they begin within one. The zero value changes nothing.
	Enters, Leaves bool
}

// begin moves the portion's start past an earlier rank's lines.
func (p *portion) begin(earlier lineCount) {
	p.lines += earlier.Lines
	p.quoted = p.quoted && !earlier.Leaves || !p.quoted && earlier.Enters
}

// of returns the portion of n rows or bytes. The nil portion is all of them.
func (p *portion) of(n int) (from, to int) {
	if p == nil {
		return 0, n
	}
	return int(scaled(int64(n), p.from, p.size)), int(scaled(int64(n), p.to, p.size))
}

// byRows runs read, and keeps only the portion's rows. What read emits must count the rows that come after it.
func (j job) byRows(read func(job) error) error {
	if j.portion == nil {
		return read(j)
	}
	if j.portion.measuring {
		return nil
	}
	emit := j.emit
	j.emit = func(c *store.Contents) error {
		from, to := j.portion.of(max(c.Before+c.Rows+c.After, int(j.portion.length)))
		if from, to = max(from-c.Before, 0), min(to-c.Before, c.Rows); from >= to {
			return c.Close()
		}
		kept, err := c.Slice(from, to)
		if err != nil {
			return errors.Join(err, c.Close())
		}
		return emit(kept)
	}
	return read(j)
}

// byRecords is byRows for a format whose rows have to be counted first.
func (j job) byRecords(read func(job) error) error {
	if j.inBatches = j.inBatches || j.portion != nil; j.portion == nil || !j.portion.measuring {
		return j.byRows(read)
	}
	j.emit = func(c *store.Contents) error {
		j.portion.length += int64(c.Rows)
		return nil
	}
	return read(j)
}

// byLines calls read with the rows that begin in the portion, and the number of lines before them.
func (j job) byLines(t *text, d dialect, read func(rows io.Reader, before int) error) (err error) {
	p := j.portion
	if p == nil {
		return read(t, 0)
	}
	l := &lineReader{end: p.to, lines: p.lines, quoted: p.quoted}
	l.delimiter, l.quote = utf8.AppendRune(nil, d.delimiter), d.quote
	start := p.from
	switch {
	case t.from != nil:
		l.offset = max(start-1, 0)
		if l.source = bufio.NewReaderSize(t.from(l.offset), bufferSize); start > 0 {
			l.next() // the rest of a line that began earlier
		}
		if p.measuring {
			p.lineCount = l.measure()
			return unlessEOF(l.err)
		}
	case p.measuring:
		p.length, err = io.Copy(io.Discard, t)
		return err
	default:
		from, to := p.of(int(p.length))
		start, l.end, l.source = int64(from), int64(to), bufio.NewReaderSize(t, bufferSize)
	}
	for l.err == nil && (l.offset < start || l.quoted) {
		l.advance()
	}
	return read(l, l.lines)
}

// A lineReader reads whole rows, up to the first that begins at or after its end.
type lineReader struct {
	source      *bufio.Reader
	delimiter   []byte
	quote       byte // 0 if the format has none
	offset, end int64
	lines       int
	quoted      bool

	long, unread []byte
	err          error
}

// next returns a line, which lasts until the next call.
func (l *lineReader) next() (line []byte) {
	if line, l.err = l.source.ReadSlice('\n'); errors.Is(l.err, bufio.ErrBufferFull) {
		for l.long = append(l.long[:0], line...); errors.Is(l.err, bufio.ErrBufferFull); l.long = append(l.long, line...) {
			line, l.err = l.source.ReadSlice('\n')
		}
		line = l.long
	}
	first := l.offset == 0
	if l.offset += int64(len(line)); first {
		return bytes.TrimPrefix(line, []byte("\ufeff"))
	}
	return line
}

func (l *lineReader) advance() []byte {
	line := l.next()
	l.lines, l.quoted = l.lines+1, l.endsQuoted(line, l.quoted)
	return line
}

func (l *lineReader) measure() (s lineCount) {
	for l.err == nil && l.offset < l.end {
		line := l.next()
		s = lineCount{s.Lines + 1, l.endsQuoted(line, s.Enters), !l.endsQuoted(line, !s.Leaves)}
	}
	return s
}

func (l *lineReader) Read(p []byte) (n int, err error) {
	for n < len(p) {
		if len(l.unread) == 0 {
			if l.err == nil && l.offset >= l.end && !l.quoted {
				l.err = io.EOF
			}
			if l.err != nil {
				return n, l.err
			}
			l.unread = l.advance()
		}
		copied := copy(p[n:], l.unread)
		n, l.unread = n+copied, l.unread[copied:]
	}
	return n, nil
}

// endsQuoted reports whether a line ends within a quoted cell, given whether it begins
// within one. It follows package csv as [newCSVRows] sets it up: a quote opens a cell
// only at its start, so counting quotes would go wrong at 5'11".
func (l *lineReader) endsQuoted(line []byte, quoted bool) bool {
	if l.quote == 0 || bytes.IndexByte(line, l.quote) < 0 {
		return quoted
	}
	delimiter, quote := l.delimiter, []byte{l.quote}
	for found := true; found; {
		if quoted {
			if _, line, found = bytes.Cut(line, quote); found && len(bytes.TrimRight(line, "\r\n")) == 0 {
				return false
			}
			if bytes.HasPrefix(line, delimiter) {
				line, quoted = line[len(delimiter):], false
			} else {
				line = bytes.TrimPrefix(line, quote)
			}
			continue
		}
		if delimiter[0] != '\t' {
			line = bytes.TrimLeftFunc(line, unicode.IsSpace)
		}
		if line, quoted = bytes.CutPrefix(line, quote); !quoted {
			_, line, found = bytes.Cut(line, delimiter)
		}
	}
	return quoted
}
