package read

import (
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
	"github.com/edsrzf/mmap-go"

	"github.com/nadir/nadir/table/internal/store"
)

const npyMagic = "\x93NUMPY"

var errNPYHeader = errors.New("the .npy header is damaged, or describes records rather than numbers")

// An array is the content of a .npy or IDX file, with any axes after the first joined into columns.
type array struct {
	rows, cols int
	shape      []int
	fortran    bool // stored column after column
	kind       byte // as NumPy has it: f, i, u, b, U or S
	size       int  // of an element, in bytes
	bigEndian  bool

	data  []byte
	unmap func() error // nil unless data is mapped
}

func startsArray(in *input) bool { return in.startsWith(npyMagic) || startsIDX(in) }

func readMatrix(in *input) (*store.Contents, error) {
	a, err := readArray(in, false)
	if err != nil {
		return nil, err
	}
	x, shared, err := a.matrix(in.ctx)
	contents := &store.Contents{Rows: a.rows, Matrix: x}
	if !shared {
		return contents, errors.Join(err, a.release())
	}
	contents.Release = sync.OnceValue(a.release)
	return contents, nil
}

func (a *array) release() error {
	if a.unmap == nil {
		return nil
	}
	return a.unmap()
}

// readArray reads a .npy or IDX file. Only a part of something else may be empty or a scalar.
func readArray(in *input, isPart bool) (*array, error) {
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
		return &array{}, nil
	}
	a, err := describe(header)
	if err != nil {
		return nil, err
	}
	claimed := int64(a.rows * a.cols * a.size)
	check := func(held int64) error {
		switch {
		case held < claimed:
			return fmt.Errorf("the file is truncated: its header claims %d by %d values, or %d bytes, but it holds %d", a.rows, a.cols, claimed, held)
		case held > claimed:
			return fmt.Errorf("the file holds more than the %d by %d values that its header claims", a.rows, a.cols)
		}
		return nil
	}
	if in.file != nil {
		if err := check(in.size - offset); err != nil {
			return nil, err
		}
		// Some file systems cannot map, and are read like a pipe.
		if mapped, err := mmap.MapRegion(in.file, int(in.size), mmap.RDONLY, 0, 0); err == nil {
			a.data, a.unmap = mapped[offset:], mapped.Unmap
			return a, nil
		}
	}
	// Memory follows what arrives, not what the header claims.
	if a.data, err = io.ReadAll(io.LimitReader(in, claimed+1)); err != nil {
		return nil, err
	}
	return a, check(int64(len(a.data)))
}

// readNPYHeader returns the header and its length. It guards npyio, which allocates
// whatever length the header gives itself and panics on some damage.
func readNPYHeader(in *input) (header npy.Header, length int64, err error) {
	start, err := in.Peek(12)
	if err != nil {
		return header, 0, errNPYHeader
	}
	length = 10 + int64(binary.LittleEndian.Uint16(start[8:]))
	if major := start[6]; major > 1 {
		length = 12 + int64(binary.LittleEndian.Uint32(start[8:]))
	}
	if length > bufferSize {
		return header, 0, errNPYHeader
	}
	if _, err := in.Peek(int(length)); err != nil {
		return header, 0, errNPYHeader
	}
	defer func() {
		if recover() != nil {
			err = errNPYHeader
		}
	}()
	r, err := npy.NewReader(in)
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
	bytes := a.size
	for _, n := range shape {
		switch {
		case n == 0:
			return nil, errors.New("the array is empty")
		case n < 0 || n >= math.MaxInt/bytes:
			return nil, fmt.Errorf("the header claims an impossible shape, %v", shape)
		}
		bytes *= n
	}
	a.rows, a.cols = shape[0], bytes/a.size/shape[0]
	return a, nil
}

// setType reads a type such as <f8, and reports whether it is supported.
func (a *array) setType(dtype string) bool {
	if len(dtype) < 3 || !strings.ContainsAny(dtype[:1], "<>|") {
		return false
	}
	size, err := strconv.ParseUint(dtype[2:], 10, 16)
	if err != nil || size == 0 {
		return false
	}
	a.bigEndian, a.kind, a.size = dtype[0] == '>', dtype[1], int(size)
	if a.kind == 'U' {
		a.size *= 4 // it counts UTF-32 characters
	}
	return a.isText() || a.decoder() != nil
}

func (a *array) isText() bool { return a.kind == 'U' || a.kind == 'S' }
