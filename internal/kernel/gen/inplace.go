package main

// A rowBlock is a few rows of src, which share each load of the columns' values.
type rowBlock struct {
	*machine
	srcSize                     int // bytes in an element
	perCol, shift, scale, ahead register
	rows                        []register
}

// inPlace makes a kernel that reads rows where they lie, without packing them.
// It runs body on four rows at a time, and then on each that is left.
func inPlace(srcSize int, body func(b rowBlock)) func(*machine) {
	return func(m *machine) {
		b := rowBlock{
			machine: m, srcSize: srcSize,
			perCol: m.parameter("perCol"), shift: m.parameter("shift"), scale: m.parameter("scale"), ahead: m.parameter("ahead"),
		}
		m.ADDQ(m.argument("src"), b.ahead)
		rows, count := m.parameter("rows"), m.parameter("count")
		m.repeat(count, []int{4, 1}, func(height int) {
			b.rows = tabulate(height, func(i int) register { return m.sourceRow(m.clone(mem{Base: rows, Disp: 8 * i})) })
			body(b)
			m.ADDQ(imm(8*height), rows)
			m.ADDQ(imm(8*height), m.argument("perRow"))
		})
	}
}

// centred sweeps the block, with shift subtracted. It prefetches once for every two cache lines that it reads.
func (b rowBlock) centred(body func(s span, row func(i int) group)) {
	b.sweep(b.argument("cols"), 2, func(s span) {
		for range len(b.rows) * s.width / 8 * b.srcSize / (2 * cacheLine) {
			b.PREFETCHT0(mem{Base: b.ahead})
			b.ADDQ(b.argument("aheadStep"), b.ahead)
		}
		shift := s.read(b.shift)
		body(s, func(i int) group {
			x := s.readConverted(b.rows[i], b.srcSize)
			b.do(b.VSUBPD, x, x, shift)
			return x
		})
	})
}

// mulRows sets perRow[i] = Σⱼ (src[rows[i],j] - shift[j])·scale[j]·perCol[j].
func mulRows(b rowBlock) {
	sums := tabulate(len(b.rows), func(int) group { return b.zeros(2) })
	b.centred(func(s span, row func(int) group) {
		coef := s.read(b.perCol)
		s.with(b.VMULPD, coef, coef, b.scale)
		for i, sum := range sums {
			b.scope(func() { b.multiplyAdd(sum[:s.count], row(i), coef) })
		}
	})
	b.storeTotals(mem{Base: b.parameter("perRow")}, sums...)
}

// addRows adds scale[j]·Σᵢ (src[rows[i],j] - shift[j])·perRow[i] to perCol[j].
func addRows(b rowBlock) {
	multiples := b.broadcastEach(len(b.rows), b.parameter("perRow"))
	b.centred(func(s span, row func(int) group) {
		sum := row(0)
		b.do(b.VMULPD, sum, sum, multiples[:1])
		for i := 1; i < len(multiples); i++ {
			b.scope(func() { b.multiplyAdd(sum, row(i), multiples[i:i+1]) })
		}
		s.with(b.VFMADD213PD, sum, s.read(b.scale), b.perCol)
		s.write(b.perCol, sum)
	})
}

// addMoments adds Σᵢ x·perRow[i] to perCol[j] and Σᵢ x²·perRow[i] to perCol[cols+j],
// where x is src[rows[i],j] - shift[j]. It ignores scale.
func addMoments(b rowBlock) {
	weights, squares := b.broadcastEach(len(b.rows), b.parameter("perRow")), b.parameter("cols")
	b.LEAQ(mem{Base: b.perCol, Index: squares, Scale: 8}, squares)
	b.centred(func(s span, row func(int) group) {
		first, second, weighted := s.read(b.perCol), s.read(squares), b.vectors(s.count)
		for i := range weights {
			b.scope(func() {
				x := row(i)
				b.do(b.VMULPD, weighted, x, weights[i:i+1])
				b.do(b.VADDPD, first, first, weighted)
				b.multiplyAdd(second, weighted, x)
			})
		}
		s.write(b.perCol, first)
		s.write(squares, second)
	})
}
