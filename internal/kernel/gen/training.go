package main

import "math"

func adam(m *machine) {
	x, grad, first, second := m.parameter("x"), m.parameter("grad"), m.parameter("first"), m.parameter("second")
	gain, ridge, floor, rate, tiny := m.scalar("gain"), m.scalar("ridge"), m.scalar("floor"), m.scalar("rate"), m.scalar("tiny")
	forget1, forget2 := m.scalar("forget1"), m.scalar("forget2")
	m.sweep(m.argument("n"), 2, func(s span) {
		g, weight, mean, square := s.read(grad), s.read(x), s.read(first), s.read(second)
		m.do(m.VFMADD213PD, g, gain, floor)
		m.do(m.VFMADD231PD, g, ridge, weight)
		m.do(m.VFNMADD231PD, mean, forget1, mean)
		m.do(m.VFMADD231PD, mean, forget1, g)
		m.do(m.VFMSUB213PD, g, g, square)
		m.do(m.VFMADD231PD, square, forget2, g)
		s.write(first, mean)
		s.write(second, square)
		for _, v := range square {
			m.VSQRTPD(v, v)
		}
		m.do(m.VADDPD, square, square, tiny)
		m.do(m.VDIVPD, mean, mean, square)
		m.do(m.VFNMADD231PD, weight, rate, mean)
		s.write(x, weight)
	})
}

// toFloat32 adds and subtracts flush, which rounds tiny values to zero.
func toFloat32(m *machine) {
	dst, x, flush := m.parameter("dst"), m.parameter("x"), m.scalar("flush")
	m.sweep(m.argument("n"), unroll, func(s span) {
		g := s.read(x)
		m.do(m.VADDPD, g, g, flush)
		m.do(m.VSUBPD, g, g, flush)
		s.writeConverted(dst, g, 4)
	})
}

func addToFloat64(m *machine) {
	sum, x := m.parameter("sum"), m.parameter("x")
	m.sweep(m.argument("n"), unroll, func(s span) {
		g := s.readConverted(x, 4)
		s.with(m.VADDPD, g, g, sum)
		s.write(sum, g)
	})
}

func add32(m *machine) {
	sum, x := m.parameter("sum"), m.parameter("x")
	m.transform(sum, x, m.argument("n"), func(s span, g group) { s.with(m.VADDPS, g, g, sum) })
}

// rectify32 is ReLU. It has x as the second operand, so that NaN propagates.
func rectify32(m *machine) {
	x, zero := m.parameter("x"), m.zeros(1)
	m.transform(x, x, m.argument("n"), func(_ span, g group) { m.do(m.VMAXPS, g, zero, g) })
}

// gate32 sets dst = u where a > 0, and 0 elsewhere. It needs no mask register:
// a positive float is a positive integer, whose negative has its sign set.
func gate32(m *machine) {
	dst, u, a, zero := m.parameter("dst"), m.parameter("u"), m.parameter("a"), m.zeros(1)
	m.transform(dst, a, m.argument("n"), func(s span, mask group) {
		m.do(m.VPMAXSD, mask, mask, zero)
		m.do(m.VPSUBD, mask, zero, mask)
		m.shift(m.VPSRAD, mask, mask, 31)
		s.with(m.VANDPS, mask, mask, u)
	})
}

// logistic32 sets x = k/(1 + 2ᵗ) − drop, where t = −kx·log₂e. It takes 2ᵗ as 2ⁿ·2ʳ, with |r| ≤ ½.
func logistic32(m *machine) {
	const (
		limit   = 60       // of t, which keeps results and their products far from subnormal
		rounder = 0x1.8p23 // adding it leaves n in the low bits
		degree  = 6        // of Taylor's series, whose error is then about 1e-7
	)
	splat := func(v float64) group { return m.splat(math.Float64frombits(uint64(math.Float32bits(float32(v))))) }
	x, k, drop := m.parameter("x"), m.scalar("k"), m.scalar("drop")
	m.sweep(m.argument("n"), unroll, func(s span) {
		t, n, p := s.read(x), m.vectors(s.count), m.vectors(s.count)
		m.do(m.VMULPS, t, t, k)
		m.do(m.VMULPS, t, t, splat(-math.Log2E))
		m.do(m.VMINPS, t, splat(limit), t)
		m.do(m.VMAXPS, t, splat(-limit), t)
		m.do(m.VADDPS, n, t, splat(rounder))
		m.do(m.VSUBPS, p, n, splat(rounder))
		m.do(m.VSUBPS, t, t, p)
		m.do(m.VXORPS, p, p, p)
		for i := float64(degree); i >= 0; i-- {
			m.do(m.VFMADD213PS, p, t, splat(math.Pow(math.Ln2, i)/math.Gamma(i+1)))
		}
		m.shift(m.VPSLLD, n, n, 23)
		m.do(m.VPADDD, p, p, n)
		m.do(m.VSUBPS, t, t, t) // zero, unless it is NaN, which the integers lose
		m.do(m.VADDPS, p, p, t)
		m.do(m.VADDPS, p, p, splat(1))
		m.do(m.VDIVPS, p, k, p)
		m.do(m.VSUBPS, p, p, drop)
		s.write(x, p)
	})
}
