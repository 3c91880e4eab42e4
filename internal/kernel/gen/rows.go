package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

var rowKernels = []kernel{
	{"subtractLargest", "z *float64, stride, rows, cols int, perRow *float64", "", 8, subtractLargest},
	{"normalise", "z *float64, stride, rows, cols int, perRow *float64", "", 8, normalise},
	{"scaleRows", "z *float64, stride, rows, cols int, perRow *float64", "", 8, scaleRows},
	{"softmaxTangent", "z *float64, stride, rows, cols int, perRow, p *float64, pStride int", "", 8, softmaxTangent},
}

// eachRow runs body on each row of z, with that row's element of perRow.
func (m *machine) eachRow(body func(z, cols reg.Register, perRow operand.Mem)) {
	z, cols, perRow := m.parameter("z"), m.parameter("cols"), m.parameter("perRow")
	m.repeat(m.parameter("rows"), 1, func() {
		body(z, cols, operand.Mem{Base: perRow})
		m.ADDQ(m.argument("stride"), z)
		m.ADDQ(number(8), perRow)
	})
}

// update sets x[i] = op(x[i], by).
func (m *machine) update(op instruction, x reg.Register, n operand.Op, by group) {
	m.sweep(n, unroll, func(s span) {
		g := s.read(x)
		m.do(op, g, g, by)
		s.write(x, g)
	})
}

// subtractLargest moves each row's largest entry to perRow, and takes it from the row.
func subtractLargest(m *machine) {
	m.eachRow(func(z, cols reg.Register, perRow operand.Mem) {
		largest := m.fill(m.vectors(1), m.constant(math.Inf(-1)))
		m.sweep(cols, unroll, func(s span) {
			m.do(m.VMAXPD, largest, largest, m.combine(m.VMAXPD, s.readRepeated(z)))
		})
		m.acrossLanes(m.VMAXPD, largest)
		m.store(perRow, largest[0], 8)
		m.update(m.VSUBPD, z, cols, largest)
	})
}

// readRepeated fills the lanes beyond a narrow span with copies rather than zeros.
func (s span) readRepeated(base reg.Register) group {
	bytes := s.lanes * s.element
	if bytes == s.set.size {
		return s.read(base)
	}
	g, from := s.vectors(1), s.address(base, 0, s.element)
	switch {
	case bytes == 8:
		s.VBROADCASTSD(from, g[0])
	case s.set == avx2:
		s.VBROADCASTF128(from, g[0])
	case bytes == 16:
		s.VBROADCASTF64X2(from, g[0])
	default:
		s.VBROADCASTF64X4(from, g[0])
	}
	return g
}

// normalise stores each row's sum in perRow, and divides the row by it.
func normalise(m *machine) {
	one := m.fill(m.vectors(1), m.constant(1))
	m.eachRow(func(z, cols reg.Register, perRow operand.Mem) {
		sum := m.zeros(1)
		m.sweep(cols, unroll, func(s span) {
			m.do(m.VADDPD, sum, sum, m.combine(m.VADDPD, s.read(z)))
		})
		m.acrossLanes(m.VADDPD, sum)
		m.store(perRow, sum[0], 8)
		m.VDIVSD(sum[0].AsX(), one[0].AsX(), sum[0].AsX())
		m.VBROADCASTSD(sum[0].AsX(), sum[0])
		m.update(m.VMULPD, z, cols, sum)
	})
}

func scaleRows(m *machine) {
	m.eachRow(func(z, cols reg.Register, perRow operand.Mem) {
		m.update(m.VMULPD, z, cols, m.fill(m.vectors(1), perRow))
	})
}

func softmaxTangent(m *machine) {
	p := m.parameter("p")
	m.eachRow(func(z, cols reg.Register, perRow operand.Mem) {
		mean := m.zeros(1)
		m.sweep(cols, unroll, func(s span) {
			g := s.read(z)
			s.with(m.VMULPD, g, g, p)
			m.do(m.VADDPD, mean, mean, m.combine(m.VADDPD, g))
		})
		m.acrossLanes(m.VADDPD, mean)
		m.store(perRow, mean[0], 8)
		m.sweep(cols, unroll, func(s span) {
			g := s.read(z)
			m.do(m.VSUBPD, g, g, mean)
			s.with(m.VMULPD, g, g, p)
			s.write(z, g)
		})
		m.ADDQ(m.argument("pStride"), p)
	})
}
