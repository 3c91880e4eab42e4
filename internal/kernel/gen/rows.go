package main

import "math"

// A row is one of z's, with the address of its element of perRow.
type row struct {
	*machine
	z, cols register
	perRow  mem
}

func (m *machine) eachRow(body func(r row)) {
	z, cols, perRow := m.parameter("z"), m.parameter("cols"), m.parameter("perRow")
	m.repeat(m.parameter("rows"), []int{1}, func(int) {
		body(row{m, z, cols, mem{Base: perRow}})
		m.ADDQ(m.argument("stride"), z)
		m.ADDQ(imm(8), perRow)
	})
}

// fold combines total with the terms that read gives along the row. It stores
// the result in perRow, and returns it in every lane.
func (r row) fold(op instruction, total group, read func(s span, z register) group) group {
	r.sweep(r.cols, unroll, func(s span) { r.do(op, total, total, r.reduce(op, read(s, r.z))) })
	r.reduceLanes(op, total)
	r.store(r.perRow, total[0], 8)
	return total
}

// subtractLargest stores each row's largest entry in perRow, and subtracts it from the row.
func subtractLargest(m *machine) {
	m.eachRow(func(r row) {
		largest := r.fold(m.VMAXPD, m.fill(m.vectors(1), math.Inf(-1)), span.readRepeated)
		m.update(m.VSUBPD, r.z, r.cols, largest)
	})
}

// readRepeated fills the lanes beyond a partial vector with copies rather than zeros.
func (s span) readRepeated(base register) group {
	if s.bytes == s.set.size {
		return s.read(base)
	}
	g, from := s.vectors(1), s.address(base, 0)
	switch {
	case s.bytes == 8:
		s.VBROADCASTSD(from, g[0])
	case s.set == avx2:
		s.VBROADCASTF128(from, g[0])
	case s.bytes == 16:
		s.VBROADCASTF64X2(from, g[0])
	default:
		s.VBROADCASTF64X4(from, g[0])
	}
	return g
}

// normalise stores each row's sum in perRow, and divides the row by it.
func normalise(m *machine) {
	one := m.fill(m.vectors(1), 1)
	m.eachRow(func(r row) {
		sum := r.fold(m.VADDPD, m.zeros(1), span.read)
		m.VDIVSD(sum[0].AsX(), one[0].AsX(), sum[0].AsX())
		m.VBROADCASTSD(sum[0].AsX(), sum[0])
		m.update(m.VMULPD, r.z, r.cols, sum)
	})
}

func scaleRows(m *machine) {
	m.eachRow(func(r row) { m.update(m.VMULPD, r.z, r.cols, m.broadcast(m.vectors(1), r.perRow)) })
}

// softmaxTangent multiplies each row by the Jacobian of softmax at p: zⱼ becomes pⱼ·(zⱼ - p·z).
func softmaxTangent(m *machine) {
	p := m.parameter("p")
	m.eachRow(func(r row) {
		mean := r.fold(m.VADDPD, m.zeros(1), func(s span, z register) group {
			g := s.read(z)
			s.with(m.VMULPD, g, g, p)
			return g
		})
		m.transform(r.z, r.z, r.cols, func(s span, g group) {
			m.do(m.VSUBPD, g, g, mean)
			s.with(m.VMULPD, g, g, p)
		})
		m.ADDQ(m.argument("pStride"), p)
	})
}
