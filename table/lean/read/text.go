package read

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table/internal/codec"
	"github.com/nadir/nadir/table/internal/store"
)

// The sample is at least smallestSample bytes and fewestLines lines. It grows to sampleLines lines, or to largestSample.
const (
	fewestLines    = 2
	sampleLines    = 50
	smallestSample = 256 << 10
	largestSample  = 16 << 20
)

// A text is a file as UTF-8 in which every line ends in \n.
type text struct {
	io.Reader        // from the start
	sample    []byte // the first lines, which the format is inferred from
	size      int64  // in bytes, or 0 if unknown
	// from reads the text from a byte offset. It is nil if the file is compressed, transcoded or a pipe.
	from func(offset int64) io.Reader

	arrivals *arrivals // nil unless rows are wanted as they arrive
	early    bool      // the sample was cut short by a pause
}

func (j job) openText(in *input) (*text, error) {
	encoding := j.Encoding
	var decoder transform.Transformer = transform.Nop
	if encoding != "" {
		if codec.Charset == nil {
			return nil, codec.NotLinked("named encodings", "charset")
		}
		named, err := codec.Charset(encoding)
		if err != nil {
			return nil, fmt.Errorf("the encoding %q is unknown; names are such as windows-1252, latin1, utf-16le, shift_jis and gbk", encoding)
		}
		decoder = named.NewDecoder()
	}
	t, r := &text{size: in.size}, &lineEnds{source: in.Reader}
	if in.file != nil && encoding == "" && !in.startsWith("\xff\xfe", "\xfe\xff") {
		t.from = func(offset int64) io.Reader {
			rest := io.NewSectionReader(in.file, offset, in.size-offset)
			return &lineEnds{source: bufio.NewReader(&progressReader{ctx: in.ctx, source: rest})}
		}
	}
	if encoding != "" || in.startsWith("\xff\xfe", "\xfe\xff", "\ufeff") {
		r.source = bufio.NewReader(transform.NewReader(in, unicode.BOMOverride(decoder)))
	}
	if t.Reader = r; j.eager && in.piped {
		t.arrivals = readAhead(in.ctx, r)
		t.Reader = t.arrivals
	}
	head, err := t.readHead(j.canStart)
	sample := head
	switch {
	case unlessEOF(err) != nil:
		return nil, err
	case bytes.IndexByte(sample[:min(len(sample), 32)], 0) >= 0:
		return nil, option.Errorf("this is a binary file of no known format, or UTF-16 that needs %s utf-16le",
			option.Encoding)
	case bytes.HasPrefix(bytes.TrimSpace(sample), []byte("```")):
		return nil, errors.New("the text is inside a Markdown code fence; remove the lines that begin with ```")
	case arffStart().Match(sample):
		return nil, codec.Unsupported("an ARFF file", "save it as CSV, as Weka's CSVSaver does")
	case err != nil && len(bytes.TrimSpace(sample)) == 0:
		return nil, errEmpty
	}
	if err == nil {
		sample = wholeLines(sample)
	}
	t.Reader, t.sample = io.MultiReader(bytes.NewReader(head), t.Reader), sample
	return t, nil
}

// readHead reads the sample, and perhaps part of a line more. It stops at a pause if the lines so far are enough.
func (t *text) readHead(enough func(lines []byte) bool) (head []byte, err error) {
	for lines := 0; err == nil && !t.early && (lines < fewestLines || lines < sampleLines && len(head) < largestSample); {
		var n int
		start := len(head)
		head = slices.Grow(head, smallestSample)
		n, err = t.fill(t, head[start:start+smallestSample])
		head = head[:start+n]
		lines += bytes.Count(head[start:], newline)
		t.early = err == nil && n < smallestSample && (lines >= sampleLines || enough(wholeLines(head)))
	}
	return head, err
}

func wholeLines(text []byte) []byte { return text[:bytes.LastIndexByte(text, '\n')+1] }

// canStart reports whether the first lines of a text hold a row of data, or a fault that no more lines can mend.
func (j job) canStart(lines []byte) bool {
	if len(bytes.TrimSpace(lines)) == 0 {
		return false
	} else if isJSON(lines) || isLIBSVM(lines, j.model().Numbered != nil) {
		return true
	}
	s := j.chooseDialect(lines, true)
	if s.err != nil {
		return bytes.Count(lines, []byte{s.quote})%2 == 0
	}
	if len(s.rows) < 2 {
		return len(s.rows) == 1 && j.model().Headerless != nil
	}
	// Titles may come first. A row with numbers is taken for data, so that a wrong header gets its error at once.
	last, names := len(s.rows)-1, headerSniffer{Options: j.Options}.namesTheFields
	return slices.ContainsFunc(s.rows[:last], names) || hasNumber(s.rows[last]) || j.model().Headerless != nil || j.Like == nil
}

// arffStart matches text whose first line that is no comment declares a relation, as in Weka's format.
var arffStart = store.Pattern(`(?im)\A\s*(%.*\n\s*)*@relation([ \t]|\s*$)`)

var newline = []byte{'\n'}

// lineEnds turns a \r into \n unless one follows it, as old Mac files need, and limits a line's length.
type lineEnds struct {
	source *bufio.Reader
	length int // of the present line
}

func (r *lineEnds) Read(p []byte) (int, error) {
	if r.length > maxLine {
		return 0, errLongLine
	}
	n, err := r.source.Read(p)
	for rest := p[:n]; ; {
		i := bytes.IndexByte(rest, '\r')
		if i < 0 {
			break
		}
		next := rest[i+1:]
		if len(next) == 0 {
			next, _ = r.source.Peek(1) // a failure recurs at the next read
		}
		if len(next) == 0 || next[0] != '\n' {
			rest[i] = '\n'
		}
		rest = rest[i+1:]
	}
	r.length += n
	if i := bytes.LastIndexByte(p[:n], '\n'); i >= 0 {
		r.length = n - i
	}
	return n, err
}
