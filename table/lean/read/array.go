package read

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/table/internal/codec"
	"github.com/nadir/nadir/table/internal/scratch"
)

// matrix returns the array as a matrix, and whether that shares the array's data.
func (a *array) matrix(ctx context.Context, space *scratch.Space) (x matrix.Matrix, shared bool, err error) {
	switch {
	case a.isText():
		return nil, false, errors.New("the array holds text; save it as integers or floats")
	case a.size <= 2 || a.kind == 'f' && a.size == 4: // float32 holds these exactly
		return denseOf[float32](ctx, space, a)
	default:
		return denseOf[float64](ctx, space, a)
	}
}

// isNative reports whether the array is laid out as a dense matrix is.
func (a *array) isNative() bool {
	return a.kind == 'f' && a.size >= 4 && a.bigEndian == cpu.IsBigEndian && !a.fortran
}

func denseOf[T matrix.Float](ctx context.Context, space *scratch.Space, a *array) (x matrix.Matrix, shared bool, err error) {
	var values []T
	start, size := unsafe.Pointer(unsafe.SliceData(a.data)), unsafe.Sizeof(T(0))
	shared = a.isNative() && uintptr(start)%size == 0
	if shared {
		values = unsafe.Slice((*T)(start), a.rows*a.cols)
	} else if values, err = decodeAll[T](ctx, space, a); err != nil {
		return nil, false, err
	}
	x, err = matrix.NewDense(a.rows, a.cols, values)
	return x, shared, err
}

// decodeAll copies the elements, row after row.
func decodeAll[T matrix.Float](ctx context.Context, space *scratch.Space, a *array) ([]T, error) {
	rowStep, starts := a.cols*a.size, a.columnStarts()
	if a.fortran {
		rowStep = a.size
	}
	decode := a.decoder()
	values, err := scratch.Make[T](space, a.rows*a.cols)
	if err != nil {
		return nil, err
	}
	for i := range a.rows {
		if i%256 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		for j, start := range starts {
			values[i*a.cols+j] = T(decode(a.data[i*rowStep+start:]))
		}
	}
	return values, nil
}

// columnStarts returns where each column's first element is. Whatever the order
// of storage, the columns run through the last axis fastest.
func (a *array) columnStarts() []int {
	starts := make([]int, a.cols)
	for j := range starts {
		if starts[j] = j * a.size; a.fortran {
			place, rest := 0, j
			for _, n := range slices.Backward(a.shape[1:]) {
				place, rest = place*n+rest%n, rest/n
			}
			starts[j] = place * a.rows * a.size
		}
	}
	return starts
}

// decoder returns a function that reads one element, or nil if the type is not a number.
// It stands in for npyio's reader, which needs a stream and a second copy of the array.
func (a *array) decoder() func([]byte) float64 {
	var order binary.ByteOrder = binary.LittleEndian
	if a.bigEndian {
		order = binary.BigEndian
	}
	return map[string]func([]byte) float64{
		"b1": func(b []byte) float64 { return float64(min(b[0], 1)) },
		"u1": func(b []byte) float64 { return float64(b[0]) },
		"u2": func(b []byte) float64 { return float64(order.Uint16(b)) },
		"u4": func(b []byte) float64 { return float64(order.Uint32(b)) },
		"u8": func(b []byte) float64 { return float64(order.Uint64(b)) },
		"i1": func(b []byte) float64 { return float64(int8(b[0])) },
		"i2": func(b []byte) float64 { return float64(int16(order.Uint16(b))) },
		"i4": func(b []byte) float64 { return float64(int32(order.Uint32(b))) },
		"i8": func(b []byte) float64 { return float64(int64(order.Uint64(b))) },
		"f2": func(b []byte) float64 { return codec.FromFloat16(order.Uint16(b)) },
		"f4": func(b []byte) float64 { return float64(math.Float32frombits(order.Uint32(b))) },
		"f8": func(b []byte) float64 { return math.Float64frombits(order.Uint64(b)) },
	}[fmt.Sprintf("%c%d", a.kind, a.size)]
}
