package read

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"math"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/nadir/nadir/table/internal/codec"
	"github.com/nadir/nadir/table/internal/store"
)

// libsvmRow matches the start of a row, also with faults that deserve this reader's message.
var libsvmRow = regexp.MustCompile(`^([-+.\w]+\s+|\d+(,\d+)+\s+)?(qid|-?\d+):[^\s:,;|]*(\s|$)`)

// isLIBSVM reports whether most lines of the sample are a label and index:value pairs.
// Bare numbers could be labels or a table of one column. They count as LIBSVM if that is expected.
func isLIBSVM(sample []byte, expected bool) bool {
	var pairs, others int
	for line := range bytes.Lines(sample) {
		line = bytes.TrimSpace(withoutComment(line))
		if _, n := store.Scan(line); n == len(line) {
			continue
		}
		switch {
		case libsvmRow.Match(line):
			pairs++
		case pairs == 0 && bytes.IndexByte(line, '\t') >= 0:
			return false // a header, perhaps over times such as 12:30
		default:
			others++
		}
		if pairs+others == sampleLines {
			break
		}
	}
	return pairs > others || others == 0 && expected
}

func withoutComment(line []byte) []byte {
	line, _, _ = bytes.Cut(line, []byte{'#'})
	return line
}

// A chunk is some consecutive rows of a LIBSVM file.
type chunk struct {
	labels  []float64
	lines   []int
	ends    []int // of each row in indices and values
	indices []int32
	values  []float64
	err     error
}

// readLIBSVM reads rows of a text that come after so many lines.
func (j job) readLIBSVM(ctx context.Context, t *text, r io.Reader, before int) (err error) {
	memory := &arena{}
	if !j.inBatches {
		if !j.raw {
			memory = newArena(t)
		}
		chunks, err := t.parseChunks(r, memory, before)
		if err != nil {
			return err
		}
		return j.emitChunks(ctx, chunks, memory)
	}
	var text, rest []byte
	rows := 0
	for line := before + 1; err == nil; line += bytes.Count(text, newline) {
		if text, rest, err = t.readLines(r, append(text[:0], rest...), rest[:0]); unlessEOF(err) != nil {
			return err
		}
		c := memory.chunkFor(text)
		if c.err = c.parse(text, line); c.err == nil && len(c.lines) > 0 {
			rows += len(c.lines)
			c.err = j.emitChunks(ctx, []*chunk{c}, memory)
		}
		if c.err != nil {
			return c.err
		}
	}
	if rows == 0 {
		return codec.ErrNoRows
	}
	return nil
}

func (j job) emitChunks(ctx context.Context, chunks []*chunk, memory *arena) (err error) {
	if !j.raw {
		return j.emitIndexed(joinChunks(ctx, chunks, memory))
	}
	for i := 0; i < len(chunks) && err == nil; i++ {
		if len(chunks[i].lines) > 0 {
			err = j.emitMatrix(chunks[i].asPart())
		}
	}
	return err
}

func (j job) emitIndexed(contents *store.Contents, err error) error {
	if err == nil && !j.raw {
		err = j.shiftIndices(contents)
	}
	return j.emitMatrix(contents, err)
}

// parseChunks reads a whole file on all cores.
func (t *text) parseChunks(r io.Reader, memory *arena, before int) (chunks []*chunk, err error) {
	var parsers sync.WaitGroup
	var failed atomic.Bool
	var rest []byte
	// A parser holds a buffer, so the buffers limit how many run.
	buffers := make(chan []byte, runtime.GOMAXPROCS(0)+1)
	for range cap(buffers) {
		buffers <- nil
	}
	for line := before + 1; err == nil && !failed.Load(); {
		var text []byte
		if text, rest, err = t.readLines(r, append(<-buffers, rest...), rest[:0]); unlessEOF(err) != nil {
			break
		}
		c, firstLine := memory.chunkFor(text), line
		chunks, line = append(chunks, c), line+bytes.Count(text, newline)
		parsers.Go(func() {
			if c.err = c.parse(text, firstLine); c.err != nil {
				failed.Store(true)
			}
			buffers <- text[:0]
		})
	}
	parsers.Wait()
	for _, c := range chunks {
		if c.err != nil {
			return nil, c.err
		}
	}
	return chunks, unlessEOF(err)
}

