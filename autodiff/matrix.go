package autodiff

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/matrix"
)

// A Matrix is constant data to multiply by. It is safe for concurrent use.
type Matrix struct {
	rows, cols int
	dense      dense
	sparse     *kernel.SparseRows // nil if it is dense
}

// NewMatrix prepares m. It copies all but a dense or sparse matrix of float64.
func NewMatrix(m matrix.Matrix) *Matrix {
	rows, cols := m.Dims()
	var offsets []int64
	var indices []int32
	var values []float64
	switch m := m.(type) {
	case *matrix.Dense[float64]:
		return &Matrix{rows: rows, cols: cols, dense: kernel.Wrap(rows, cols, m.Values())}
	case *matrix.Sparse[float64]:
		offsets, indices, values = m.Slices()
	default:
		offsets = make([]int64, rows+1)
		for i := range rows {
			m.Row(i, func(j int, value float64) { indices, values = append(indices, int32(j)), append(values, value) })
			offsets[i+1] = int64(len(values))
		}
	}
	if len(values) == rows*cols {
		return &Matrix{rows: rows, cols: cols, dense: kernel.Wrap(rows, cols, values)}
	}
	sparse := &kernel.SparseRows{Starts: offsets[:rows], Ends: offsets[1:], Indices: indices, Values: values}
	return &Matrix{rows: rows, cols: cols, sparse: sparse}
}

// Mul returns the product of m and w. If w has k elements for each column of m,
// it is a matrix of k columns, row after row, and so is the result.
func (m *Matrix) Mul(w Value) Value {
	if m.cols == 0 || w.Len()%m.cols != 0 {
		return w.get().tape.fail("a matrix of %d columns cannot multiply %d elements", m.cols, w.Len())
	}
	n := w.step(m, w.Len()/m.cols*m.rows)
	m.multiply(n.value, w.get().value)
	return Value{n}
}

func (m *Matrix) multiply(dst, w []float64) {
	k := len(w) / m.cols
	if c, b := kernel.Wrap(m.rows, k, dst), kernel.Wrap(m.cols, k, w); m.sparse != nil {
		kernel.SparseMul(c, *m.sparse, b)
	} else {
		kernel.Mul(c, m.dense, b)
	}
}

func (m *Matrix) pushForward(n *node) { m.multiply(n.lanes[tangent], n.a.lanes[tangent]) }

func (m *Matrix) pullBack(n *node, l lane) {
	k := len(n.a.value) / m.cols
	if c, b := kernel.Wrap(m.cols, k, n.a.lanes[l]), kernel.Wrap(m.rows, k, n.lanes[l]); m.sparse != nil {
		kernel.SparseAddMulT(c, *m.sparse, b)
	} else {
		kernel.AddMulT(c, m.dense, b)
	}
}

// LogSumExp returns log Σ exp of each row of width elements, without overflow.
// A row that is all −Inf gives −Inf, with slopes of zero.
func (v Value) LogSumExp(width int) Value {
	if !v.hasRows(width) {
		return v.failRows(width)
	}
	n := v.step(logSumExp{}, v.Len()/width)
	n.da = append(n.da[:0], v.get().value...)
	kernel.Softmax(kernel.Wrap(len(n.value), width, n.da), n.value)
	for i, sum := range n.value {
		if !kernel.NotFinite(sum) {
			continue
		}
		// Taking out the largest element gives NaN if that is infinite.
		if n.value[i] = slices.Max(n.row(n.a.value, i)); math.IsInf(n.value[i], -1) {
			clear(n.row(n.da, i))
		}
	}
	return Value{n}
}

// The slopes of a logSumExp are the softmax probabilities, which come with its value.
type logSumExp struct{}

func (logSumExp) slopes(*node)     {}
func (logSumExp) curvatures(*node) {}

func (logSumExp) pushForward(n *node) {
	for i := range n.value {
		n.lanes[tangent][i] = kernel.Dot(n.row(n.da, i), n.row(n.a.lanes[tangent], i))
	}
}

func (logSumExp) pullBack(n *node, l lane) {
	for i, weight := range n.lanes[l] {
		kernel.Axpy(weight, n.row(n.da, i), n.row(n.a.lanes[l], i))
	}
}

func (logSumExp) pullCurvature(n *node) {
	for i, weight := range n.lanes[adjoint] {
		dst, tangents := n.row(n.a.lanes[adjointTangent], i), n.row(n.a.lanes[tangent], i)
		for j, p := range n.row(n.da, i) {
			dst[j] += weight * p * (tangents[j] - n.lanes[tangent][i])
		}
	}
}

// row returns the part of x that goes into element i of n.
func (n *node) row(x []float64, i int) []float64 {
	width := len(x) / len(n.value)
	return x[i*width:][:width]
}
