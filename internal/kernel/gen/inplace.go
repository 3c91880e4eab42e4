package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const inPlaceParameters = "perRow, perCol *float64, src *byte, srcStride int, rows *int, count, cols int, shift, scale *float64, ahead, aheadStep int"

var inPlaceKernels = []kernel{
	{"mulRows32", inPlaceParameters, "", 8, inPlace{4}.mul},
	{"mulRows64", inPlaceParameters, "", 8, inPlace{8}.mul},
	{"addRows32", inPlaceParameters, "", 8, inPlace{4}.addMulT},
	{"addRows64", inPlaceParameters, "", 8, inPlace{8}.addMulT},
	{"addMoments32", inPlaceParameters, "", 8, inPlace{4}.addMoments},
	{"addMoments64", inPlaceParameters, "", 8, inPlace{8}.addMoments},
}

// An inPlace reads elements of the given size, and centres them in registers.
type inPlace struct{ srcSize int }

// A band is a few rows, which share each load of the columns' values.
type band struct {
	inPlace
	*machine
	perCol, shift, scale, ahead reg.Register
	rows                        []reg.Register
}

// bands runs body on four rows at a time, and then on each that is left.
func (p inPlace) bands(m *machine, body func(b band)) {
	b := band{
		inPlace: p, machine: m,
		perCol: m.parameter("perCol"), shift: m.parameter("shift"), scale: m.parameter("scale"), ahead: m.parameter("ahead"),
	}
	m.ADDQ(m.argument("src"), b.ahead)
	rows, count := m.parameter("rows"), m.parameter("count")
	for _, height := range []int{4, 1} {
		m.repeat(count, height, func() {
			b.rows = make([]reg.Register, height)
			for i := range b.rows {
				b.rows[i] = m.sourceRow(m.clone(operand.Mem{Base: rows, Disp: 8 * i}))
			}
			body(b)
			m.ADDQ(number(8*height), rows)
			m.ADDQ(number(8*height), m.argument("perRow"))
		})
	}
}

// centred sweeps the band, and prefetches once for every two cache lines that it reads.
func (b band) centred(body func(s span, row func(i int) group)) {
	b.sweep(b.argument("cols"), 2, func(s span) {
		for range len(b.rows) * s.count * s.lanes * b.srcSize / (2 * cacheLine) {
			b.PREFETCHT0(operand.Mem{Base: b.ahead})
			b.ADDQ(b.argument("aheadStep"), b.ahead)
		}
		shift := s.read(b.shift)
		body(s, func(i int) group {
			x := s.readWidened(b.rows[i], b.srcSize)
			b.do(b.VSUBPD, x, x, shift)
			return x
		})
	})
}

// mul sets perRow[i] = Σⱼ (src[rows[i],j] - shift[j])·scale[j]·perCol[j].
func (p inPlace) mul(m *machine) {
	p.bands(m, func(b band) {
		sums := make([]group, len(b.rows))
		for i := range sums {
			sums[i] = m.zeros(2)
		}
		b.centred(func(s span, row func(int) group) {
			coef := s.read(b.perCol)
			s.with(m.VMULPD, coef, coef, b.scale)
			for i, sum := range sums {
				m.scope(func() { m.multiplyAdd(sum[:s.count], row(i), coef) })
			}
		})
		m.storeTotals(m.parameter("perRow"), sums)
	})
}

// addMulT adds scale[j]·Σᵢ (src[rows[i],j] - shift[j])·perRow[i] to perCol[j].
func (p inPlace) addMulT(m *machine) {
	p.bands(m, func(b band) {
		multiples := m.fillEach(len(b.rows), m.parameter("perRow"))
		b.centred(func(s span, row func(int) group) {
			sum := row(0)
			m.do(m.VMULPD, sum, sum, multiples[:1])
			for i := 1; i < len(multiples); i++ {
				m.scope(func() { m.multiplyAdd(sum, row(i), multiples[i:i+1]) })
			}
			s.with(m.VFMADD213PD, sum, s.read(b.scale), b.perCol)
			s.write(b.perCol, sum)
		})
	})
}

// addMoments adds Σᵢ x·perRow[i] to perCol[j] and Σᵢ x²·perRow[i] to perCol[cols+j],
// where x is src[rows[i],j] - shift[j]. It takes no notice of scale.
func (p inPlace) addMoments(m *machine) {
	p.bands(m, func(b band) {
		weights, squares := m.fillEach(len(b.rows), m.parameter("perRow")), m.parameter("cols")
		m.LEAQ(operand.Mem{Base: b.perCol, Index: squares, Scale: 8}, squares)
		b.centred(func(s span, row func(int) group) {
			first, second, weighted := s.read(b.perCol), s.read(squares), m.vectors(s.count)
			for i := range weights {
				m.scope(func() {
					x := row(i)
					m.do(m.VMULPD, weighted, x, weights[i:i+1])
					m.do(m.VADDPD, first, first, weighted)
					m.multiplyAdd(second, weighted, x)
				})
			}
			s.write(b.perCol, first)
			s.write(squares, second)
		})
	})
}
