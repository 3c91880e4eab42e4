package packed

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"unsafe"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/table/internal/scratch"
	"github.com/nadir/nadir/table/internal/store"
)

var errTruncated = errors.New("the converted file is truncated, or has something after its end; copy or convert it again")

func damaged(format string, args ...any) error {
	return fmt.Errorf("the converted file is damaged: %s; copy or convert it again", fmt.Sprintf(format, args...))
}

// A File is the bytes of a file whose directory has been checked.
type File struct {
	directory
	body    []byte
	sums    []byte
	checked []bool // for each block
}

// Open reads the directory of a file that begins with [Magic].
func Open(content []byte) (*File, error) {
	if err := checkProcessor(); err != nil {
		return nil, err
	}
	if len(content) < headerSize+trailerSize {
		return nil, errTruncated
	}
	if v := binary.LittleEndian.Uint32(content[len(Magic):]); v != version {
		return nil, fmt.Errorf("the converted file is of version %d, and this Nadir reads version %d; "+
			"convert the data again, or use a newer Nadir", v, version)
	}
	if !bytes.HasSuffix(content, []byte(Magic)) {
		return nil, errTruncated
	}
	end := len(content) - trailerSize
	body, text := binary.LittleEndian.Uint64(content[end:]), binary.LittleEndian.Uint64(content[end+8:])
	blocks := (body + blockSize - 1) / blockSize
	if body > uint64(end) || text > uint64(end) || body+4*blocks+text != uint64(end) {
		return nil, damaged("its parts do not add up to its size")
	}
	if crc32.Checksum(content[body:end+16], castagnoli) != binary.LittleEndian.Uint32(content[end+16:]) {
		return nil, damaged("its directory fails its checksum")
	}
	f := &File{body: content[:body], sums: content[body:], checked: make([]bool, blocks)}
	if err := json.Unmarshal(content[end-int(text):end], &f.directory); err != nil {
		return nil, damaged("its directory cannot be read: %v", err)
	}
	return f, f.checkDirectory()
}

func (f *File) checkDirectory() error {
	if f.Rows < 1 || f.Rows > len(f.body) || f.Matrix == nil && len(f.Columns) == 0 ||
		f.HeaderlessColumns < 0 || f.HeaderlessColumns > len(f.Columns) {
		return damaged("it claims %d rows and %d columns", f.Rows, len(f.Columns))
	}
	for k, file := range f.Files {
		if file.First > f.Rows || k == 0 && file.First != 0 || k > 0 && file.First < f.Files[k-1].First {
			return damaged("the list of its sources is out of order")
		}
	}
	names := make(map[string]bool, len(f.Columns))
	for j, c := range f.Columns {
		orders := []store.DateOrder{"", store.DayFirst, store.MonthFirst, store.YearFirst}
		if c.Name == "" || names[c.Name] || c.Notation > store.Strict || !slices.Contains(orders, c.Order) || c.Values.Count != f.Rows {
			return damaged("column %d is described wrongly", j+1)
		}
		names[c.Name] = true
	}
	return nil
}

// Read returns some consecutive rows, which lie in the file's bytes. It checks those rows and touches no others.
func (f *File) Read(ctx context.Context, from, to int) (*store.Contents, error) {
	r := &reader{File: f, ctx: ctx, from: from, to: to}
	r.check(0, min(headerSize, len(f.body)))
	c := &store.Contents{
		Rows: to - from, Before: from, After: f.Rows - to, Files: f.Files, Lines: view[int](r, f.Lines, from, to),
		Columns: lists.Map(f.Columns, r.column), Metadata: f.Metadata,
	}
	if f.Matrix != nil {
		c.Matrix, c.Indices = r.matrix(*f.Matrix), r.indices(*f.Matrix)
	}
	return c, r.err
}

// A reader checks what it hands out. Its first failure is final, and arrays are then empty.
type reader struct {
	*File
	ctx      context.Context
	from, to int
	err      error
}

func (r *reader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = damaged(format, args...)
	}
}

// check verifies the checksums of the blocks that hold a range of bytes.
func (r *reader) check(start, end int) {
	first := start / blockSize
	blocks := r.checked[first : (end+blockSize-1)/blockSize]
	if !slices.Contains(blocks, false) {
		return
	}
	kernel.Parallel(r.ctx, len(blocks), func(k int) {
		if at := (first + k) * blockSize; !blocks[k] && r.ctx.Err() == nil {
			sum := crc32.Checksum(r.body[at:min(at+blockSize, len(r.body))], castagnoli)
			blocks[k] = sum == binary.LittleEndian.Uint32(r.sums[4*(first+k):])
		}
	})
	if k := slices.Index(blocks, false); r.ctx.Err() != nil {
		r.err = r.ctx.Err()
	} else if k >= 0 {
		r.fail("the %d MiB from byte %d fail their checksum", blockSize>>20, (first+k)*blockSize)
	}
}

