package autodiff

import (
	"context"
	"math"

	"github.com/nadir/nadir/internal/kernel"
)

// A Cholesky is a symmetric, positive definite matrix A, as the lower triangle L for which A = LLᵀ.
type Cholesky struct {
	lower Value
	size  int
}

// Cholesky factors the symmetric matrix v, of which it reads the lower triangle. If that is not
// positive definite the factor is NaN, so a method backs off as it does outside any other domain.
func (v Value) Cholesky() Cholesky {
	size := int(math.Sqrt(float64(v.Len())))
	if size == 0 || size*size != v.Len() {
		return Cholesky{v.get().tape.fail("%d elements do not make a square matrix", v.Len()), 1}
	}
	symmetric := v.arrange(v.Len(), func(i int) int { return max(i/size, i%size)*size + min(i/size, i%size) })
	n := symmetric.step(factorization{}, v.Len())
	n.inner = size
	s := n.tape.scratch.cleared()
	u := s.transpose(n.square(n.a.value))
	if !kernel.Cholesky(context.Background(), u) {
		kernel.Scale(math.NaN(), u.Data)
	}
	copy(n.value, triangle(s.transpose(u), 1).Data)
	return Cholesky{Value{n}, size}
}

// Lower returns L, with zeros above its diagonal.
func (c Cholesky) Lower() Value { return c.lower }

// LogDet returns the logarithm of A's determinant.
func (c Cholesky) LogDet() Value {
	return c.lower.arrange(c.size, func(i int) int { return i*c.size + i }).Log().Sum().Scale(2)
}

// Solve returns A⁻¹b, where b is a vector, or a matrix with as many rows as A.
func (c Cholesky) Solve(b Value) Value {
	lower, b := c.lower.beside(b)
	if lower.Len() != c.size*c.size || !b.hasRows(c.size) {
		return lower.get().tape.fail("a matrix of %d rows cannot be solved for %d elements", c.size, b.Len())
	}
	n := lower.join(solution{}, b, b.Len())
	n.inner = c.size
	copy(n.value, solution{}.solve(n.tape.scratch.cleared(), n, n.tall(n.b.value)).Data)
	return Value{n}
}

func (n *node) square(x []float64) dense { return kernel.Wrap(n.inner, n.inner, x) }
func (n *node) tall(x []float64) dense   { return kernel.Wrap(n.inner, len(x)/n.inner, x) }

// triangle clears m above the diagonal, which it multiplies by a factor.
func triangle(m dense, diagonal float64) dense {
	for i := range m.Rows {
		m.Row(i)[i] *= diagonal
		clear(m.Row(i)[i+1:])
	}
	return m
}

// A factorization is L, given A. Its derivatives come from Ȧ = L̇Lᵀ + LL̇ᵀ,
// and Φ is the lower triangle with half its diagonal.
type factorization struct{}

// slopes stores L⁻ᵀ.
func (factorization) slopes(n *node) {
	u := n.tape.scratch.cleared().transpose(n.square(n.value))
	inverse := n.square(resize(&n.da, len(n.value)))
	clear(inverse.Data)
	for i := range n.inner {
		inverse.Row(i)[i] = 1
		kernel.SolveForward(u.Slice(i, n.inner, i, n.inner), inverse.Row(i)[i:])
	}
}

// curvatures stores the part of A's adjoint that comes through L.
func (f factorization) curvatures(n *node) {
	n.daa = append(n.daa[:0], f.pull(n.tape.scratch.cleared(), n, n.square(n.lanes[adjoint])).Data...)
}

// pushForward has L̇ = LΦ(L⁻¹ȦL⁻ᵀ).
func (factorization) pushForward(n *node) {
	s, inverse := n.tape.scratch.cleared(), n.square(n.da)
	whitened := s.product(s.transpose(inverse), s.product(n.square(n.a.lanes[tangent]), inverse))
	kernel.Mul(n.square(n.lanes[tangent]), n.square(n.value), triangle(whitened, 0.5))
}

