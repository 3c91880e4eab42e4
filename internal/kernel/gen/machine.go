package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type instructionSet struct {
	name      string
	size      int // bytes in a vector
	registers int
	spec      reg.Spec
}

var (
	avx2   = instructionSet{"AVX2", 32, 16, reg.S256}
	avx512 = instructionSet{"AVX512", 64, 32, reg.S512}
)

const cacheLine = 64

// A machine emits one instruction set's file.
type machine struct {
	*build.Context
	set       instructionSet
	element   int // bytes in a lane, in the current function
	taken     int // vector registers in use
	labels    int
	constants map[uint64]operand.Mem
}

type (
	vector = reg.VecPhysical

	// A group is independent vectors that take each step together, so that one's
	// latency hides behind the others. A group of one stands for any number of copies.
	group []vector

	instruction = func(...operand.Op)
)

func newMachine(set instructionSet) *machine {
	return &machine{Context: build.NewContext(), set: set, constants: map[uint64]operand.Mem{}}
}

func (m *machine) function(k kernel) {
	m.element, m.taken, m.labels = k.element, 0, 0
	m.Function(k.name + m.set.name)
	m.Attributes(attr.NOSPLIT)
	m.SignatureExpr(fmt.Sprintf("func(%s) %s", k.parameters, k.result))
	m.vectors(1) // the register that splat and acrossLanes use
	k.emit(m)
	m.VZEROUPPER()
	m.RET()
}

func (m *machine) lanes() int { return m.set.size / m.element }

// argument returns a parameter's place on the stack.
func (m *machine) argument(name string) operand.Mem {
	basic, err := m.Param(name).Resolve()
	check(err)
	return basic.Addr
}

// parameter loads a pointer or an integer into a register.
func (m *machine) parameter(name string) reg.Register { return m.clone(m.argument(name)) }

func (m *machine) clone(from operand.Op) reg.Register {
	r := m.GP64()
	m.MOVQ(from, r)
	return r
}

// vectors takes n registers until the enclosing scope ends. avo's allocator will
// not do: it gives AVX2 code registers that only AVX-512 has, and does not know
// that a narrow load overwrites the whole register.
func (m *machine) vectors(n int) group {
	if m.taken+n > m.set.registers {
		panic("out of vector registers for " + m.set.name)
	}
	g := make(group, n)
	for i := range g {
		g[i] = m.register(m.taken + i)
	}
	m.taken += n
	return g
}

func (m *machine) register(i int) vector {
	return reg.Vector.Lookup(reg.Index(i), m.set.spec).(vector)
}

// scope frees the vector registers that body takes.
func (m *machine) scope(body func()) {
	taken := m.taken
	body()
	m.taken = taken
}

func (m *machine) zeros(n int) group {
	g := m.vectors(n)
	for _, v := range g {
		m.VXORPS(v, v, v)
	}
	return g
}

func (g group) at(i int) vector { return g[i%len(g)] }

// do sets dst = op(x, y). For a fused multiply-add, dst is an input too.
func (m *machine) do(op instruction, dst, x, y group) {
	for i, v := range dst {
		op(y.at(i), x.at(i), v)
	}
}

func (m *machine) shift(op instruction, dst, x group, bits uint8) {
	for i, v := range dst {
		op(operand.U8(bits), x[i], v)
	}
}

// fill sets every lane of dst to the element at from.
func (m *machine) fill(dst group, from operand.Mem) group {
	for _, v := range dst {
		if m.element == 4 {
			m.VBROADCASTSS(from, v)
		} else {
			m.VBROADCASTSD(from, v)
		}
	}
	return dst
}

// fillEach returns n vectors, each filled with one of the elements at from.
func (m *machine) fillEach(n int, from reg.Register) group {
	g := m.vectors(n)
	for i := range g {
		m.fill(g[i:i+1], operand.Mem{Base: from, Disp: m.element * i})
	}
	return g
}

// multiplyAdd adds x·y to sum, in lanes of the function's element type.
func (m *machine) multiplyAdd(sum, x, y group) {
	if m.element == 4 {
		m.do(m.VFMADD231PS, sum, x, y)
	} else {
		m.do(m.VFMADD231PD, sum, x, y)
	}
}

func (m *machine) constant(value float64) operand.Mem {
	bits := math.Float64bits(value)
	if _, ok := m.constants[bits]; !ok {
		m.constants[bits] = m.StaticGlobal(fmt.Sprintf("bits%016x", bits))
		m.DataAttributes(attr.RODATA | attr.NOPTR)
		m.AppendDatum(operand.U64(bits))
	}
	return m.constants[bits]
}

// splat returns a constant in every lane, good until the next splat or acrossLanes.
func (m *machine) splat(value float64) group {
	return m.fill(group{m.register(0)}, m.constant(value))
}

// The predicates of VCMPPD.
const (
	equal        = operand.U8(0x00)
	unordered    = operand.U8(0x03)
	less         = operand.U8(0x11)
	notLessOrNaN = operand.U8(0x15)
)

// choose sets dst = then in the lanes where predicate holds of x and y.
func (m *machine) choose(dst, x group, predicate operand.U8, y, then group) {
	m.scope(func() {
		mask := m.vectors(1)[0]
		for i, v := range dst {
			if m.set == avx512 {
				m.VCMPPD(predicate, y.at(i), x[i], reg.K1)
				m.VMOVAPD(then.at(i), reg.K1, v)
			} else {
				m.VCMPPD(predicate, y.at(i), x[i], mask)
				m.VBLENDVPD(mask, then.at(i), v, v)
			}
		}
	})
}

// combine folds g into its first vector, pairwise for a short chain.
func (m *machine) combine(op instruction, g group) group {
	for len(g) > 1 {
		half := len(g) / 2
		m.do(op, g[:half], g[:half], g[len(g)-half:])
		g = g[:len(g)-half]
	}
	return g
}

// acrossLanes leaves op over all of a vector's float64 lanes in each of them.
func (m *machine) acrossLanes(op instruction, g group) {
	other := m.register(0)
	for _, v := range g {
		if m.set == avx512 {
			m.VSHUFF64X2(operand.U8(0b01_00_11_10), v, v, other)
			op(other, v, v)
			m.VSHUFF64X2(operand.U8(0b10_11_00_01), v, v, other)
		} else {
			m.VPERM2F128(operand.U8(1), v, v, other)
		}
		op(other, v, v)
		m.VPERMILPD(operand.U8(0b01010101), v, other)
		op(other, v, v)
	}
}
