package main

import (
	"fmt"
	"math"
	"slices"
)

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

func exponential(m *machine) {
	m.exp("x", func(x group) { m.do(m.VMINPD, x, m.splat(expHighest), x) })
}

// expNegAbs sets dst = exp(-|t|), which neither overflows nor cancels in [softplus].
func expNegAbs(m *machine) {
	m.exp("t", func(t group) { m.do(m.VORPD, t, t, m.splat(math.Copysign(0, -1))) })
}

// exp sets dst = 2ⁿ·eʳ, where x = n·ln 2 + r. prepare turns the named input into x ≤ 710.
// VMINPD and VMAXPD give their second operand if it is NaN, so NaN propagates.
func (m *machine) exp(input string, prepare func(x group)) {
	dst, src := m.parameter("dst"), m.parameter(input)
	m.sweep(m.argument("n"), min(8, (m.set.registers-1)/3), func(s span) {
		x, n, p := s.read(src), m.vectors(s.count), m.vectors(s.count)
		prepare(x)
		m.do(m.VMAXPD, x, m.splat(expLowest), x)
		m.do(m.VFMADD231PD, m.fill(n, expRounder), x, m.splat(math.Log2E))
		m.do(m.VSUBPD, p, n, m.splat(expRounder))
		m.do(m.VFNMADD231PD, x, p, m.splat(ln2High))
		m.do(m.VFNMADD231PD, x, p, m.splat(ln2Low))
		m.polynomial(p, x, expPolynomial)

		// 2ⁿ goes in as two factors, so that the result can be subnormal. At the
		// lower clamp both are 0, so -Inf gives 0 without a slow underflow.
		m.shift(m.VPSRLQ, x, n, 1)
		m.do(m.VPSUBQ, n, n, x)
		m.shift(m.VPSLLQ, x, x, 52)
		m.shift(m.VPSLLQ, n, n, 52)
		m.do(m.VMULPD, x, p, x)
		m.do(m.VMULPD, x, x, n)
		s.write(dst, x)
	})
}

// neonExp takes the steps of [machine.exp], with every constant kept in a register.
func neonExp(n *neon) {
	const (
		dst, src, left, scratch = "R0", "R1", "R2", "R3"
		unroll, perVector       = 3, 4
	)
	n.parameters("dst", "x", "n")
	constant := map[float64]v{}
	for _, c := range append([]float64{expHighest, expLowest, expRounder, math.Log2E, ln2High, ln2Low}, expPolynomial...) {
		if _, ok := constant[c]; !ok {
			constant[c] = v(unroll*perVector + len(constant))
			n.op("MOVD $%#016x, %s // %v", math.Float64bits(c), scratch, c)
			n.op("VDUP %s, V%d.D2", scratch, constant[c])
		}
	}
	for _, step := range []shape{uniform(unroll, neonSize), uniform(1, neonSize), uniform(1, 8)} {
		n.repeat(left, step.width/8, func() {
			for i := range step.count {
				n.load(v(i*perVector), fmt.Sprintf("%d(%s)", i*step.bytes, src), step.bytes)
			}
			for i := range step.count {
				x := v(i * perVector)
				n.exp(x, x+1, x+2, x+3, constant)
				n.store(fmt.Sprintf("%d(%s)", i*step.bytes, dst), x, step.bytes)
			}
			n.op("ADD $%d, %s", step.width, src)
			n.op("ADD $%d, %s", step.width, dst)
		})
	}
}

// exp replaces x by eˣ, and overwrites k, p and next. fmin and fmax propagate NaN.
func (n *neon) exp(x, k, p, next v, constant map[float64]v) {
	n.word(fmin, x, x, constant[expHighest])
	n.word(fmax, x, x, constant[expLowest])
	n.copy(k, constant[expRounder])
	n.do("VFMLA", k, x, constant[math.Log2E])
	n.word(fsub, p, k, constant[expRounder])
	n.do("VFMLS", x, p, constant[ln2High])
	n.do("VFMLS", x, p, constant[ln2Low])

	last := len(expPolynomial) - 1
	n.copy(p, constant[expPolynomial[last]])
	for _, c := range slices.Backward(expPolynomial[:last]) {
		n.copy(next, constant[c])
		n.do("VFMLA", next, p, x)
		p, next = next, p
	}

	n.op("VUSHR $1, V%d.D2, V%d.D2", k, x)
	n.do("VSUB", k, k, x)
	n.op("VSHL $52, V%[1]d.D2, V%[1]d.D2", x)
	n.op("VSHL $52, V%[1]d.D2, V%[1]d.D2", k)
	n.word(fmul, x, p, x)
	n.word(fmul, x, x, k)
}