func (f factorization) pullBack(n *node, l lane) {
	addTo(n.a.lanes[l], 1, f.pull(n.tape.scratch.cleared(), n, n.square(n.lanes[l])))
}

// pullCurvature differentiates once more: L's second derivative is its first, along −(L̇₁L̇₂ᵀ + L̇₂L̇₁ᵀ).
func (f factorization) pullCurvature(n *node) {
	s := n.tape.scratch.cleared()
	addTo(n.a.lanes[adjointTangent], -2, f.pull(s, n, s.product(n.square(n.daa), n.square(n.lanes[tangent]))))
}

// pull returns the symmetric part of L⁻ᵀΦ(LᵀW)L⁻¹.
func (factorization) pull(s *scratch, n *node, w dense) dense {
	inverse := n.square(n.da)
	a := s.product(inverse, s.product(triangle(s.product(s.transpose(n.square(n.value)), w), 0.5), s.transpose(inverse)))
	addTo(a.Data, 1, s.transpose(a))
	kernel.Scale(0.5, a.Data)
	return a
}

// A solution is X = A⁻¹B, given L and B.
type solution struct{}

func (solution) slopes(*node) {}

// curvatures stores Y = A⁻¹X̄, which is the part of B's adjoint that comes through X.
func (o solution) curvatures(n *node) {
	n.daa = append(n.daa[:0], o.solve(n.tape.scratch.cleared(), n, n.tall(n.lanes[adjoint])).Data...)
}

func (solution) solve(s *scratch, n *node, b dense) dense {
	u, columns := s.transpose(n.square(n.a.value)), s.transpose(b)
	for k := range columns.Rows {
		kernel.CholeskySolve(u, columns.Row(k))
	}
	return s.transpose(columns)
}

// change returns A⁻¹ȦX.
func (o solution) change(s *scratch, n *node, x dense) dense {
	l, dl := n.square(n.a.value), n.square(n.a.lanes[tangent])
	sum := s.product(dl, s.product(s.transpose(l), x))
	addTo(sum.Data, 1, s.product(l, s.product(s.transpose(dl), x)))
	return o.solve(s, n, sum)
}

// pushForward has Ẋ = A⁻¹(Ḃ − ȦX).
func (o solution) pushForward(n *node) {
	s := n.tape.scratch.cleared()
	if n.a.variable {
		addTo(n.lanes[tangent], -1, o.change(s, n, n.tall(n.value)))
	}
	if n.b.variable {
		addTo(n.lanes[tangent], 1, o.solve(s, n, n.tall(n.b.lanes[tangent])))
	}
}

func (o solution) pullBack(n *node, l lane) {
	s := n.tape.scratch.cleared()
	o.pull(s, n, l, 1, o.solve(s, n, n.tall(n.lanes[l])))
}

// pullCurvature differentiates pull by each of Y, X and L.
func (o solution) pullCurvature(n *node) {
	s, y := n.tape.scratch.cleared(), n.tall(n.daa)
	if n.a.variable {
		o.pull(s, n, adjointTangent, -1, o.change(s, n, y))
		addSymmetricProduct(s, n.a.lanes[adjointTangent], -1, y, n.tall(n.lanes[tangent]), n.square(n.a.value))
		addSymmetricProduct(s, n.a.lanes[adjointTangent], -1, y, n.tall(n.value), n.square(n.a.lanes[tangent]))
	}
}

// pull adds Y to B's lane and −(YXᵀ + XYᵀ)L to L's, times a sign.
func (solution) pull(s *scratch, n *node, l lane, sign float64, y dense) {
	if n.a.variable {
		addSymmetricProduct(s, n.a.lanes[l], -sign, y, n.tall(n.value), n.square(n.a.value))
	}
	if n.b.variable {
		addTo(n.b.lanes[l], sign, y)
	}
}

// addSymmetricProduct adds c·(YXᵀ + XYᵀ)L to dst.
func addSymmetricProduct(s *scratch, dst []float64, c float64, y, x, l dense) {
	addTo(dst, c, s.product(y, s.product(s.transpose(x), l)))
	addTo(dst, c, s.product(x, s.product(s.transpose(y), l)))
}
