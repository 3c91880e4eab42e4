package autodiff

import "github.com/nadir/nadir/internal/kernel"

// MatMul returns the product of the matrices v and w, where v has inner columns and w has inner rows.
// Like every matrix, they and the result are stored row after row.
func (v Value) MatMul(w Value, inner int) Value {
	if v, w = v.beside(w); !v.hasRows(inner) || !w.hasRows(inner) {
		return v.get().tape.fail("%d and %d elements do not make matrices with an inner size of %d", v.Len(), w.Len(), inner)
	}
	n := v.join(matrixProduct{}, w, v.Len()/inner*(w.Len()/inner))
	n.inner = inner
	kernel.Mul(matrixProduct{}.shape(n, n.value, n.a.value, n.b.value))
	return Value{n}
}

// A matrixProduct is C = AB.
type matrixProduct struct{}

func (matrixProduct) shape(n *node, c, a, b []float64) (_, _, _ dense) {
	rows, cols := len(n.a.value)/n.inner, len(n.b.value)/n.inner
	return kernel.Wrap(rows, cols, c), kernel.Wrap(rows, n.inner, a), kernel.Wrap(n.inner, cols, b)
}

func (matrixProduct) slopes(*node)     {}
func (matrixProduct) curvatures(*node) {}

// pushForward has Ċ = ȦB + AḂ.
func (p matrixProduct) pushForward(n *node) {
	s := n.tape.scratch.cleared()
	if n.a.variable {
		dc, da, b := p.shape(n, n.lanes[tangent], n.a.lanes[tangent], n.b.value)
		addTo(dc.Data, 1, s.product(da, b))
	}
	if n.b.variable {
		dc, a, db := p.shape(n, n.lanes[tangent], n.a.value, n.b.lanes[tangent])
		addTo(dc.Data, 1, s.product(a, db))
	}
}

func (p matrixProduct) pullBack(n *node, l lane) { p.pull(n, l, n.lanes[l], n.a.value, n.b.value) }

func (p matrixProduct) pullCurvature(n *node) {
	if n.a.variable && n.b.variable {
		p.pull(n, adjointTangent, n.lanes[adjoint], n.a.lanes[tangent], n.b.lanes[tangent])
	}
}

// pull adds WBᵀ to the first operand's lane, and AᵀW to the second's.
func (p matrixProduct) pull(n *node, l lane, weights, first, second []float64) {
	s := n.tape.scratch.cleared()
	w, a, b := p.shape(n, weights, first, second)
	if n.a.variable {
		addTo(n.a.lanes[l], 1, s.product(w, s.transpose(b)))
	}
	if n.b.variable {
		kernel.AddMulT(kernel.Wrap(b.Rows, b.Cols, n.b.lanes[l]), a, w)
	}
}

type dense = kernel.Mat[float64]

func addTo(dst []float64, c float64, m dense) { kernel.Axpy(c, m.Data, dst) }

// A scratch lends the matrices that one step needs for a moment, so that a warm tape allocates nothing.
type scratch struct {
	buffers [][]float64
	lent    int
}

// cleared takes back all that was lent.
func (s *scratch) cleared() *scratch {
	s.lent = 0
	return s
}

func (s *scratch) matrix(rows, cols int) dense {
	if s.lent == len(s.buffers) {
		s.buffers = append(s.buffers, nil)
	}
	s.lent++
	return kernel.Wrap(rows, cols, resize(&s.buffers[s.lent-1], rows*cols))
}

func (s *scratch) product(a, b dense) dense {
	c := s.matrix(a.Rows, b.Cols)
	kernel.Mul(c, a, b)
	return c
}

func (s *scratch) transpose(a dense) dense {
	t := s.matrix(a.Cols, a.Rows)
	for i := range a.Rows {
		for j, entry := range a.Row(i) {
			t.Data[j*a.Rows+i] = entry
		}
	}
	return t
}
