package main

var vectorKernels = []kernel{
	{"dot", "x, y *float64, n int", "float64", 8, dot},
	{"axpy", "a float64, x, y *float64, n int", "", 8, axpy},
	{"scale", "a float64, x *float64, n int", "", 8, scale},
	{"times", "dst, x, y *float64, n int", "", 8, times},
}

// unroll is enough vectors a step to hide the loop's own instructions.
const unroll = 4

func dot(m *machine) {
	x, y := m.parameter("x"), m.parameter("y")
	sums := m.zeros(unroll)
	m.sweep(m.argument("n"), unroll, func(s span) {
		s.with(m.VFMADD231PD, sums[:s.count], s.read(x), y)
	})
	sum := m.combine(m.VADDPD, sums)
	m.acrossLanes(m.VADDPD, sum)
	result, err := m.ReturnIndex(0).Resolve()
	check(err)
	m.store(result.Addr, sum[0], 8)
}

func axpy(m *machine) {
	a, x, y := m.fill(m.vectors(1), m.argument("a")), m.parameter("x"), m.parameter("y")
	m.sweep(m.argument("n"), unroll, func(s span) {
		sum := s.read(y)
		s.with(m.VFMADD231PD, sum, a, x)
		s.write(y, sum)
	})
}

func scale(m *machine) {
	m.update(m.VMULPD, m.parameter("x"), m.argument("n"), m.fill(m.vectors(1), m.argument("a")))
}

func times(m *machine) {
	dst, x, y := m.parameter("dst"), m.parameter("x"), m.parameter("y")
	m.sweep(m.argument("n"), unroll, func(s span) {
		product := s.read(x)
		s.with(m.VMULPD, product, product, y)
		s.write(dst, product)
	})
}
