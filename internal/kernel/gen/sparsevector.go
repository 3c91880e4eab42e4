package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const sparseVectorParameters = "perRow *float64, stride, rows int, starts, ends *int64, indices *int32, values, dense *float64"

// These take entries in pairs, with scalar loads: a vector gather is no faster.
var sparseVectorKernels = []kernel{
	{"sparseDots", sparseVectorParameters, "", 8, sparseDots},
	{"sparseAxpys", sparseVectorParameters, "", 8, sparseAxpys},
}

// entriesPrefetched is how far ahead the entries themselves are fetched.
const entriesPrefetched = 256

// A pairing is the entries in hand: one or two, with dense's elements at their indices.
type pairing struct {
	turn     int // among those of one step
	elements reg.Register
	values   operand.Op
	places   []operand.Mem
}

// eachVector runs body for each row, with the address of the row's number.
func eachVector(m *machine, body func(own operand.Mem, eachPair func(func(pairing)))) {
	perRow, starts, ends := m.parameter("perRow"), m.parameter("starts"), m.parameter("ends")
	m.repeat(m.parameter("rows"), 1, func() {
		body(operand.Mem{Base: perRow}, func(visit func(pairing)) {
			start, n := m.clone(operand.Mem{Base: starts}), m.clone(operand.Mem{Base: ends})
			m.SUBQ(start, n)
			eachPair(m, start, n, visit)
		})
		m.ADDQ(m.argument("stride"), perRow)
		m.ADDQ(number(8), starts)
		m.ADDQ(number(8), ends)
	})
}

func eachPair(m *machine, start, n reg.Register, body func(p pairing)) {
	indices, values, dense := m.parameter("indices"), m.parameter("values"), m.parameter("dense")
	m.LEAQ(operand.Mem{Base: indices, Index: start, Scale: 4}, indices)
	m.LEAQ(operand.Mem{Base: values, Index: start, Scale: 8}, values)
	elements, lone := m.vectors(1)[0].AsX(), m.vectors(1)[0].AsX()
	for _, step := range []int{4, 1} {
		m.repeat(n, step, func() {
			if step > 1 {
				m.PREFETCHT0(operand.Mem{Base: values, Disp: 8 * entriesPrefetched})
				m.PREFETCHT0(operand.Mem{Base: indices, Disp: 4 * entriesPrefetched})
			}
			for e := 0; e < step; e += 2 {
				first, second := m.GP64(), m.GP64()
				p := pairing{e / 2, elements, operand.Mem{Base: values, Disp: 8 * e}, []operand.Mem{{Base: dense, Index: first, Scale: 8}}}
				if step == 1 {
					m.MOVL(operand.Mem{Base: indices}, first.As32())
					m.VMOVSD(p.values, lone)
					m.VMOVSD(p.places[0], elements)
					p.values = lone
				} else {
					p.places = append(p.places, operand.Mem{Base: dense, Index: second, Scale: 8})
					m.MOVQ(operand.Mem{Base: indices, Disp: 4 * e}, second)
					m.MOVL(second.As32(), first.As32())
					m.SHRQ(operand.U8(32), second)
					m.VMOVSD(p.places[0], elements)
					m.VMOVHPD(p.places[1], elements, elements)
				}
				body(p)
			}
			m.ADDQ(number(4*step), indices)
			m.ADDQ(number(8*step), values)
		})
	}
}

// sparseDots sets perRow = sparse·dense.
func sparseDots(m *machine) {
	eachVector(m, func(own operand.Mem, eachPair func(func(pairing))) {
		sums := m.zeros(2)
		eachPair(func(p pairing) { m.VFMADD231PD(p.values, p.elements, sums[p.turn].AsX()) })
		sum := m.combine(m.VADDPD, sums)[0].AsX()
		m.VHADDPD(sum, sum, sum)
		m.VMOVSD(sum, own)
	})
}

// sparseAxpys adds sparseᵀ·perRow to dense. It relies on a row's indices being distinct.
func sparseAxpys(m *machine) {
	eachVector(m, func(own operand.Mem, eachPair func(func(pairing))) {
		a := m.fill(m.vectors(1), own)[0].AsX()
		eachPair(func(p pairing) {
			m.VFMADD231PD(p.values, a, p.elements)
			m.VMOVSD(p.elements, p.places[0])
			if len(p.places) == 2 {
				m.VMOVHPD(p.elements, p.places[1])
			}
		})
	})
}
