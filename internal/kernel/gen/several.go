package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These read four vectors side by side, wherever each lies.
var severalKernels = []kernel{
	{"fourDots", "c *float64, cStride int, vectors *[]float64, b *float64, bStride, rows, cols int", "", 8, fourDots},
	{"fourAxpys", "multiples *float64, vectors *[]float64, y *float64, n int", "", 8, fourAxpys},
}

// fourVectors returns the addresses of the first four slices' elements.
func (m *machine) fourVectors() (starts [4]reg.Register) {
	const sliceHeader = 24
	headers := m.parameter("vectors")
	for i := range starts {
		starts[i] = m.clone(operand.Mem{Base: headers, Disp: i * sliceHeader})
	}
	return starts
}

// fourDots sets c[i,k] to vector i times row k of b.
func fourDots(m *machine) {
	vectors := m.fourVectors()
	for _, height := range []int{3, 2, 1} {
		m.repeat(m.argument("rows"), height, func() {
			rows, sums := make([]reg.Register, height), make([]group, len(vectors))
			for k := range rows {
				rows[k] = m.parameter("b")
				m.ADDQ(m.parameter("bStride"), m.argument("b"))
			}
			for i := range sums {
				sums[i] = m.zeros(height)
			}
			m.sweep(m.argument("cols"), 1, func(s span) {
				var b group
				for _, row := range rows {
					b = append(b, s.read(row)...)
				}
				x := group{m.register(0)}
				for i, vector := range vectors {
					s.load(x[0], s.address(vector, 0, 8), 8*s.lanes)
					m.multiplyAdd(sums[i], x, b)
				}
			})
			c := m.parameter("c")
			for _, sum := range sums {
				m.acrossLanes(m.VADDPD, sum)
				for k, total := range sum {
					m.store(operand.Mem{Base: c, Disp: 8 * k}, total, 8)
				}
				m.ADDQ(m.argument("cStride"), c)
			}
			m.ADDQ(number(8*height), m.argument("c"))
		})
	}
}

// fourAxpys adds to y each vector times its multiple.
func fourAxpys(m *machine) {
	vectors, y := m.fourVectors(), m.parameter("y")
	multiples := m.fillEach(len(vectors), m.parameter("multiples"))
	m.sweep(m.argument("n"), unroll, func(s span) {
		sum := s.read(y)
		for i, vector := range vectors {
			s.with(m.VFMADD231PD, sum, multiples[i:i+1], vector)
		}
		s.write(y, sum)
	})
}
