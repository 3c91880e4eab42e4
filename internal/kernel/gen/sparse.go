package main

// How many entries ahead a row of indexed is prefetched, and the entries themselves.
const (
	rowsAhead    = 12
	entriesAhead = 256
)

// sparseGather sets own = sparse·indexed, for a strip of both.
func sparseGather(r sparseRow) {
	sum := r.zeros(r.count)
	r.eachEntry(func(value group, row register) { r.with(r.VFMADD231PD, sum, value, row) })
	r.write(r.own, sum)
}

// sparseScatter adds sparseᵀ·own to indexed, for a strip of both.
func sparseScatter(r sparseRow) {
	own := r.read(r.own)
	r.eachEntry(func(value group, row register) {
		// The last vector overlaps its neighbour, so it is read first and written last.
		sums := r.vectors(2)
		add := func(sum group, i int) {
			r.load(sum[0], r.address(row, i), r.bytes)
			r.multiplyAdd(sum, value, own[i:i+1])
		}
		last := r.count - 1
		add(sums[1:], last)
		for i := range last {
			add(sums[:1], i)
			r.store(r.address(row, i), sums[0], r.bytes)
		}
		r.store(r.address(row, last), sums[1], r.bytes)
	})
}

// A sparseRow goes with a strip of two dense operands: own has a row for each
// sparse row, and indexed one for each sparse column.
type sparseRow struct {
	span
	own, indexed, stride, starts, ends, indices, values register
}

// bySparseRow makes a kernel that runs body on each sparse row.
func bySparseRow(body func(r sparseRow)) func(*machine) {
	return func(m *machine) {
		r := sparseRow{
			own: m.parameter("own"), indexed: m.parameter("indexed"), stride: m.parameter("indexedStride"),
			starts: m.parameter("starts"), ends: m.parameter("ends"),
			indices: m.parameter("indices"), values: m.parameter("values"),
		}
		rows := m.parameter("rows")
		m.strips(stripShapes(m.element, m.set.size), func(s span) {
			r.span = s
			m.repeat(rows, []int{1}, func(int) {
				body(r)
				m.ADDQ(m.argument("ownStride"), r.own)
				m.ADDQ(imm(8), r.starts)
				m.ADDQ(imm(8), r.ends)
			})
		})
	}
}

func (r sparseRow) eachEntry(body func(value group, row register)) {
	loop, done := r.label("entry"), r.label("done")
	entry, end := r.clone(mem{Base: r.starts}), r.clone(mem{Base: r.ends})
	r.CMPQ(entry, end)
	r.JGE(done)
	r.place(loop)

	ahead := r.newRegister(r.LEAQ, mem{Base: entry, Disp: rowsAhead})
	r.CMPQ(ahead, r.argument("lastEntry"))
	r.CMOVQGT(entry, ahead)
	r.prefetchStrip(r.indexedRow(ahead))

	r.scope(func() {
		body(r.broadcast(r.vectors(1), mem{Base: r.values, Index: entry, Scale: 8}), r.indexedRow(entry))
	})
	r.INCQ(entry)
	r.CMPQ(entry, end)
	r.JLT(loop)
	r.place(done)
}

func (r sparseRow) indexedRow(entry register) register {
	row := r.newRegister(r.MOVLQSX, mem{Base: r.indices, Index: entry, Scale: 4})
	r.IMULQ(r.stride, row)
	r.ADDQ(r.indexed, row)
	return row
}

// sparseDots sets perRow = sparse·dense.
func sparseDots(m *machine) {
	m.eachSparseVector(func(perRow, start, end mem) {
		sums := m.zeros(2)
		m.eachPair(start, end, func(p pair) { m.VFMADD231PD(p.values, p.elements, sums[p.number].AsX()) })
		sum := m.reduce(m.VADDPD, sums)[0].AsX()
		m.VHADDPD(sum, sum, sum)
		m.VMOVSD(sum, perRow)
	})
}

// sparseAxpys adds sparseᵀ·perRow to dense. It relies on a row's indices being distinct.
func sparseAxpys(m *machine) {
	m.eachSparseVector(func(perRow, start, end mem) {
		a := m.broadcast(m.vectors(1), perRow)[0].AsX()
		m.eachPair(start, end, func(p pair) {
			m.VFMADD231PD(p.values, a, p.elements)
			m.VMOVSD(p.elements, p.addresses[0])
			if len(p.addresses) == 2 {
				m.VMOVHPD(p.elements, p.addresses[1])
			}
		})
	})
}

// eachSparseVector runs body for each row, with its elements of perRow, starts and ends.
func (m *machine) eachSparseVector(body func(perRow, start, end mem)) {
	perRow, starts, ends := m.parameter("perRow"), m.parameter("starts"), m.parameter("ends")
	m.repeat(m.parameter("rows"), []int{1}, func(int) {
		body(mem{Base: perRow}, mem{Base: starts}, mem{Base: ends})
		m.ADDQ(m.argument("stride"), perRow)
		m.ADDQ(imm(8), starts)
		m.ADDQ(imm(8), ends)
	})
}

// A pair is two entries of a row, or at its end one, with dense's elements at their indices.
type pair struct {
	number    int // within the unrolled step
	values    anyOperand
	elements  register
	addresses []mem // of the elements
}

// eachPair uses scalar loads, since a vector gather is no faster.
func (m *machine) eachPair(start, end mem, body func(p pair)) {
	offset, n := m.clone(start), m.clone(end)
	m.SUBQ(offset, n)
	indices, values, dense := m.parameter("indices"), m.parameter("values"), m.parameter("dense")
	m.LEAQ(mem{Base: indices, Index: offset, Scale: 4}, indices)
	m.LEAQ(mem{Base: values, Index: offset, Scale: 8}, values)
	elements, value := m.vectors(1)[0].AsX(), m.vectors(1)[0].AsX()
	m.repeat(n, []int{4, 1}, func(step int) {
		if step > 1 {
			m.PREFETCHT0(mem{Base: values, Disp: 8 * entriesAhead})
			m.PREFETCHT0(mem{Base: indices, Disp: 4 * entriesAhead})
		}
		for e := 0; e < step; e += 2 {
			first, second := m.GP64(), m.GP64()
			addresses := []mem{{Base: dense, Index: first, Scale: 8}, {Base: dense, Index: second, Scale: 8}}
			if step == 1 {
				m.MOVL(mem{Base: indices}, first.As32())
				m.VMOVSD(mem{Base: values}, value)
				m.VMOVSD(addresses[0], elements)
				body(pair{0, value, elements, addresses[:1]})
			} else {
				m.MOVQ(mem{Base: indices, Disp: 4 * e}, second)
				m.MOVL(second.As32(), first.As32())
				m.SHRQ(imm8(32), second)
				m.VMOVSD(addresses[0], elements)
				m.VMOVHPD(addresses[1], elements, elements)
				body(pair{e / 2, mem{Base: values, Disp: 8 * e}, elements, addresses})
			}
		}
		m.ADDQ(imm(4*step), indices)
		m.ADDQ(imm(8*step), values)
	})
}
