package main

import "slices"

// stripProduct sets c = a·b, or adds sign·a·b to c, for a strip of b and c. It
// reads a an element at a time, so a may as well be a transpose.
func stripProduct(m *machine) {
	size := m.set.size
	shapes := stripShapes(m.element, size)
	// Strips that end in half a vector go to [tiler.multiplyInPairs]. On AVX2 the narrower one gains nothing.
	for _, count := range map[instructionSet][]int{avx2: {3}, avx512: {2, 3}}[m.set] {
		shapes = slices.Insert(shapes, slices.Index(shapes, uniform(count, size)), shape{count, size, size / 2, count*size - size/2})
	}
	m.tileStrips(shapes, false)
}

// streamProduct is stripProduct for a strip of the usual width, whose rows come from memory.
func streamProduct(m *machine) {
	count := map[instructionSet]int{avx2: 3, avx512: 4}[m.set] // package kernel calls it for exactly stripVectors of them
	m.tileStrips([]shape{uniform(count, m.set.size)}, true)
}

func (m *machine) tileStrips(shapes []shape, streaming bool) {
	t := tiler{
		streaming: streaming,
		c:         m.parameter("c"), a: m.parameter("a"), bStride: m.parameter("bStride"),
		aRowStride: m.parameter("aRowStride"), aColStride: m.parameter("aColStride"),
	}
	t.threeRows = m.newRegister(m.LEAQ, mem{Base: t.aRowStride, Index: t.aRowStride, Scale: 2})
	rows := m.parameter("rows")
	m.strips(shapes, func(s span) {
		t.span = s
		m.repeat(rows, tileHeights(m.set.registers-1, s.count), t.tile)
	})
}

// A tiler works down a strip, with a tile of c in registers.
type tiler struct {
	span
	c, a, bStride                     register
	aRowStride, aColStride, threeRows register
	streaming                         bool // it prefetches b two strips ahead
}

// tileHeights lists the tallest tile of count vectors that fits in the registers
// beside a row of b, then shorter ones for the rows left over.
func tileHeights(registers, count int) []int {
	tallest := min(8, registers/count-1)
	if tallest < 4 || count > 4 {
		return []int{1} // so wide a strip is for a single row
	}
	return slices.Compact([]int{tallest, 4, 2, 1})
}

