package main

import "math"

func dot(m *machine) {
	x, y := m.parameter("x"), m.parameter("y")
	sums := m.zeros(unroll)
	m.sweep(m.argument("n"), unroll, func(s span) {
		s.with(m.VFMADD231PD, sums[:s.count], s.read(x), y)
	})
	m.storeTotals(must(m.ReturnIndex(0).Resolve()).Addr, sums)
}

func axpy(m *machine) {
	a, x, y := m.scalar("a"), m.parameter("x"), m.parameter("y")
	m.transform(y, y, m.argument("n"), func(s span, sum group) { s.with(m.VFMADD231PD, sum, a, x) })
}

func scale(m *machine) {
	m.update(m.VMULPD, m.parameter("x"), m.argument("n"), m.scalar("a"))
}

func times(m *machine) {
	dst, x, y := m.parameter("dst"), m.parameter("x"), m.parameter("y")
	m.transform(dst, x, m.argument("n"), func(s span, g group) { s.with(m.VMULPD, g, g, y) })
}

// excess sets dst = |x − y| − margin − weight·unit.
func excess(m *machine) {
	dst, x, y, unit := m.parameter("dst"), m.parameter("x"), m.parameter("y"), m.parameter("unit")
	weight, margin, signBit := m.scalar("weight"), m.scalar("margin"), m.fill(m.vectors(1), math.Copysign(0, -1))
	m.transform(dst, x, m.argument("n"), func(s span, g group) {
		s.with(m.VSUBPD, g, g, y)
		m.do(m.VANDNPD, g, signBit, g)
		m.do(m.VSUBPD, g, g, margin)
		s.with(m.VFNMADD231PD, g, weight, unit)
	})
}

// fourVectors returns the data pointers of the first four slices in the parameter vectors.
func (m *machine) fourVectors() []register {
	const sliceHeader = 24
	headers := m.parameter("vectors")
	return tabulate(4, func(i int) register { return m.clone(mem{Base: headers, Disp: i * sliceHeader}) })
}

// fourDots sets c[i,k] to vector i times row k of b.
func fourDots(m *machine) {
	vectors := m.fourVectors()
	m.repeat(m.argument("rows"), []int{3, 2, 1}, func(height int) {
		rows := make([]register, height)
		for k := range rows {
			rows[k] = m.parameter("b")
			m.ADDQ(m.parameter("bStride"), m.argument("b"))
		}
		sums := tabulate(len(vectors), func(int) group { return m.zeros(height) })
		m.sweep(m.argument("cols"), 1, func(s span) {
			b, x := tabulate(height, func(k int) vector { return s.read(rows[k])[0] }), m.scratch()
			for i, vector := range vectors {
				s.load(x[0], s.address(vector, 0), s.bytes)
				m.multiplyAdd(sums[i], x, b)
			}
		})
		c := m.parameter("c")
		for _, sum := range sums {
			m.reduceLanes(m.VADDPD, sum)
			for k, total := range sum {
				m.store(mem{Base: c, Disp: 8 * k}, total, 8)
			}
			m.ADDQ(m.argument("cStride"), c)
		}
		m.ADDQ(imm(8*height), m.argument("c"))
	})
}

// fourAxpys adds to y each vector times its multiple.
func fourAxpys(m *machine) {
	vectors, y := m.fourVectors(), m.parameter("y")
	multiples := m.broadcastEach(len(vectors), m.parameter("multiples"))
	m.transform(y, y, m.argument("n"), func(s span, sum group) {
		for i, vector := range vectors {
			s.with(m.VFMADD231PD, sum, multiples[i:i+1], vector)
		}
	})
}

// peak measures the processor for the benchmarks. It does about so many float64
// operations, as multiply-adds in enough independent chains to hide their latency.
func peak(m *machine) {
	const chains, turns = 12, 4
	sums, zero := m.zeros(chains), m.zeros(1)

	m.repeat(m.parameter("operations"), []int{2 * m.lanes() * chains * turns}, func(int) {
		for range turns {
			m.multiplyAdd(sums, zero, zero)
		}
	})
}
