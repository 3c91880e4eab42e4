package kernel

import (
	"slices"
	"unsafe"
)

// Float is an element type that the kernels know.
type Float interface{ float32 | float64 }

// Mat is a row-major view of a matrix: entry (i, j) is Data[i*Stride+j].
type Mat[T Float] struct {
	Rows, Cols, Stride int
	Data               []T
}

// NewMat returns a matrix of zeros with no gap between its rows.
func NewMat[T Float](rows, cols int) Mat[T] {
	return Wrap(rows, cols, written(make([]T, rows*cols)))
}

// Wrap views data[:rows*cols] as a matrix.
func Wrap[T Float](rows, cols int, data []T) Mat[T] {
	require(rows >= 0 && cols >= 0, "Wrap")
	return Mat[T]{rows, cols, cols, data[:rows*cols]}
}

// Row returns row i, which shares the matrix's memory.
func (m Mat[T]) Row(i int) []T {
	if m.Cols == 0 {
		return nil
	}
	start := i * m.Stride
	return m.Data[start : start+m.Cols : start+m.Cols]
}

// Slice views rows [row0, row1) and columns [col0, col1).
func (m Mat[T]) Slice(row0, row1, col0, col1 int) Mat[T] {
	require(0 <= row0 && row0 <= row1 && row1 <= m.Rows && 0 <= col0 && col0 <= col1 && col1 <= m.Cols, "Slice")
	view := Mat[T]{Rows: row1 - row0, Cols: col1 - col0, Stride: m.Stride}
	if !view.empty() {
		view.Data = m.Data[row0*m.Stride+col0 : (row1-1)*m.Stride+col1]
	}
	return view
}

func (m Mat[T]) empty() bool { return m.Rows == 0 || m.Cols == 0 }

// isVector reports whether m is one column, contiguous in Data.
func (m Mat[T]) isVector() bool { return m.Cols == 1 && m.Stride == 1 }

// is reports whether m has the given shape and Data holds every entry.
func (m Mat[T]) is(rows, cols int) bool {
	return m.Rows == rows && m.Cols == cols && m.valid()
}

// has reports whether m has each of the rows.
func (m Mat[T]) has(rows []int) bool {
	return !slices.ContainsFunc(rows, func(row int) bool { return uint(row) >= uint(m.Rows) })
}

func (m Mat[T]) valid() bool {
	return m.Rows >= 0 && m.Cols >= 0 &&
		(m.empty() || m.Stride >= m.Cols && (m.Rows-1)*m.Stride+m.Cols <= len(m.Data))
}

// Assembly takes pointers, and strides in bytes.

func (m Mat[T]) at(i, j int) *T { return &m.Data[i*m.Stride+j] }

func (m Mat[T]) strideBytes() int { return m.Stride * sizeOf[T]() }

func sizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }

func untyped[T Float](p *T) *byte { return (*byte)(unsafe.Pointer(p)) }
