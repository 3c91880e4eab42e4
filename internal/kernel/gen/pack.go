package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const packParameters = "dst *byte, dstStride int, src *byte, srcStride int, rows *int, count, cols, ahead int, " +
	"fill, shift, scale, factor *float64, factorStride int"

var packKernels = []kernel{
	{"pack32From32", packParameters, "", 8, packer{4, 4}.emit},
	{"pack32From64", packParameters, "", 8, packer{4, 8}.emit},
	{"pack64From32", packParameters, "", 8, packer{8, 4}.emit},
	{"pack64From64", packParameters, "", 8, packer{8, 8}.emit},
}

// A packer holds the sizes of the destination's and the source's elements.
type packer struct{ dstSize, srcSize int }

func (p packer) emit(m *machine) {
	plain, end := m.label("plain"), m.label("end")
	fill := m.parameter("fill")
	m.TESTQ(fill, fill)
	m.JEQ(plain)
	p.rows(m, func(s span, x group) { m.choose(x, x, unordered, x, s.read(fill)) })
	m.JMP(end)
	m.place(plain)
	p.rows(m, func(span, group) {})
	m.place(end)
}

func (p packer) rows(m *machine, replaceNaN func(s span, x group)) {
	dst, rows, count := m.parameter("dst"), m.parameter("rows"), m.parameter("count")
	shift, scale, factor := m.parameter("shift"), m.parameter("scale"), m.parameter("factor")
	m.repeat(count, 1, func() {
		src, future := m.sourceRow(m.clone(operand.Mem{Base: rows})), m.sourceRow(m.rowAhead(rows, count))
		multiple := m.fill(m.vectors(1), operand.Mem{Base: factor})
		m.sweep(m.argument("cols"), unroll, func(s span) {
			for offset := 0; offset < s.count*s.lanes*p.srcSize; offset += cacheLine {
				m.PREFETCHT0(s.address(future, 0, p.srcSize).Offset(offset))
			}
			x := s.readWidened(src, p.srcSize)
			replaceNaN(s, x)
			s.with(m.VSUBPD, x, x, shift)
			s.with(m.VMULPD, x, x, scale)
			m.do(m.VMULPD, x, x, multiple)
			p.write(s, dst, x)
		})
		m.ADDQ(m.argument("dstStride"), dst)
		m.ADDQ(m.argument("factorStride"), factor)
		m.ADDQ(number(8), rows)
	})
}

// rowAhead returns the row to prefetch. Past the end of the list it guesses
// consecutive rows, which is where the next call most often starts.
func (m *machine) rowAhead(rows, count reg.Register) reg.Register {
	row, known := m.parameter("ahead"), m.GP64()
	m.LEAQ(operand.Mem{Base: count, Disp: -1}, known)
	m.CMPQ(row, known)
	m.CMOVQLT(row, known)
	m.SUBQ(known, row)
	m.ADDQ(operand.Mem{Base: rows, Index: known, Scale: 8}, row)
	return row
}

// sourceRow turns a row's number into its address.
func (m *machine) sourceRow(row reg.Register) reg.Register {
	m.IMULQ(m.argument("srcStride"), row)
	m.ADDQ(m.argument("src"), row)
	return row
}

// readWidened reads elements of the given size as float64.
func (s span) readWidened(src reg.Register, size int) group {
	if size == 8 {
		return s.read(src)
	}
	x := s.vectors(s.count)
	for i, v := range x {
		if s.lanes*8 == s.set.size {
			s.VCVTPS2PD(s.address(src, i, 4), v)
		} else {
			s.load(v, s.address(src, i, 4), s.lanes*4)
			s.VCVTPS2PD(narrow(v, s.set.size/2), v)
		}
	}
	return x
}

func (p packer) write(s span, dst reg.Register, x group) {
	if p.dstSize == 8 {
		s.write(dst, x)
		return
	}
	for i, v := range x {
		if s.set == avx512 {
			s.VCVTPD2PS(v, v.AsY())
		} else {
			s.VCVTPD2PSY(v, v.AsX())
		}
		s.store(s.address(dst, i, 4), v, s.lanes*4)
	}
}
