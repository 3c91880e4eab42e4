package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

type (
	anyOperand  = operand.Op
	imm         = operand.I32
	imm8        = operand.U8
	mem         = operand.Mem
	label       = operand.LabelRef
	register    = reg.Register
	vector      = reg.VecPhysical
	instruction = func(...anyOperand)

	// A group is independent vectors that take each step together, so that one's
	// latency hides behind the others. A group of one stands for any number of copies.
	group []vector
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

// A function is the kernel that is being emitted, for either architecture.
type function struct {
	signature *gotypes.Signature
	element   int // bytes in a lane
	labels    int
}

func newFunction(k kernel) function {
	return function{signature: must(gotypes.ParseSignature("func" + k.signature)), element: k.element}
}

func (f *function) label(name string) label {
	f.labels++
	return label(fmt.Sprint(name, f.labels))
}

// argument returns a parameter's place on the stack.
func (f *function) argument(name string) mem {
	return must(f.signature.Params().Lookup(name).Resolve()).Addr
}

// A machine emits the file for one of amd64's instruction sets.
type machine struct {
	*build.Context
	function
	set       instructionSet
	inUse     int // vector registers
	constants map[uint64]mem
}

func assembly(set instructionSet) []byte {
	m := &machine{Context: build.NewContext(), set: set, constants: map[uint64]mem{}}
	m.ConstraintExpr("amd64,!noasm")
	for _, k := range kernels {
		m.function, m.inUse = newFunction(k), 1 // register 0 is the scratch register
		m.Function(k.name + set.name)
		m.Attributes(attr.NOSPLIT)
		m.Signature(m.signature)
		k.emit(m)
		m.VZEROUPPER()
		m.RET()
	}
	file := must(m.Result())
	check(pass.Compile.Execute(file))
	return must(printer.NewGoAsm(printer.Config{Name: command}).Print(file))
}

func (m *machine) lanes() int { return m.set.size / m.element }

// parameter loads a pointer or an integer into a register.
func (m *machine) parameter(name string) register { return m.clone(m.argument(name)) }

// scalar loads a floating-point parameter into every lane of a register.
func (m *machine) scalar(name string) group { return m.broadcast(m.vectors(1), m.argument(name)) }

func (m *machine) clone(from anyOperand) register { return m.newRegister(m.MOVQ, from) }

// newRegister returns a general register that holds op(from).
func (m *machine) newRegister(op func(from, to anyOperand), from anyOperand) register {
	r := m.GP64()
	op(from, r)
	return r
}

// vectors takes n registers until the enclosing scope ends. avo's allocator will
// not do: it gives AVX2 code registers that only AVX-512 has, and does not know
// that a partial load overwrites the whole register.
func (m *machine) vectors(n int) group {
	first := m.inUse
	m.inUse += n
	if m.inUse > m.set.registers {
		panic("out of vector registers for " + m.set.name)
	}
	return tabulate(n, func(i int) vector { return m.vector(first + i) })
}

func (m *machine) vector(i int) vector { return reg.Vector.Lookup(reg.Index(i), m.set.spec).(vector) }

// scratch is the register that splat and reduceLanes overwrite.
func (m *machine) scratch() group { return group{m.vector(0)} }

// scope frees the vector registers that body takes.
func (m *machine) scope(body func()) {
	inUse := m.inUse
	body()
	m.inUse = inUse
}

func (m *machine) zeros(n int) group {
	g := m.vectors(n)
	m.do(m.VXORPS, g, g, g)
	return g
}

func (g group) at(i int) vector { return g[i%len(g)] }

// do sets dst = op(x, y). For a fused multiply-add, dst is an input too.
func (m *machine) do(op instruction, dst, x, y group) {
	for i, v := range dst {
		op(y.at(i), x.at(i), v)
	}
}

func (m *machine) shift(op instruction, dst, x group, bits imm8) {
	for i, v := range dst {
		op(bits, x[i], v)
	}
}

// typed picks the form of an instruction for the function's element type.
func (m *machine) typed(single, double instruction) instruction {
	if m.element == 4 {
		return single
	}
	return double
}

// multiplyAdd adds x·y to sum.
func (m *machine) multiplyAdd(sum, x, y group) {
	m.do(m.typed(m.VFMADD231PS, m.VFMADD231PD), sum, x, y)
}

// broadcast sets every lane of dst to the element at from.
func (m *machine) broadcast(dst group, from mem) group {
	for _, v := range dst {
		m.typed(m.VBROADCASTSS, m.VBROADCASTSD)(from, v)
	}
	return dst
}

// broadcastEach returns a vector for each of the n elements at from.
func (m *machine) broadcastEach(n int, from register) group {
	return tabulate(n, func(i int) vector { return m.broadcast(m.vectors(1), mem{Base: from, Disp: m.element * i})[0] })
}

// fill sets every lane of dst to a constant.
func (m *machine) fill(dst group, value float64) group {
	bits := math.Float64bits(value)
	if _, ok := m.constants[bits]; !ok {
		m.constants[bits] = m.ConstData(fmt.Sprintf("bits%016x", bits), operand.U64(bits))
	}
	return m.broadcast(dst, m.constants[bits])
}

// splat returns a constant in every lane, valid until the scratch register is next used.
func (m *machine) splat(value float64) group { return m.fill(m.scratch(), value) }

// The predicates of VCMPPD.
const (
	equal        = imm8(0x00)
	unordered    = imm8(0x03)
	less         = imm8(0x11)
	notLessOrNaN = imm8(0x15)
)

// blend sets dst = then in the lanes where predicate holds of x and y.
func (m *machine) blend(dst, x group, predicate imm8, y, then group) {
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

// reduce folds g into its first vector, pairwise to keep the dependency chain short.
func (m *machine) reduce(op instruction, g group) group {
	for len(g) > 1 {
		half := len(g) / 2
		m.do(op, g[:half], g[:half], g[len(g)-half:])
		g = g[:len(g)-half]
	}
	return g
}

// reduceLanes folds each vector's float64 lanes with op, and leaves the result in all of them.
func (m *machine) reduceLanes(op instruction, g group) {
	other := m.scratch()[0]
	for _, v := range g {
		if m.set == avx512 {
			m.VSHUFF64X2(imm8(0b01_00_11_10), v, v, other)
			op(other, v, v)
			m.VSHUFF64X2(imm8(0b10_11_00_01), v, v, other)
		} else {
			m.VPERM2F128(imm8(1), v, v, other)
		}
		op(other, v, v)
		m.VPERMILPD(imm8(0b01010101), v, other)
		op(other, v, v)
	}
}

// storeTotals adds up each group, and stores the totals one after another.
func (m *machine) storeTotals(dst mem, sums ...group) {
	for i, parts := range sums {
		sum := m.reduce(m.VADDPD, parts)
		m.reduceLanes(m.VADDPD, sum)
		m.store(dst.Offset(8*i), sum[0], 8)
	}
}
