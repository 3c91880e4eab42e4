package read

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/nadir/nadir/option"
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
}

func openText(in *input, encoding string) (*text, error) {
	var decoder transform.Transformer = transform.Nop
	if encoding != "" {
		named, err := htmlindex.Get(encoding)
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

	var head bytes.Buffer
	var err error
	for lines := 0; err == nil && (lines < fewestLines || lines < sampleLines && head.Len() < largestSample); {
		start := head.Len()
		_, err = io.CopyN(&head, r, smallestSample)
		lines += bytes.Count(head.Bytes()[start:], newline)
	}
	sample := head.Bytes()
	switch {
	case unlessEOF(err) != nil:
		return nil, err
	case bytes.IndexByte(sample[:min(len(sample), 32)], 0) >= 0:
		return nil, option.Errorf("this is a binary file of no known format, or UTF-16 that needs %s utf-16le",
			option.Encoding)
	case bytes.HasPrefix(bytes.TrimSpace(sample), []byte("```")):
		return nil, errors.New("the text is inside a Markdown code fence; remove the lines that begin with ```")
	case arffStart().Match(sample):
		return nil, errUnsupported("an ARFF file", "save it as CSV, as Weka's CSVSaver does")
	case err != nil && len(bytes.TrimSpace(sample)) == 0:
		return nil, errEmpty
	}
	if end := bytes.LastIndexByte(sample, '\n'); err == nil && end >= 0 {
		sample = sample[:end+1]
	}
	t.Reader, t.sample = io.MultiReader(bytes.NewReader(head.Bytes()), r), sample
	return t, nil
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