// polynomial evaluates at x by Horner's rule.
func (m *machine) polynomial(dst, x group, coefficients []float64) {
	last := len(coefficients) - 1
	m.fill(dst, coefficients[last])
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
			offset, other := m.fill(m.vectors(s.count), exponentOffset), m.vectors(s.count)
			m.blend(offset, f, less, m.splat(0x1p-1022), m.fill(other[:1], exponentOffset+subnormalShift))
			m.do(m.VMULPD, other, f, m.splat(1<<subnormalShift))
			m.blend(f, f, less, m.splat(0x1p-1022), other)

			m.do(m.VPADDQ, f, f, m.splat(math.Float64frombits(math.Float64bits(1)-low)))
			m.shift(m.VPSRLQ, k, f, 52)
			m.do(m.VORPD, k, k, m.splat(0x1p52))
			m.do(m.VSUBPD, k, k, offset)
			m.do(m.VANDPD, f, f, m.splat(math.Float64frombits(1<<52-1)))
			m.do(m.VPADDQ, f, f, m.splat(math.Float64frombits(low)))
			m.do(m.VSUBPD, f, f, m.splat(1))
		})
		m.logOfParts(f, k)

		// Correct the lanes where x is not positive and finite.
		original, special := s.read(x), m.vectors(1)
		m.blend(f, original, notLessOrNaN, m.splat(math.Inf(1)), original)
		zero := m.splat(0)
		m.blend(f, original, equal, zero, m.fill(special, math.Inf(-1)))
		m.blend(f, original, less, zero, m.fill(special, math.NaN()))
		s.write(dst, f)
	})
}

// logOfParts replaces f by k·ln 2 + log(1+f). With s = f/(2+f), the second term
// is 2·atanh(s) = f - s·(f - s²·logPolynomial), a small correction to the exact f.
func (m *machine) logOfParts(f, k group) {
	m.scope(func() {
		s, square, p := m.vectors(len(f)), m.vectors(len(f)), m.vectors(len(f))
		m.do(m.VADDPD, s, f, m.splat(2))
		m.do(m.VDIVPD, s, f, s)
		m.do(m.VMULPD, square, s, s)
		m.polynomial(p, square, logPolynomial)
		m.do(m.VFNMADD213PD, p, square, f)
		m.do(m.VFNMADD231PD, f, s, p)
		m.do(m.VFMADD231PD, f, k, m.splat(ln2Low))
		m.do(m.VFMADD231PD, f, k, m.splat(ln2High))
	})
}

// softplus is given exp(-|t|). One kernel for both would have too long a dependency
// chain, and too few registers to interleave others, to keep the processor busy.
func softplus(m *machine) {
	value, sigmoid, t, decayed := m.parameter("value"), m.parameter("sigmoid"), m.parameter("t"), m.parameter("decayed")
	m.sweep(m.argument("n"), (m.set.registers-1)/5, func(s span) {
		softplus := s.log1p(decayed)
		e, original, numerator := s.read(decayed), s.read(t), m.fill(m.vectors(s.count), 1)
		m.blend(numerator, original, less, m.splat(0), e)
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
func (s span) log1p(from register) group {
	f := s.vectors(s.count)
	s.scope(func() {
		k := s.fill(s.vectors(s.count), 1)
		s.scope(func() {
			e := s.read(from)
			s.do(s.VFMADD231PD, s.fill(f, -0.5), e, s.splat(0.5))
			threshold := s.splat(math.Sqrt2 - 1)
			s.blend(f, e, less, threshold, e)
			s.blend(k, e, less, threshold, s.zeros(1))
		})
		s.logOfParts(f, k)
	})
	return f
}