// view returns the elements of an array from one place to another, or as many of them as it has.
func view[T scratch.Plain](r *reader, e extent, from, to int) []T {
	size := sizeOf[T]()
	if e.At < 0 || e.At > len(r.body) || e.At%alignment != 0 || e.Count < 0 || e.Count > (len(r.body)-e.At)/size {
		r.fail("an array lies outside it")
	}
	if from, to = min(from, e.Count), min(to, e.Count); r.err != nil || from == to {
		return nil
	}
	start := e.At + from*size
	if r.check(start, e.At+to*size); r.err != nil {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&r.body[start])), to-from)
}

func whole[T scratch.Plain](r *reader, e extent) []T { return view[T](r, e, 0, math.MaxInt) }

func (r *reader) column(c column) *store.Cells {
	cells := &store.Cells{
		Name: c.Name, Unnamed: c.Unnamed, Aliases: c.Aliases, Notation: c.Notation, Declared: c.Declared,
		Reading: c.Reading, Doubt: c.Doubt.Within(r.from, r.to),
		Values:    view[float64](r, c.Values, r.from, r.to),
		Decimals:  view[uint8](r, c.Decimals, r.from, r.to),
		Codes:     view[int32](r, c.Codes, r.from, r.to),
		Blanks:    view[uint8](r, c.Blanks, r.from, r.to),
		Spellings: store.Spellings{Text: whole[byte](r, c.Text), Ends: whole[int64](r, c.Ends), Repeats: c.Repeats},
	}
	s := cells.Spellings
	if !slices.IsSorted(s.Ends) || s.Len() > 0 && (s.Ends[0] < 1 || s.Ends[s.Len()-1] != int64(len(s.Text))) ||
		slices.ContainsFunc(cells.Codes, func(code int32) bool { return code < 0 || int(code) > s.Len() }) ||
		len(cells.Blanks) > 0 && int(slices.Max(cells.Blanks)) >= len(store.UsualMissing) {
		r.fail("the words of column %.80q do not agree", c.Name)
	}
	return cells
}

func (r *reader) matrix(m features) (x matrix.Matrix) {
	var err error
	switch {
	case m.Columns < 0 || m.Columns-1 > math.MaxInt32:
		r.fail("it claims %d features", m.Columns)
	case m.Layout == sparse64:
		x, err = r.sparse(m)
	case m.Columns < 1 || m.Values.Count%m.Columns != 0 || m.Values.Count/m.Columns != r.Rows:
		r.fail("%d values do not make %d rows of %d features", m.Values.Count, r.Rows, m.Columns)
	case m.Layout == dense32:
		x, err = matrix.NewDense(r.to-r.from, m.Columns, view[float32](r, m.Values, r.from*m.Columns, r.to*m.Columns))
	case m.Layout == dense64:
		x, err = matrix.NewDense(r.to-r.from, m.Columns, view[float64](r, m.Values, r.from*m.Columns, r.to*m.Columns))
	default:
		r.fail("the layout %.20q is unknown", m.Layout)
	}
	if err != nil {
		r.fail("%v", err)
	}
	return x
}

func (r *reader) sparse(m features) (matrix.Matrix, error) {
	offsets := view[int64](r, m.Offsets, r.from, r.to+1)
	if m.Offsets.Count != r.Rows+1 || len(offsets) == 0 {
		return nil, errors.New("it lacks an offset for each row")
	}
	start, end := int(offsets[0]), int(offsets[len(offsets)-1])
	if start < 0 || start > end {
		return nil, errors.New("the offsets of its rows are out of order")
	}
	indices, values := view[int32](r, m.Places, start, end), view[float64](r, m.Values, start, end)
	return matrix.NewSparseContext(r.ctx, m.Columns, store.FromZero(offsets), indices, values)
}

// indices returns a copy, which a model may keep.
func (r *reader) indices(m features) []int {
	if m.Indices == nil {
		return nil
	}
	indices := append([]int{}, whole[int](r, *m.Indices)...)
	for j, index := range indices {
		if index < 0 || index > math.MaxInt32 || j > 0 && index <= indices[j-1] {
			r.fail("the indices of its features are out of order")
		}
	}
	if len(indices) != m.Columns {
		r.fail("it has %d indices for %d features", len(indices), m.Columns)
	}
	return indices
}
