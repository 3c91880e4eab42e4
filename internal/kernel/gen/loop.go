package main

// No kernel touches a byte outside its operands, and none uses a mask for that:
// masked stores are slow on AMD, and everywhere they stall a load of the next
// row. A sweep ends in partial loads and stores; a strip overlaps its last vector.

// unroll is enough vectors a step to hide the loop's own instructions.
const unroll = 4

// widestStrip is in vectors. Package kernel has the same constant.
const widestStrip = 8

func (m *machine) place(l label) { m.Label(string(l)) }

// repeat emits a loop for each step in turn. It runs body while left is at
// least the step, and takes the step from left each time.
func (m *machine) repeat(left anyOperand, steps []int, body func(step int)) {
	for _, step := range steps {
		loop, done := m.label("loop"), m.label("done")
		m.CMPQ(left, imm(step))
		m.JLT(done)
		m.place(loop)
		m.scope(func() { body(step) })
		m.SUBQ(imm(step), left)
		m.CMPQ(left, imm(step))
		m.JGE(loop)
		m.place(done)
	}
}

// load zeroes the rest of v, so that a partial load adds nothing to a sum.
func (m *machine) load(v vector, from mem, bytes int) { m.move(bytes)(from, lowPart(v, bytes)) }

func (m *machine) store(to mem, v vector, bytes int) { m.move(bytes)(lowPart(v, bytes), to) }

func (m *machine) move(bytes int) instruction {
	switch bytes {
	case 4:
		return m.VMOVSS
	case 8:
		return m.VMOVSD
	}
	return m.VMOVUPS
}

// lowPart returns the smallest part of v, of 16, 32 or 64 bytes, that holds so many.
func lowPart(v vector, bytes int) register {
	return [...]register{v.AsX(), v.AsY(), v}[bytes/32]
}

// A shape is count registers of so many bytes, the last perhaps of fewer. They cover up to width bytes in all.
type shape struct{ count, bytes, lastBytes, width int }

func uniform(count, bytes int) shape { return shape{count, bytes, bytes, count * bytes} }

// size is the bytes in register i.
func (s shape) size(i int) int {
	if i == s.count-1 {
		return s.lastBytes
	}
	return s.bytes
}

// A span is the part of an array that a kernel holds in registers: one step of a sweep, or a strip.
type span struct {
	*machine
	shape
	index register // in a sweep, the index of the first element
	last  register // in a strip, the offset of the last vector
}

// sweep covers n elements: unroll vectors at a time, then one, then a half, a
// quarter and so on. Only loads and stores shrink; arithmetic stays full width.
func (m *machine) sweep(n anyOperand, unroll int, body func(s span)) {
	index, left := m.GP64(), m.clone(n)
	m.XORQ(index, index)
	step := func(elements int) {
		lanes := min(elements, m.lanes())
		m.scope(func() { body(span{machine: m, shape: uniform(elements/lanes, lanes*m.element), index: index}) })
		m.ADDQ(imm(elements), index)
	}
	m.repeat(left, []int{unroll * m.lanes(), m.lanes()}, step)
	for lanes := m.lanes() / 2; lanes >= 1; lanes /= 2 {
		skip := m.label("skip")
		m.TESTQ(imm(lanes), left)
		m.JEQ(skip)
		step(lanes)
		m.place(skip)
	}
}

// transform sweeps src, lets body change the values in registers, and writes them to dst.
func (m *machine) transform(dst, src register, n anyOperand, body func(s span, g group)) {
	m.sweep(n, unroll, func(s span) {
		g := s.read(src)
		body(s, g)
		s.write(dst, g)
	})
}

// update sets x[i] = op(x[i], by).
func (m *machine) update(op instruction, x register, n anyOperand, by group) {
	m.transform(x, x, n, func(_ span, g group) { m.do(op, g, g, by) })
}

// stripShapes lists them from the narrowest, for elements and vectors of the given sizes.
func stripShapes(element, size int) []shape {
	shapes := []shape{uniform(1, element)}
	for bytes := 2 * element; bytes < size; bytes *= 2 {
		shapes = append(shapes, shape{2, bytes, bytes, 2*bytes - element})
	}
	for count := 1; count <= widestStrip; count++ {
		shapes = append(shapes, uniform(count, size))
	}
	return shapes
}

// strips emits body for each shape, and runs the one that suits the parameter cols.
// A strip is those columns of a row, all in registers. Its last vector is moved left
// to end where the strip ends, so a kernel must read all of a row before it writes any.
func (m *machine) strips(shapes []shape, body func(s span)) {
	end, last := m.label("end"), m.parameter("cols")
	m.IMUL3Q(imm(m.element), last, last)
	for _, shape := range shapes {
		wider := m.label("wider")
		m.CMPQ(last, imm(shape.width))
		m.JGT(wider)
		m.Commentf("A strip of up to %d bytes.", shape.width)
		m.SUBQ(imm(shape.lastBytes), last)
		m.scope(func() { body(span{machine: m, shape: shape, last: last}) })
		m.JMP(end)
		m.place(wider)
	}
	m.place(end)
}

// address locates the span's vector i in the array at base.
func (s span) address(base register, i int) mem {
	if s.last != nil && i > 0 && i == s.count-1 {
		return mem{Base: base, Index: s.last, Scale: 1}
	}
	return s.addressOfSize(base, i, s.element)
}

// addressOfSize is address for a sweep of an array whose elements have the given size.
func (s span) addressOfSize(base register, i, size int) mem {
	return mem{Base: base, Index: s.index, Scale: uint8(size), Disp: i * s.bytes / s.element * size}
}

func (s span) read(base register) group {
	g := s.vectors(s.count)
	for i, v := range g {
		s.load(v, s.address(base, i), s.size(i))
	}
	return g
}

func (s span) write(base register, g group) {
	for i, v := range g {
		s.store(s.address(base, i), v, s.size(i))
	}
}

// with sets dst = op(x, the span of base). A sweep's whole vectors come straight
// from memory, and the rest by way of one register.
func (s span) with(op instruction, dst, x group, base register) {
	for i, v := range dst {
		if s.last == nil && s.bytes == s.set.size {
			op(s.address(base, i), x.at(i), v)
			continue
		}
		s.scope(func() {
			y := s.vectors(1)[0]
			s.load(y, s.address(base, i), s.size(i))
			op(y, x.at(i), v)
		})
	}
}

// prefetch emits one prefetch for each cache line's worth of bytes.
func (m *machine) prefetch(from mem, bytes int) {
	for offset := 0; offset < bytes; offset += cacheLine {
		m.PREFETCHT0(from.Offset(offset))
	}
}

// prefetchStrip asks for every cache line that the strip can touch in row.
func (s span) prefetchStrip(row register) {
	s.prefetch(mem{Base: row}, s.count*s.bytes)
	s.PREFETCHT0(mem{Base: row, Index: s.last, Scale: 1, Disp: s.lastBytes - 1})
}
