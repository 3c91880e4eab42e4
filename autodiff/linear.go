package autodiff

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/kernel"
)

// Add returns v + w.
func (v Value) Add(w Value) Value { return combine(v.pair(combination{}, w), 1, 1) }

// Sub returns v − w.
func (v Value) Sub(w Value) Value { return combine(v.pair(combination{}, w), 1, -1) }

// Scale returns c·v.
func (v Value) Scale(c float64) Value { return combine(v.step(combination{}, v.Len()), c, 0) }

// Neg returns −v.
func (v Value) Neg() Value { return v.Scale(-1) }

// Shift returns v + c.
func (v Value) Shift(c float64) Value { return v.Add(v.Const(c)) }

// A combination is factors[0]·a + factors[1]·b, where b may be absent.
type combination struct{}

func combine(n *node, ofA, ofB float64) Value {
	n.factors = [2]float64{ofA, ofB}
	copy(n.value, n.a.value)
	if ofA != 1 {
		kernel.Scale(ofA, n.value)
	}
	if n.b != nil {
		kernel.Axpy(ofB, n.b.value, n.value)
	}
	return Value{n}
}

func (combination) pushForward(n *node) {
	for k, operand := range [2]*node{n.a, n.b} {
		if operand != nil && operand.variable {
			kernel.Axpy(n.factors[k], operand.lanes[tangent], n.lanes[tangent])
		}
	}
}

func (combination) pullBack(n *node, l lane) {
	for k, operand := range [2]*node{n.a, n.b} {
		if operand != nil && operand.variable {
			kernel.Axpy(n.factors[k], n.lanes[l], operand.lanes[l])
		}
	}
}

// Sum returns the sum of the elements.
func (v Value) Sum() Value { return v.sums(1) }

// RowSums returns the sum of each row of width elements.
func (v Value) RowSums(width int) Value {
	if !v.hasRows(width) {
		return v.failRows(width)
	}
	return v.sums(v.Len() / width)
}

func (v Value) sums(rows int) Value {
	n := v.step(sum{}, rows)
	n.sumRows(n.value, n.a.value)
	return Value{n}
}

// Mean returns the mean of the elements.
func (v Value) Mean() Value { return v.Sum().Scale(1 / float64(v.Len())) }

// Dot returns the sum of v·w.
func (v Value) Dot(w Value) Value { return v.Mul(w).Sum() }

type sum struct{}

func (sum) pushForward(n *node) { n.sumRows(n.lanes[tangent], n.a.lanes[tangent]) }

func (sum) pullBack(n *node, l lane) {
	for i, weight := range n.lanes[l] {
		addToAll(n.row(n.a.lanes[l], i), weight)
	}
}

func (n *node) sumRows(dst, x []float64) {
	for i := range dst {
		dst[i] = total(n.row(x, i))
	}
}

// CumSum returns the sum of the elements up to and including each.
func (v Value) CumSum() Value {
	n := v.step(cumulation{}, v.Len())
	floats.CumSum(n.value, n.a.value)
	return Value{n}
}

type cumulation struct{}

func (cumulation) pushForward(n *node) { floats.CumSum(n.lanes[tangent], n.a.lanes[tangent]) }

func (cumulation) pullBack(n *node, l lane) {
	later := 0.0
	for i, weight := range slices.Backward(n.lanes[l]) {
		later += weight
		n.a.lanes[l][i] += later
	}
}

// Repeat returns times copies of v, one after another.
func (v Value) Repeat(times int) Value {
	if times < 0 {
		return v.get().tape.fail("an array cannot be repeated %d times", times)
	}
	n := v.step(repetition{}, times*v.Len())
	tile(n.value, v.get().value)
	return Value{n}
}

type repetition struct{}

func (repetition) pushForward(n *node) { tile(n.lanes[tangent], n.a.lanes[tangent]) }

func (repetition) pullBack(n *node, l lane) {
	dst := n.a.lanes[l]
	if len(dst) == 1 {
		dst[0] += total(n.lanes[l])
		return
	}
	for rest := n.lanes[l]; len(rest) > 0; rest = rest[len(dst):] {
		kernel.Axpy(1, rest[:len(dst)], dst)
	}
}

// tile fills dst with copies of src.
func tile(dst, src []float64) {
	for done := copy(dst, src); 0 < done && done < len(dst); done *= 2 {
		copy(dst[done:], dst[:done])
	}
}

var ones = slices.Repeat([]float64{1}, 512)

// total sums by halves, which keeps the rounding error from growing with the length.
func total(x []float64) float64 {
	if len(x) <= len(ones) {
		return kernel.Dot(x, ones[:len(x)])
	}
	return total(x[:len(x)/2]) + total(x[len(x)/2:])
}

func addToAll(dst []float64, c float64) {
	for part := range slices.Chunk(dst, len(ones)) {
		kernel.Axpy(c, ones[:len(part)], part)
	}
}
