package read

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The sample has sampleLines lines or more, within these sizes.
const (
	sampleLines    = 50
	smallestSample = 256 << 10
	largestSample  = 16 << 20
)

// A text is a file as UTF-8 in which every line ends in \n.
type text struct {
	io.Reader        // from the start
	sample    []byte // the first lines, which the format is inferred from
	size      int64  // in bytes, or 0 if unknown
}

func openText(in *input) (*text, error) {
	const formats = "the formats are CSV, TSV, LIBSVM and .npy, plain or under gzip, bzip2 or zstd"
	switch {
	case in.startsWith("PK\x03\x04"):
		return nil, errors.New("this is a zip archive or a workbook; " + formats)
	case in.startsWith("PAR1\x15"):
		return nil, errors.New("this is a Parquet file; " + formats)
	case in.startsWith(`{"`, `[{`, "{\n", "[\n"):
		return nil, errors.New("this is JSON; " + formats)
	}
	decoded := transform.NewReader(in, unicode.BOMOverride(transform.Nop))
	r := lineEnds{bufio.NewReader(decoded)}

	var head bytes.Buffer
	var err error
	for err == nil && head.Len() < largestSample && bytes.Count(head.Bytes(), newline) < sampleLines {
		_, err = io.CopyN(&head, r, smallestSample)
	}
	sample := head.Bytes()
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case bytes.IndexByte(sample, 0) >= 0:
		return nil, errors.New("this is a binary file, or UTF-16 with no byte-order mark; " + formats)
	case err != nil && len(bytes.TrimSpace(sample)) == 0:
		return nil, errEmpty
	}
	if end := bytes.LastIndexByte(sample, '\n'); err == nil && end >= 0 {
		sample = sample[:end+1]
	}
	return &text{io.MultiReader(bytes.NewReader(head.Bytes()), r), sample, in.size}, nil
}

var newline = []byte{'\n'}

// lineEnds turns a \r into \n unless one follows it, as old Mac files need.
type lineEnds struct{ source *bufio.Reader }

func (r lineEnds) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	for rest := p[:n]; ; {
		i := bytes.IndexByte(rest, '\r')
		if i < 0 {
			return n, err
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
}
