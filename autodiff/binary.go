package autodiff

import (
	"math"

	"github.com/nadir/nadir/internal/kernel"
)

// Mul returns v·w.
func (v Value) Mul(w Value) Value {
	n := v.pair(product{}, w)
	kernel.Times(n.value, n.a.value, n.b.value)
	return Value{n}
}

// Square returns v².
func (v Value) Square() Value { return v.Mul(v) }

type product struct{ elementwise }

func (product) slopes(n *node) {
	n.da, n.db = append(n.da[:0], n.b.value...), append(n.db[:0], n.a.value...)
}

func (product) curvatures(n *node) {
	n.daa, n.dbb = n.daa[:0], n.dbb[:0]
	tile(resize(&n.dab, len(n.value)), ones)
}

// Div returns v/w.
func (v Value) Div(w Value) Value { return quotient.of(v, w) }

// Pow returns v to the power w.
func (v Value) Pow(w Value) Value { return power.of(v, w) }

// Max returns the larger of v and w. Where they are equal it has v's derivatives.
func (v Value) Max(w Value) Value { return larger.of(v, w) }

// Min returns the smaller of v and w. Where they are equal it has v's derivatives.
func (v Value) Min(w Value) Value { return v.Neg().Max(w.Neg()).Neg() }

// Atan2 returns the angle of the point (x, v), from −π to π.
func (v Value) Atan2(x Value) Value { return angle.of(v, x) }

// A binary is a function y of two numbers a and b, with its derivatives.
type binary struct {
	elementwise
	value  func(a, b float64) float64
	first  func(a, b, y float64) (da, db float64)
	second func(a, b, y float64) (daa, dab, dbb float64)
}

func (f *binary) of(v, w Value) Value {
	n := v.pair(f, w)
	for i := range n.value {
		n.value[i] = f.value(n.a.value[i], n.b.value[i])
	}
	return Value{n}
}

func (f *binary) slopes(n *node) {
	da, db := resize(&n.da, len(n.value)), resize(&n.db, len(n.value))
	for i, y := range n.value {
		da[i], db[i] = f.first(n.a.value[i], n.b.value[i], y)
	}
}

func (f *binary) curvatures(n *node) {
	size := len(n.value)
	daa, dab, dbb := resize(&n.daa, size), resize(&n.dab, size), resize(&n.dbb, size)
	for i, y := range n.value {
		daa[i], dab[i], dbb[i] = f.second(n.a.value[i], n.b.value[i], y)
	}
}

var quotient = &binary{
	value:  func(a, b float64) float64 { return a / b },
	first:  func(_, b, y float64) (da, db float64) { return 1 / b, -y / b },
	second: func(_, b, y float64) (daa, dab, dbb float64) { return 0, -1 / b / b, 2 * y / b / b },
}

var power = &binary{
	value: math.Pow,
	first: func(a, b, y float64) (da, db float64) {
		return limitOf(b, math.Pow(a, b-1)), limitOf(y, math.Log(a))
	},
	second: func(a, b, y float64) (daa, dab, dbb float64) {
		log := math.Log(a)
		return limitOf(b*(b-1), math.Pow(a, b-2)), limitOf(math.Pow(a, b-1), 1+b*log), limitOf(y, log*log)
	},
}

// limitOf is a product in which a first factor of zero wins, as it does in the
// derivatives of a power when the base tends to zero.
func limitOf(factor, other float64) float64 {
	if factor == 0 {
		return 0
	}
	return factor * other
}

var angle = &binary{
	value: math.Atan2,
	first: func(a, b, _ float64) (da, db float64) {
		radius := math.Hypot(a, b)
		return b / radius / radius, -a / radius / radius
	},
	second: func(a, b, y float64) (daa, dab, dbb float64) {
		sin, cos := math.Sincos(2 * y)
		square := a*a + b*b
		return -sin / square, -cos / square, sin / square
	},
}

var larger = &binary{
	value: func(a, b float64) float64 { return max(a, b) },
	first: func(a, b, _ float64) (da, db float64) {
		if a >= b {
			return 1, 0
		}
		return 0, 1
	},
	second: func(_, _, _ float64) (daa, dab, dbb float64) { return 0, 0, 0 },
}
