package main

import (
	"math"
	"slices"

	"github.com/mmcloughlin/avo/reg"
)

var elementaryKernels = []kernel{
	{"exp", "dst, x *float64, n int", "", 8, exponential},
	{"log", "dst, x *float64, n int", "", 8, logarithm},
	{"decay", "dst, t *float64, n int", "", 8, decay},
	{"softplus", "value, sigmoid, t, decayed *float64, n int", "", 8, softplus},
}

// ln 2 in two parts. The first is short enough for its product with an exponent to be exact.
const (
	ln2High = 0x1.62e42feep-1
	ln2Low  = math.Ln2 - ln2High
)

const (
	twiceBias             = 2 * 1023
	expRounder            = 0x1.8p52 + twiceBias // adding it leaves n + twiceBias in the low bits
	expLowest, expHighest = -twiceBias * math.Ln2, 710
)

func expPolynomial() []float64 { return append([]float64{1, 1}, expSeries()...) }

func exponential(m *machine) {
	dst, x := m.parameter("dst"), m.parameter("x")
	m.sweep(m.argument("n"), min(8, (m.set.registers-1)/3), func(s span) {
		g := s.read(x)
		m.do(m.VMINPD, g, m.splat(expHighest), g)
		m.exp(g)
		s.write(dst, g)
	})
}

// exp replaces x ≤ 710 by 2ⁿ·eʳ, where x = n·ln 2 + r. VMINPD and VMAXPD give
// their second operand if it is NaN, which carries NaN through.
func (m *machine) exp(x group) {
	m.scope(func() {
		n, p := m.vectors(len(x)), m.vectors(len(x))
		m.do(m.VMAXPD, x, m.splat(expLowest), x)
		m.do(m.VFMADD231PD, m.fill(n, m.constant(expRounder)), x, m.splat(math.Log2E))
		m.do(m.VSUBPD, p, n, m.splat(expRounder))
		m.do(m.VFNMADD231PD, x, p, m.splat(ln2High))
		m.do(m.VFNMADD231PD, x, p, m.splat(ln2Low))
		m.polynomial(p, x, expPolynomial())

		// 2ⁿ goes in as two factors, so that the result can be subnormal. At the
		// lower clamp both are 0, so -Inf gives 0 without a slow underflow.
		m.shift(m.VPSRLQ, x, n, 1)
		m.do(m.VPSUBQ, n, n, x)
		m.shift(m.VPSLLQ, x, x, 52)
		m.shift(m.VPSLLQ, n, n, 52)
		m.do(m.VMULPD, x, p, x)
		m.do(m.VMULPD, x, x, n)
	})
}

// polynomial evaluates at x by Horner's rule.
func (m *machine) polynomial(dst, x group, coefficients []float64) {
	last := len(coefficients) - 1
	m.fill(dst, m.constant(coefficients[last]))
	for _, c := range slices.Backward(coefficients[:last]) {
		m.do(m.VFMADD213PD, dst, x, m.splat(c))
	}
}

// logarithm writes x as 2ᵏ·(1+f), with 1+f between √½ and √2.
func logarithm(m *machine) {
	const (
		exponentOffset = 0x1p52 + 1023 // the exponent of 1, put in the low bits of 2⁵²
		subnormalShift = 54
	)
	low := math.Float64bits(math.Sqrt2 / 2)
	dst, x := m.parameter("dst"), m.parameter("x")
	m.sweep(m.argument("n"), (m.set.registers-1)/5, func(s span) {
		f, k := s.read(x), m.vectors(s.count)
		m.scope(func() {
			offset, other := m.fill(m.vectors(s.count), m.constant(exponentOffset)), m.vectors(s.count)
			m.choose(offset, f, less, m.splat(0x1p-1022), m.fill(other[:1], m.constant(exponentOffset+subnormalShift)))
			m.do(m.VMULPD, other, f, m.splat(1<<subnormalShift))
			m.choose(f, f, less, m.splat(0x1p-1022), other)

			m.do(m.VPADDQ, f, f, m.splat(math.Float64frombits(math.Float64bits(1)-low)))
			m.shift(m.VPSRLQ, k, f, 52)
			m.do(m.VORPD, k, k, m.splat(0x1p52))
			m.do(m.VSUBPD, k, k, offset)
			m.do(m.VANDPD, f, f, m.splat(math.Float64frombits(1<<52-1)))
			m.do(m.VPADDQ, f, f, m.splat(math.Float64frombits(low)))
			m.do(m.VSUBPD, f, f, m.splat(1))
		})
		m.logOfParts(f, k)
		s.specialLogs(f, x)
		s.write(dst, f)
	})
}