// readLines extends text by about a megabyte or until a pause, to the end of a line, and appends
// what it read beyond that to rest.
func (t *text) readLines(r io.Reader, text, rest []byte) ([]byte, []byte, error) {
	const size = 1 << 20
	for {
		start := len(text)
		text = slices.Grow(text, size)[:start+size]
		n, err := t.fill(r, text[start:])
		if text = text[:start+n]; err != nil {
			return text, rest, err
		}
		if i := bytes.LastIndexByte(text[start:], '\n'); i >= 0 {
			return text[:start+i+1], append(rest, text[start+i+1:]...), nil
		}
	}
}

func (c *chunk) parse(text []byte, line int) error {
	for s := range bytes.Lines(text) {
		if s = bytes.Trim(withoutComment(s), " \t\r\n\x1a"); len(s) > 0 {
			if err := c.parseRow(s, line); err != nil {
				return err
			}
		}
		line++
	}
	return nil
}

func (c *chunk) parseRow(s []byte, line int) error {
	label, n := store.Scan(s)
	if n == 0 || !endsWord(s, n) {
		return atLine(line, "the label %.40q is not a finite number", firstWord(s))
	}
	if s = skipSpace(s[n:]); bytes.HasPrefix(s, []byte("qid:")) {
		s = skipSpace(s[len(firstWord(s)):])
	}
	start, previous, sorted := len(c.indices), int64(-1), true
	for len(s) > 0 {
		index, colon := int64(0), 0
		for ; colon < len(s) && s[colon]-'0' <= 9 && index <= math.MaxInt32; colon++ {
			index = index*10 + int64(s[colon]-'0')
		}
		if index > math.MaxInt32 {
			return atLine(line, "the index of %.40q is above %d", firstWord(s), math.MaxInt32)
		}
		if colon == 0 || colon == len(s) || s[colon] != ':' {
			return atLine(line, "%.40q is not of the form index:value", firstWord(s))
		}
		value, n := store.Scan(s[colon+1:])
		if n == 0 || !endsWord(s, colon+1+n) {
			return atLine(line, "feature %d has %.40q, which is not a finite number", index, firstWord(s[colon+1:]))
		}
		c.indices, c.values = append(c.indices, int32(index)), append(c.values, value)
		sorted, previous = sorted && index > previous, index
		s = skipSpace(s[colon+1+n:])
	}
	c.labels, c.lines, c.ends = append(c.labels, label), append(c.lines, line), append(c.ends, len(c.indices))
	if sorted {
		return nil
	}
	return sortRow(c.indices[start:], c.values[start:], line)
}

func sortRow(indices []int32, values []float64, line int) error {
	type pair struct {
		index int32
		value float64
	}
	pairs := make([]pair, len(indices))
	for i := range pairs {
		pairs[i] = pair{indices[i], values[i]}
	}
	slices.SortFunc(pairs, func(a, b pair) int { return cmp.Compare(a.index, b.index) })
	for i, p := range pairs {
		if i > 0 && p.index == pairs[i-1].index {
			return atLine(line, "index %d is repeated", p.index)
		}
		indices[i], values[i] = p.index, p.value
	}
	return nil
}

func endsWord(s []byte, i int) bool { return i == len(s) || s[i] == ' ' || s[i] == '\t' }

func skipSpace(s []byte) []byte {
	for len(s) > 0 && endsWord(s, 0) {
		s = s[1:]
	}
	return s
}

func firstWord(s []byte) []byte {
	if i := bytes.IndexAny(s, " \t"); i >= 0 {
		return s[:i]
	}
	return s
}