func (t tiler) tile(height int) {
	ahead := t.clone(t.c)
	sums := make([]group, height)
	for i := range sums {
		sums[i] = t.zeros(t.count)
		t.prefetchStrip(ahead)
		t.ADDQ(t.argument("cStride"), ahead)
	}
	t.scope(func() { t.multiply(sums) })

	overwrite := t.label("overwrite")
	t.CMPB(t.argument("add"), imm8(0))
	t.JEQ(overwrite)
	sign, row := t.broadcast(t.scratch(), t.argument("sign")), t.clone(t.c)
	for _, sum := range sums {
		t.with(t.typed(t.VFMADD213PS, t.VFMADD213PD), sum, sign, row) // sum = sign·sum + row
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
	bases := []register{t.clone(t.a)} // one pointer reaches four rows of a
	if len(sums) > 4 {
		bases = append(bases, t.newRegister(t.LEAQ, mem{Base: t.a, Index: t.aRowStride, Scale: 4}))
	}
	element := func(i int) mem {
		first := mem{Base: bases[i/4]}
		return [4]mem{first, first.Idx(t.aRowStride, 1), first.Idx(t.aRowStride, 2), first.Idx(t.threeRows, 1)}[i%4]
	}

	paired := len(sums) > 1 && t.lastBytes < t.bytes
	joined := len(sums) > 1 && 16 <= t.bytes && t.bytes < t.set.size // the strip's two halves share a register

	loop := t.label("depth")
	t.place(loop)
	if len(sums) > 1 { // the hardware does not prefetch down the columns of a transpose
		t.PREFETCHT0(mem{Base: bases[0], Disp: cacheLine})
	}
	if t.streaming {
		t.prefetch(mem{Base: b, Disp: 2 * t.width}, t.width)
	}
	switch {
	case len(sums) == 1:
		t.with(t.typed(t.VFMADD231PS, t.VFMADD231PD), sums[0], t.broadcast(t.scratch(), element(0)), b)
	case paired:
		t.multiplyInPairs(sums, element, b)
	case joined:
		row := t.vectors(1)
		t.load(row[0], t.address(b, 0), t.bytes)
		t.setUpperHalf(row[0], 2*t.bytes, t.address(b, 1))
		for i, sum := range sums {
			t.addMultiple(sum[:1], element(i), row)
		}
	default:
		row := t.read(b)
		for i, sum := range sums {
			t.addMultiple(sum, element(i), row)
		}
	}
	for _, base := range bases {
		t.ADDQ(t.aColStride, base)
	}
	t.ADDQ(t.bStride, b)
	t.DECQ(depth)
	t.JNE(loop)
	for i, half := 0, t.count-1; paired && i < len(sums); i += 2 {
		t.getUpperHalf(sums[i+1][half], sums[i][half], t.bytes)
	}
	for i := 0; joined && i < len(sums); i++ {
		t.getUpperHalf(sums[i][1], sums[i][0], 2*t.bytes)
	}
}

// addMultiple adds to sum a row times an element in memory. For one vector, AVX-512 needs no separate broadcast.
func (m *machine) addMultiple(sum group, element mem, row group) {
	if m.set == avx512 && len(sum) == 1 {
		m.typed(m.VFMADD231PS_BCST, m.VFMADD231PD_BCST)(element, row[0], sum[0])
		return
	}
	m.multiplyAdd(sum, m.broadcast(m.scratch(), element), row)
}

// setUpperHalf replaces the upper half of the first 32 or 64 bytes of v.
func (m *machine) setUpperHalf(v vector, bytes int, from anyOperand) {
	switch {
	case bytes == 64:
		m.VINSERTF64X4(imm8(1), from, v, v)
	case m.set == avx512:
		m.VINSERTF32X4(imm8(1), from, v.AsY(), v.AsY())
	default:
		m.VINSERTF128(imm8(1), from, v, v)
	}
}

// getUpperHalf sets dst to the upper half of the first 32 or 64 bytes of v.
func (m *machine) getUpperHalf(dst, v vector, bytes int) {
	switch {
	case bytes == 64:
		m.VEXTRACTF64X4(imm8(1), v, dst.AsY())
	case m.set == avx512:
		m.VEXTRACTF32X4(imm8(1), v.AsY(), dst.AsX())
	default:
		m.VEXTRACTF128(imm8(1), v, dst.AsX())
	}
}

// multiplyInPairs wastes no lanes on a strip that ends in half a vector: two
// rows keep their halves in the first one's register, and the second's holds an element of a.
func (t tiler) multiplyInPairs(sums []group, element func(i int) mem, b register) {
	row, half := t.vectors(t.count), t.count-1
	for i, v := range row[:half] {
		t.load(v, t.address(b, i), t.bytes)
	}
	if t.set == avx512 {
		t.VBROADCASTF64X4(t.address(b, half), row[half])
	} else {
		t.VBROADCASTF128(t.address(b, half), row[half])
	}
	for i := 0; i < len(sums); i += 2 {
		upper, lower := t.broadcast(t.scratch(), element(i)), t.broadcast(sums[i+1][half:], element(i+1))
		t.multiplyAdd(sums[i][:half], upper, row)
		t.multiplyAdd(sums[i+1][:half], lower, row)
		if t.set == avx512 {
			t.VINSERTF64X4(imm8(1), lower[0].AsY(), upper[0], lower[0])
		} else {
			t.VBLENDPD(imm8(0b1100), lower[0], upper[0], lower[0])
		}
		t.multiplyAdd(sums[i][half:], lower, row[half:])
	}
}

// matVec sets c = a·b for a vector b. Four rows share each load of b.
func matVec(m *machine) {
	const unroll = 2
	c, a, b := m.parameter("c"), m.parameter("a"), m.parameter("b")
	stride, left := m.parameter("stride"), m.parameter("rows")
	m.repeat(left, []int{4, 1}, func(height int) {
		rows, sums := make([]register, height), make([]group, height)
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
		m.storeTotals(mem{Base: c}, sums...)
		m.ADDQ(imm(8*height), c)
	})
}
