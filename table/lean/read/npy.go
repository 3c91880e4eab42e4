package read

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/table/internal/codec"
	"github.com/nadir/nadir/table/internal/scratch"
	"github.com/nadir/nadir/table/internal/store"
)

const npyMagic = "\x93NUMPY"

var errNPYHeader = errors.New("the .npy header is damaged")

// An array is the content of a .npy or IDX file, with any axes after the first joined into columns.
type array struct {
	rows, cols int
	shape      []int
	fortran    bool // stored column after column
	kind       byte // as NumPy has it: f, i, u, b, U or S
	size       int  // of an element, in bytes
	bigEndian  bool

	data    []byte
	release func() error
}

func startsArray(in *input) bool { return in.startsWith(npyMagic) || startsIDX(in) }

func (j job) readMatrix(in *input) (*store.Contents, error) {
	a, err := readArray(in, scratch.Near(j.near), false)
	if err != nil {
		return nil, err
	}
	contents := &store.Contents{Rows: a.rows, Mapped: j.near, Mappings: in.mappings}
	if !a.fortran {
		from, to := j.portion.of(a.rows)
		contents.Rows, contents.Before, contents.After = to-from, from, a.rows-to
		a.rows, a.data = to-from, a.data[from*a.cols*a.size:to*a.cols*a.size]
	}
	var shared bool
	space := scratch.Near(j.near)
	if contents.Matrix, shared, err = a.matrix(in.ctx, space); err != nil || !shared {
		contents.Release = space.Release
		return contents, errors.Join(err, a.release())
	}
	if contents.Release = sync.OnceValue(a.release); in.file != nil {
		contents.Mapped = in.location()
	}
	return contents, nil
}

// readArray reads a .npy or IDX file. The array may be empty or a scalar only if it is part of an .npz file.
func readArray(in *input, space *scratch.Space, isPart bool) (*array, error) {
	readHeader := readNPYHeader
	if startsIDX(in) {
		readHeader = readIDXHeader
	}
	header, offset, err := readHeader(in)
	if err != nil {
		return nil, err
	}
	if shape := header.Descr.Shape; isPart && len(shape) == 0 {
		header.Descr.Shape = []int{1}
	} else if isPart && slices.Equal(shape, []int{0}) {
		return &array{release: space.Release}, nil
	}
	a, err := describe(header)
	if err != nil {
		return nil, err
	}
	claimed := int64(a.rows * a.cols * a.size)
	check := func(held int64) error {
		switch {
		case held < claimed:
			return fmt.Errorf("the file is truncated: its header claims %d by %d values, or %d bytes, but it holds %d",
				a.rows, a.cols, claimed, held)
		case held > claimed:
			return fmt.Errorf("the file holds more than the %d by %d values that its header claims", a.rows, a.cols)
		}
		return nil
	}
	if in.file != nil {
		if err := check(in.size - offset); err != nil {
			return nil, err
		}
	}
	// A stream gets memory as its bytes arrive, since the header may claim any size.
	if a.data, a.release, err = in.rest(space, offset, claimed+1); err != nil {
		return nil, err
	}
	if err := check(int64(len(a.data))); err != nil {
		return nil, errors.Join(err, a.release())
	}
	return a, nil
}

// readNPYHeader returns the header and its length. It guards npyio, which allocates
// whatever length the header claims and panics on some damage.
func readNPYHeader(in *input) (header npy.Header, length int64, err error) {
	start, err := in.Peek(12)
	if err != nil {
		return header, 0, errNPYHeader
	}
	length = 10 + int64(binary.LittleEndian.Uint16(start[8:]))
	if major := start[6]; major > 1 {
		length = 12 + int64(binary.LittleEndian.Uint32(start[8:]))
	}
	text := make([]byte, min(length, bufferSize))
	if _, err := io.ReadFull(in, text); err != nil || length < 12 || length > bufferSize {
		return header, 0, errNPYHeader
	}
	if bytes.Contains(text, []byte("'descr': [")) {
		return header, 0, codec.Unsupported("a .npy file of records", "save it as a plain array, or as Parquet or CSV")
	}
	if text[6] == 3 { // it differs only in the encoding of the names in records, and npyio does not know it
		text[6] = 2
	}
	defer func() {
		if recover() != nil {
			err = errNPYHeader
		}
	}()
	r, err := npy.NewReader(bytes.NewReader(text))
	if err != nil {
		return header, 0, errNPYHeader
	}
	return r.Header, length, nil
}

func describe(header npy.Header) (*array, error) {
	dtype, shape := strings.Trim(header.Descr.Type, `'`), header.Descr.Shape
	a := &array{shape: shape, fortran: header.Descr.Fortran}
	if !a.setType(dtype) {
		return nil, fmt.Errorf("the array has the type %.40q; save it as integers or floats", dtype)
	}
	if len(shape) == 0 {
		return nil, errors.New("an array of 0 dimensions is not a matrix")
	}
	total := a.size
	for _, n := range shape {
		switch {
		case n == 0:
			return nil, errors.New("the array is empty")
		case n < 0 || n >= math.MaxInt/total:
			return nil, fmt.Errorf("the header claims an impossible shape, %v", shape)
		}
		total *= n
	}
	a.rows, a.cols = shape[0], total/a.size/shape[0]
	return a, nil
}

// setType reads a type such as <f8, and reports whether it is supported.
func (a *array) setType(dtype string) bool {
	size, err := strconv.ParseUint(dtype[min(2, len(dtype)):], 10, 16)
	if err != nil || size == 0 || !strings.ContainsAny(dtype[:1], "<>|") {
		return false
	}
	a.bigEndian, a.kind, a.size = dtype[0] == '>', dtype[1], int(size)
	if a.kind == 'U' {
		a.size *= 4 // it counts UTF-32 characters
	}
	return a.isText() || a.decoder() != nil
}

func (a *array) isText() bool { return a.kind == 'U' || a.kind == 'S' }

// idxTypes gives NumPy's name for each type of IDX, the format of MNIST.
var idxTypes = map[byte]string{0x08: ">u1", 0x09: ">i1", 0x0b: ">i2", 0x0c: ">i4", 0x0d: ">f4", 0x0e: ">f8"}

func startsIDX(in *input) bool {
	magic := in.head(4)
	return len(magic) == 4 && magic[0] == 0 && magic[1] == 0 && idxTypes[magic[2]] != "" && magic[3] > 0
}

// readIDXHeader returns the header as a .npy file would have it, and its length.
func readIDXHeader(in *input) (header npy.Header, length int64, err error) {
	var magic [4]byte
	err = binary.Read(in, binary.BigEndian, &magic)
	shape := make([]uint32, magic[3])
	if err != nil || binary.Read(in, binary.BigEndian, shape) != nil {
		return header, 0, errors.New("the IDX header is truncated")
	}
	header.Descr.Type = idxTypes[magic[2]]
	header.Descr.Shape = lists.Map(shape, func(n uint32) int { return int(n) })
	return header, int64(4 + 4*len(shape)), nil
}

// holdsFloatRows reports whether the input is a .npy file that can be used where it lies.
func holdsFloatRows(in *input) bool {
	if in.file == nil || !in.startsWith(npyMagic) {
		return false
	}
	header, _, err := readNPYHeader(in)
	if err != nil {
		return false
	}
	a, err := describe(header)
	return err == nil && a.isNative()
}