// specialLogs corrects y where x is not positive and finite.
func (s span) specialLogs(y group, x reg.Register) {
	original, special := s.read(x), s.vectors(1)
	s.choose(y, original, notLessOrNaN, s.splat(math.Inf(1)), original)
	zero := s.splat(0)
	s.choose(y, original, equal, zero, s.fill(special, s.constant(math.Inf(-1))))
	s.choose(y, original, less, zero, s.fill(special, s.constant(math.NaN())))
}

// logOfParts replaces f by k·ln 2 + log(1+f). With s = f/(2+f), the second term
// is 2·atanh(s) = f - s·(f - s²·logSeries), a small correction to the exact f.
func (m *machine) logOfParts(f, k group) {
	m.scope(func() {
		s, square, p := m.vectors(len(f)), m.vectors(len(f)), m.vectors(len(f))
		m.do(m.VADDPD, s, f, m.splat(2))
		m.do(m.VDIVPD, s, f, s)
		m.do(m.VMULPD, square, s, s)
		m.polynomial(p, square, logSeries())
		m.do(m.VFNMADD213PD, p, square, f)
		m.do(m.VFNMADD231PD, f, s, p)
		m.do(m.VFMADD231PD, f, k, m.splat(ln2Low))
		m.do(m.VFMADD231PD, f, k, m.splat(ln2High))
	})
}

// decay sets dst = exp(-|t|), which neither overflows nor cancels in [softplus].
func decay(m *machine) {
	dst, t := m.parameter("dst"), m.parameter("t")
	m.sweep(m.argument("n"), min(8, (m.set.registers-1)/3), func(s span) {
		g := s.read(t)
		m.do(m.VORPD, g, g, m.splat(math.Copysign(0, -1)))
		m.exp(g)
		s.write(dst, g)
	})
}

// softplus is given the [decay] of t. One kernel for both would be a chain too
// long, with too few registers for others beside it, to keep the processor busy.
func softplus(m *machine) {
	value, sigmoid, t, decayed := m.parameter("value"), m.parameter("sigmoid"), m.parameter("t"), m.parameter("decayed")
	m.sweep(m.argument("n"), (m.set.registers-1)/5, func(s span) {
		softplus := s.log1p(decayed)
		e, original, numerator := s.read(decayed), s.read(t), m.fill(m.vectors(s.count), m.constant(1))
		m.choose(numerator, original, less, m.splat(0), e)
		m.do(m.VMAXPD, original, original, m.splat(0))
		m.do(m.VADDPD, softplus, softplus, original)
		m.do(m.VADDPD, e, e, m.splat(1))
		m.do(m.VDIVPD, e, numerator, e)
		s.write(value, softplus)
		s.write(sigmoid, e)
	})
}

// log1p returns log(1+e) for e in [0, 1] without forming 1+e: above √2-1 it
// uses 1+e = 2·(1+f), with f = (e-1)/2.
func (s span) log1p(from reg.Register) group {
	f := s.vectors(s.count)
	s.scope(func() {
		k := s.fill(s.vectors(s.count), s.constant(1))
		s.scope(func() {
			e := s.read(from)
			s.do(s.VFMADD231PD, s.fill(f, s.constant(-0.5)), e, s.splat(0.5))
			threshold := s.splat(math.Sqrt2 - 1)
			s.choose(f, e, less, threshold, e)
			s.choose(k, e, less, threshold, s.zeros(1))
		})
		s.logOfParts(f, k)
	})
	return f
}
