package main

// A packer holds the sizes of the destination's and the source's elements.
type packer struct{ dstSize, srcSize int }

// emit writes two loops, since NaN is replaced only if fill is given.
func (p packer) emit(m *machine) {
	plain, end := m.label("plain"), m.label("end")
	fill := m.parameter("fill")
	m.TESTQ(fill, fill)
	m.JEQ(plain)
	p.rows(m, func(s span, x group) { m.blend(x, x, unordered, x, s.read(fill)) })
	m.JMP(end)
	m.place(plain)
	p.rows(m, func(span, group) {})
	m.place(end)
}

func (p packer) rows(m *machine, replaceNaN func(s span, x group)) {
	dst, rows, count := m.parameter("dst"), m.parameter("rows"), m.parameter("count")
	shift, scale, factor := m.parameter("shift"), m.parameter("scale"), m.parameter("factor")
	m.repeat(count, []int{1}, func(int) {
		src, ahead := m.sourceRow(m.clone(mem{Base: rows})), m.sourceRow(m.rowAhead(rows, count))
		multiple := m.broadcast(m.vectors(1), mem{Base: factor})
		m.sweep(m.argument("cols"), unroll, func(s span) {
			m.prefetch(s.addressOfSize(ahead, 0, p.srcSize), s.width/8*p.srcSize)
			x := s.readConverted(src, p.srcSize)
			replaceNaN(s, x)
			s.with(m.VSUBPD, x, x, shift)
			s.with(m.VMULPD, x, x, scale)
			m.do(m.VMULPD, x, x, multiple)
			s.writeConverted(dst, x, p.dstSize)
		})
		m.ADDQ(m.argument("dstStride"), dst)
		m.ADDQ(m.argument("factorStride"), factor)
		m.ADDQ(imm(8), rows)
	})
}

// rowAhead returns the row to prefetch. Past the end of the list it guesses
// consecutive rows, which is where the next call most often starts.
func (m *machine) rowAhead(rows, count register) register {
	row, known := m.parameter("ahead"), m.newRegister(m.LEAQ, mem{Base: count, Disp: -1})
	m.CMPQ(row, known)
	m.CMOVQLT(row, known)
	m.SUBQ(known, row)
	m.ADDQ(mem{Base: rows, Index: known, Scale: 8}, row)
	return row
}

// sourceRow turns a row's number into its address.
func (m *machine) sourceRow(row register) register {
	m.IMULQ(m.argument("srcStride"), row)
	m.ADDQ(m.argument("src"), row)
	return row
}

// readConverted reads elements of the given size as float64.
func (s span) readConverted(src register, size int) group {
	if size == 8 {
		return s.read(src)
	}
	x := s.vectors(s.count)
	for i, v := range x {
		if s.bytes == s.set.size {
			s.VCVTPS2PD(s.addressOfSize(src, i, 4), v)
		} else {
			s.load(v, s.addressOfSize(src, i, 4), s.bytes/2)
			s.VCVTPS2PD(lowPart(v, s.set.size/2), v)
		}
	}
	return x
}

// writeConverted writes float64 lanes as elements of the given size.
func (s span) writeConverted(dst register, x group, size int) {
	if size == 8 {
		s.write(dst, x)
		return
	}
	for i, v := range x {
		if s.set == avx512 {
			s.VCVTPD2PS(v, v.AsY())
		} else {
			s.VCVTPD2PSY(v, v.AsX())
		}
		s.store(s.addressOfSize(dst, i, 4), v, s.bytes/2)
	}
}
