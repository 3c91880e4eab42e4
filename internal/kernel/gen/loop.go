package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// No kernel touches a byte outside its operands, and none uses a mask for that:
// masked stores are slow on AMD, and everywhere they stall a load of the next
// row. A sweep ends in narrower loads and stores; a strip overlaps its last vector.

func number(n int) operand.Op { return operand.I32(n) }

func (m *machine) label(name string) operand.LabelRef {
	m.labels++
	return operand.LabelRef(fmt.Sprintf("%s%d", name, m.labels))
}

func (m *machine) place(label operand.LabelRef) { m.Label(string(label)) }

// repeat runs body while left is at least step, and takes step from it each time.
func (m *machine) repeat(left operand.Op, step int, body func()) {
	loop, done := m.label("loop"), m.label("done")
	m.CMPQ(left, number(step))
	m.JLT(done)
	m.place(loop)
	m.scope(body)
	m.SUBQ(number(step), left)
	m.CMPQ(left, number(step))
	m.JGE(loop)
	m.place(done)
}

// load zeroes the rest of v, so that a narrow load adds nothing to a sum.
func (m *machine) load(v vector, from operand.Mem, bytes int) {
	m.move(bytes)(from, narrow(v, bytes))
}

func (m *machine) store(to operand.Mem, v vector, bytes int) {
	m.move(bytes)(narrow(v, bytes), to)
}

func (m *machine) move(bytes int) instruction {
	switch bytes {
	case 4:
		return m.VMOVSS
	case 8:
		return m.VMOVSD
	}
	return m.VMOVUPS
}

// narrow returns the smallest part of v that holds so many bytes.
func narrow(v vector, bytes int) reg.Register {
	switch {
	case bytes <= 16:
		return v.AsX()
	case bytes == 32:
		return v.AsY()
	}
	return v
}

// A span is one step of a sweep: count vectors of so many lanes, from index on.
type span struct {
	*machine
	index        reg.Register
	count, lanes int
}

// sweep covers n elements: unroll vectors at a time, then one, then a half, a
// quarter and so on. Only loads and stores narrow; arithmetic stays full width.
func (m *machine) sweep(n operand.Op, unroll int, body func(s span)) {
	index, left := m.GP64(), m.clone(n)
	m.XORQ(index, index)
	step := func(count, lanes int) {
		m.scope(func() { body(span{m, index, count, lanes}) })
		m.ADDQ(number(count*lanes), index)
	}
	m.repeat(left, unroll*m.lanes(), func() { step(unroll, m.lanes()) })
	m.repeat(left, m.lanes(), func() { step(1, m.lanes()) })
	for lanes := m.lanes() / 2; lanes >= 1; lanes /= 2 {
		skip := m.label("skip")
		m.TESTQ(number(lanes), left)
		m.JEQ(skip)
		step(1, lanes)
		m.place(skip)
	}
}

// address locates the span's vector i in an array whose elements have the given size.
func (s span) address(base reg.Register, i, size int) operand.Mem {
	return operand.Mem{Base: base, Index: s.index, Scale: uint8(size), Disp: i * s.lanes * size}
}

func (s span) read(base reg.Register) group {
	g := s.vectors(s.count)
	for i, v := range g {
		s.load(v, s.address(base, i, s.element), s.lanes*s.element)
	}
	return g
}

func (s span) write(base reg.Register, g group) {
	for i, v := range g {
		s.store(s.address(base, i, s.element), v, s.lanes*s.element)
	}
}

// with sets dst = op(x, the span of base), straight from memory when it can.
func (s span) with(op instruction, dst, x group, base reg.Register) {
	if s.lanes*s.element < s.set.size {
		s.scope(func() { s.do(op, dst, x, s.read(base)) })
		return
	}
	for i := range s.count {
		op(s.address(base, i, s.element), x.at(i), dst[i])
	}
}

// A strip is a run of columns that a kernel holds in count registers of so many
// bytes. The last is moved left to end where the strip ends, so a kernel must
// read all of a row before it writes any.
type strip struct {
	*machine
	stripShape
	last reg.Register // the last vector's offset
}

// widestStrip is in vectors. Package kernel has the same constant.
const widestStrip = 8

// A stripShape is count registers of so many bytes, the last perhaps
// of fewer, for a strip of up to widest bytes.
type stripShape struct{ count, bytes, lastBytes, widest int }

// size is the bytes in register i.
func (s stripShape) size(i int) int {
	if i == s.count-1 {
		return s.lastBytes
	}
	return s.bytes
}

// stripShapes lists them from the narrowest, for elements and vectors of the given sizes.
func stripShapes(element, size int) []stripShape {
	shapes := []stripShape{{1, element, element, element}}
	for bytes := 2 * element; bytes < size; bytes *= 2 {
		shapes = append(shapes, stripShape{2, bytes, bytes, 2*bytes - element})
	}
	for count := 1; count <= widestStrip; count++ {
		shapes = append(shapes, stripShape{count, size, size, count * size})
	}
	return shapes
}

// strips emits body for each shape of strip, and runs the one that suits the
// parameter cols.
func (m *machine) strips(shapes []stripShape, body func(s strip)) {
	end, last := m.label("end"), m.parameter("cols")
	m.IMUL3Q(number(m.element), last, last)
	for _, shape := range shapes {
		wider := m.label("wider")
		m.CMPQ(last, number(shape.widest))
		m.JGT(wider)
		m.Commentf("A strip of up to %d bytes.", shape.widest)
		m.SUBQ(number(shape.lastBytes), last)
		m.scope(func() { body(strip{m, shape, last}) })
		m.JMP(end)
		m.place(wider)
	}
	m.place(end)
}

func (s strip) address(row reg.Register, i int) operand.Mem {
	if i > 0 && i == s.count-1 {
		return operand.Mem{Base: row, Index: s.last, Scale: 1}
	}
	return operand.Mem{Base: row, Disp: i * s.bytes}
}

func (s strip) read(row reg.Register) group {
	g := s.vectors(s.count)
	for i, v := range g {
		s.load(v, s.address(row, i), s.size(i))
	}
	return g
}

func (s strip) write(row reg.Register, g group) {
	for i, v := range g {
		s.store(s.address(row, i), v, s.size(i))
	}
}

// accumulate adds a multiple of row to sum.
func (s strip) accumulate(sum, multiple group, row reg.Register) {
	s.scope(func() {
		term := s.vectors(1)
		for i := range sum {
			s.load(term[0], s.address(row, i), s.size(i))
			s.multiplyAdd(sum[i:i+1], multiple, term)
		}
	})
}

// prefetch asks for every cache line that the strip can touch in row.
func (s strip) prefetch(row reg.Register) {
	for offset := 0; offset < s.count*s.bytes; offset += cacheLine {
		s.PREFETCHT0(operand.Mem{Base: row, Disp: offset})
	}
	s.PREFETCHT0(operand.Mem{Base: row, Index: s.last, Scale: 1, Disp: s.lastBytes - 1})
}
