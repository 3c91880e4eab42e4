package main

import "math"

var trainingKernels = []kernel{
	{"adam", "x, grad, first, second *float64, n int, gain, ridge, floor, forget1, forget2, rate, tiny float64", "", 8, adam},
	{"narrow", "dst *float32, x *float64, n int, flush float64", "", 8, narrowing},
	{"addWide", "sum *float64, x *float32, n int", "", 8, addWide},
	{"add32", "sum, x *float32, n int", "", 4, add32},
	{"rectify32", "x *float32, n int", "", 4, rectify32},
	{"logistic32", "x *float32, n int, k, drop float32", "", 4, logistic32},
	{"gate32", "dst, u, a *float32, n int", "", 4, gate32},
}

func adam(m *machine) {
	x, grad, first, second := m.parameter("x"), m.parameter("grad"), m.parameter("first"), m.parameter("second")
	number := func(name string) group { return m.fill(m.vectors(1), m.argument(name)) }
	gain, ridge, floor, rate, tiny := number("gain"), number("ridge"), number("floor"), number("rate"), number("tiny")
	forget1, forget2 := number("forget1"), number("forget2")
	m.sweep(m.argument("n"), 2, func(s span) {
		g, at, mean, square := s.read(grad), s.read(x), s.read(first), s.read(second)
		m.do(m.VFMADD213PD, g, gain, floor)
		m.do(m.VFMADD231PD, g, ridge, at)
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
		m.do(m.VFNMADD231PD, at, rate, mean)
		s.write(x, at)
	})
}

func narrowing(m *machine) {
	dst, x, flush := m.parameter("dst"), m.parameter("x"), m.fill(m.vectors(1), m.argument("flush"))
	m.sweep(m.argument("n"), unroll, func(s span) {
		g := s.read(x)
		m.do(m.VADDPD, g, g, flush)
		m.do(m.VSUBPD, g, g, flush)
		packer{dstSize: 4}.write(s, dst, g)
	})
}

func addWide(m *machine) {
	sum, x := m.parameter("sum"), m.parameter("x")
	m.sweep(m.argument("n"), unroll, func(s span) {
		g := s.readWidened(x, 4)
		s.with(m.VADDPD, g, g, sum)
		s.write(sum, g)
	})
}

func add32(m *machine) {
	sum, x := m.parameter("sum"), m.parameter("x")
	m.sweep(m.argument("n"), unroll, func(s span) {
		g := s.read(x)
		s.with(m.VADDPS, g, g, sum)
		s.write(sum, g)
	})
}

// rectify32 has x second, so that NaN comes through.
func rectify32(m *machine) {
	x, zero := m.parameter("x"), m.zeros(1)
	m.sweep(m.argument("n"), unroll, func(s span) {
		g := s.read(x)
		m.do(m.VMAXPS, g, zero, g)
		s.write(x, g)
	})
}

// gate32 needs no mask register: a positive float is a positive integer, whose negative has its sign set.
func gate32(m *machine) {
	dst, u, a, zero := m.parameter("dst"), m.parameter("u"), m.parameter("a"), m.zeros(1)
	m.sweep(m.argument("n"), unroll, func(s span) {
		mask := s.read(a)
		m.do(m.VPMAXSD, mask, mask, zero)
		m.do(m.VPSUBD, mask, zero, mask)
		m.shift(m.VPSRAD, mask, mask, 31)
		s.with(m.VANDPS, mask, mask, u)
		s.write(dst, mask)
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
	x, k, drop := m.parameter("x"), m.fill(m.vectors(1), m.argument("k")), m.fill(m.vectors(1), m.argument("drop"))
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
