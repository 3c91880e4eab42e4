package main

import (
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const stripParameters = "c *byte, cStride int, a *byte, aRowStride, aColStride int, b *byte, bStride, rows, depth, cols int, add bool, sign "

var productKernels = []kernel{
	{"strip32", stripParameters + "float32", "", 4, stripProduct},
	{"strip64", stripParameters + "float64", "", 8, stripProduct},
	{"stream32", stripParameters + "float32", "", 4, streamProduct},
	{"stream64", stripParameters + "float64", "", 8, streamProduct},
	{"matVec", "c, a *float64, stride, rows, cols int, b *float64", "", 8, matVec},
}

// stripProduct sets c = a·b, or adds sign·a·b to c, for a strip of b and c. It
// reads a an element at a time, so a may as well be a transpose.
func stripProduct(m *machine) { m.tileStrips(m.productShapes(), false) }

// streamProduct is stripProduct for a strip of the usual width, whose rows come from memory.
func streamProduct(m *machine) {
	count := map[instructionSet]int{avx2: 3, avx512: 4}[m.set] // package kernel calls it for exactly stripVectors of them
	m.tileStrips([]stripShape{{count, m.set.size, m.set.size, count * m.set.size}}, true)
}

func (m *machine) tileStrips(shapes []stripShape, streaming bool) {
	t := tiler{
		streaming: streaming,
		c:         m.parameter("c"), a: m.parameter("a"), bStride: m.parameter("bStride"),
		aRowStride: m.parameter("aRowStride"), aColStride: m.parameter("aColStride"), threeRows: m.GP64(),
	}
	m.LEAQ(operand.Mem{Base: t.aRowStride, Index: t.aRowStride, Scale: 2}, t.threeRows)
	rows := m.parameter("rows")
	m.strips(shapes, func(s strip) {
		t.strip = s
		for _, height := range tileHeights(m.set.registers-1, s.count) {
			m.repeat(rows, height, func() { t.tile(height) })
		}
	})
}

// productShapes adds, for AVX2, a strip of two vectors and a half. On AVX-512
// the blend that [tiler.multiplyInPairs] needs would take a multiplier's port.
func (m *machine) productShapes() []stripShape {
	shapes := stripShapes(m.element, m.set.size)
	if m.set != avx2 {
		return shapes
	}
	three := slices.IndexFunc(shapes, func(s stripShape) bool { return s.count == 3 })
	return slices.Insert(shapes, three, stripShape{3, m.set.size, m.set.size / 2, 5 * m.set.size / 2})
}

// A tiler works down a strip, with a tile of c in registers.
type tiler struct {
	strip
	c, a, bStride                     reg.Register
	aRowStride, aColStride, threeRows reg.Register
	streaming                         bool // it fetches b two strips ahead
}

// tileHeights lists the tallest tile of count vectors that fits in the registers
// beside a row of b, then shorter ones for the rows left over.
func tileHeights(registers, count int) []int {
	tallest := min(8, registers/count-1)
	if tallest < 4 || count > 4 {
		return []int{1} // so wide a strip is for a single row
	}
	heights := []int{tallest}
	for _, height := range []int{4, 2, 1} {
		if height < tallest {
			heights = append(heights, height)
		}
	}
	return heights
}

func (t tiler) tile(height int) {
	ahead := t.clone(t.c)
	sums := make([]group, height)
	for i := range sums {
		sums[i] = t.zeros(t.count)
		t.prefetch(ahead)
		t.ADDQ(t.argument("cStride"), ahead)
	}
	t.scope(func() { t.multiply(sums) })

	overwrite := t.label("overwrite")
	t.CMPB(t.argument("add"), operand.U8(0))
	t.JEQ(overwrite)
	sign, row := t.fill(group{t.register(0)}, t.argument("sign")), t.clone(t.c)
	for _, sum := range sums {
		t.addTo(sum, sign, row)
		t.ADDQ(t.argument("cStride"), row)
	}
	t.place(overwrite)
	for _, sum := range sums {
		t.write(t.c, sum)
		t.ADDQ(t.argument("cStride"), t.c)
		t.ADDQ(t.aRowStride, t.a)
	}
}

// multiply is the inner loop: each turn adds a column of a times a row of b.
func (t tiler) multiply(sums []group) {
	b, depth := t.parameter("b"), t.parameter("depth")
	quartets := []reg.Register{t.clone(t.a)} // one pointer reaches four rows of a
	if len(sums) > 4 {
		quartets = append(quartets, t.GP64())
		t.LEAQ(operand.Mem{Base: t.a, Index: t.aRowStride, Scale: 4}, quartets[1])
	}
	element := func(i int) operand.Mem { return t.rowOfQuartet(quartets[i/4], i%4) }
	scratch := group{t.register(0)}

	loop := t.label("depth")
	t.place(loop)
	if len(sums) > 1 { // the hardware does not foresee a walk down the columns of a transpose
		t.PREFETCHT0(operand.Mem{Base: quartets[0], Disp: cacheLine})
	}
	for offset, width := 0, t.count*t.bytes; t.streaming && offset < width; offset += cacheLine {
		t.PREFETCHT0(operand.Mem{Base: b, Disp: 2*width + offset})
	}
	paired := len(sums) > 1 && t.lastBytes < t.bytes
	switch {
	case len(sums) == 1:
		t.accumulate(sums[0], t.fill(scratch, element(0)), b)
	case paired:
		t.multiplyInPairs(sums, element, b)
	default:
		row := t.read(b)
		for i, sum := range sums {
			t.multiplyAdd(sum, t.fill(scratch, element(i)), row)
		}
	}
	for _, quartet := range quartets {
		t.ADDQ(t.aColStride, quartet)
	}
	t.ADDQ(t.bStride, b)
	t.DECQ(depth)
	t.JNE(loop)
	for i, half := 0, t.count-1; paired && i < len(sums); i += 2 {
		t.VEXTRACTF128(operand.U8(1), sums[i][half], sums[i+1][half].AsX())
	}
}

// multiplyInPairs wastes no lanes on a strip that ends in half a vector: two
// rows keep their halves in the first one's register, and the second's holds an element of a.
func (t tiler) multiplyInPairs(sums []group, element func(i int) operand.Mem, b reg.Register) {
	row, half := t.vectors(t.count), t.count-1
	for i, v := range row[:half] {
		t.load(v, t.address(b, i), t.bytes)
	}
	t.VBROADCASTF128(t.address(b, half), row[half])
	for i := 0; i < len(sums); i += 2 {
		upper, lower := t.fill(group{t.register(0)}, element(i)), t.fill(sums[i+1][half:], element(i+1))
		t.multiplyAdd(sums[i][:half], upper, row)
		t.multiplyAdd(sums[i+1][:half], lower, row)
		t.VBLENDPD(operand.U8(0b1100), lower[0], upper[0], lower[0])
		t.multiplyAdd(sums[i][half:], lower, row[half:])
	}
}

func (t tiler) rowOfQuartet(base reg.Register, i int) operand.Mem {
	switch i {
	case 0:
		return operand.Mem{Base: base}
	case 3:
		return operand.Mem{Base: base, Index: t.threeRows, Scale: 1}
	}
	return operand.Mem{Base: base, Index: t.aRowStride, Scale: uint8(i)}
}

// addTo sets sum = sign·sum + row.
func (t tiler) addTo(sum, sign group, row reg.Register) {
	op := t.VFMADD213PD
	if t.element == 4 {
		op = t.VFMADD213PS
	}
	t.scope(func() {
		old := t.vectors(1)
		for i := range sum {
			t.load(old[0], t.address(row, i), t.size(i))
			t.do(op, sum[i:i+1], sign, old)
		}
	})
}

// matVec sets c = a·b for a vector b, which four rows share each load of.
func matVec(m *machine) {
	const unroll = 2
	c, a, b := m.parameter("c"), m.parameter("a"), m.parameter("b")
	stride, left := m.parameter("stride"), m.parameter("rows")
	for _, height := range []int{4, 1} {
		m.repeat(left, height, func() {
			rows, sums := make([]reg.Register, height), make([]group, height)
			for i := range rows {
				rows[i], sums[i] = m.clone(a), m.zeros(unroll)
				m.ADDQ(stride, a)
			}
			m.sweep(m.argument("cols"), unroll, func(s span) {
				x := s.read(b)
				for i, row := range rows {
					s.with(m.VFMADD231PD, sums[i][:s.count], x, row)
				}
			})
			m.storeTotals(c, sums)
			m.ADDQ(number(8*height), c)
		})
	}
}

// storeTotals adds up each group, and stores the totals one after another.
func (m *machine) storeTotals(dst reg.Register, sums []group) {
	for i, parts := range sums {
		sum := m.combine(m.VADDPD, parts)
		m.acrossLanes(m.VADDPD, sum)
		m.store(operand.Mem{Base: dst, Disp: 8 * i}, sum[0], 8)
	}
}
