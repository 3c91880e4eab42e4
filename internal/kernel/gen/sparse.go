package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Of the two dense operands, own has a row for each sparse row, and indexed one
// for each sparse column.
const sparseParameters = "own *float64, ownStride int, indexed *float64, indexedStride, rows, cols int, " +
	"starts, ends *int64, indices *int32, values *float64, lastEntry int"

var sparseKernels = []kernel{
	{"sparseGather", sparseParameters, "", 8, sparseGather},
	{"sparseScatter", sparseParameters, "", 8, sparseScatter},
}

// entriesAhead is how early a row of indexed is prefetched.
const entriesAhead = 12

// sparseGather sets own = sparse·indexed, for a strip of both.
func sparseGather(m *machine) {
	eachSparseRow(m, func(r sparseRow) {
		sum := m.zeros(r.count)
		r.eachEntry(func(value group, row reg.Register) { r.accumulate(sum, value, row) })
		r.write(r.own, sum)
	})
}

// sparseScatter adds sparseᵀ·own to indexed, for a strip of both.
func sparseScatter(m *machine) {
	eachSparseRow(m, func(r sparseRow) {
		own := r.read(r.own)
		r.eachEntry(func(value group, row reg.Register) {
			// The last vector overlaps its neighbour, so it is read first and written last.
			sums := m.vectors(2)
			add := func(sum group, i int) {
				m.load(sum[0], r.address(row, i), r.bytes)
				m.multiplyAdd(sum, value, own[i:i+1])
			}
			last := r.count - 1
			add(sums[1:], last)
			for i := range last {
				add(sums[:1], i)
				m.store(r.address(row, i), sums[0], r.bytes)
			}
			m.store(r.address(row, last), sums[1], r.bytes)
		})
	})
}

type sparseRow struct {
	strip
	own, indexed, stride, starts, ends, indices, values reg.Register
}

func eachSparseRow(m *machine, body func(r sparseRow)) {
	r := sparseRow{
		own: m.parameter("own"), indexed: m.parameter("indexed"), stride: m.parameter("indexedStride"),
		starts: m.parameter("starts"), ends: m.parameter("ends"),
		indices: m.parameter("indices"), values: m.parameter("values"),
	}
	rows := m.parameter("rows")
	m.strips(stripShapes(m.element, m.set.size), func(s strip) {
		r.strip = s
		m.repeat(rows, 1, func() {
			body(r)
			m.ADDQ(m.argument("ownStride"), r.own)
			m.ADDQ(number(8), r.starts)
			m.ADDQ(number(8), r.ends)
		})
	})
}

func (r sparseRow) eachEntry(body func(value group, row reg.Register)) {
	loop, done := r.label("entry"), r.label("done")
	entry, end := r.clone(operand.Mem{Base: r.starts}), r.clone(operand.Mem{Base: r.ends})
	r.CMPQ(entry, end)
	r.JGE(done)
	r.place(loop)

	future := r.GP64()
	r.LEAQ(operand.Mem{Base: entry, Disp: entriesAhead}, future)
	r.CMPQ(future, r.argument("lastEntry"))
	r.CMOVQGT(entry, future)
	r.prefetch(r.indexedRow(future))

	r.scope(func() {
		body(r.fill(r.vectors(1), operand.Mem{Base: r.values, Index: entry, Scale: 8}), r.indexedRow(entry))
	})
	r.INCQ(entry)
	r.CMPQ(entry, end)
	r.JLT(loop)
	r.place(done)
}

func (r sparseRow) indexedRow(entry reg.Register) reg.Register {
	row := r.GP64()
	r.MOVLQSX(operand.Mem{Base: r.indices, Index: entry, Scale: 4}, row)
	r.IMULQ(r.stride, row)
	r.ADDQ(r.indexed, row)
	return row
}
