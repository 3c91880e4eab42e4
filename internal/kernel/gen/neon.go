package main

import "fmt"

// neonKernels are the kernels that have a version for arm64. avo does not know
// that architecture, so they are written as text, with registers given by hand.
var neonKernels = map[string]func(*neon){"strip32": neonStrip, "strip64": neonStrip, "exp": neonExp}

const (
	neonSize      = 16 // bytes in a vector
	neonRegisters = 32
)

// A neon emits the file for arm64.
type neon struct {
	function
	text []byte
}

// v is the number of a vector register.
type v int

// vs returns n registers, from first on.
func vs(first v, n int) []v { return tabulate(n, func(i int) v { return first + v(i) }) }

func neonAssembly() []byte {
	n := &neon{text: []byte(header + "!noasm\n\n#include \"textflag.h\"\n")}
	for _, k := range kernels {
		if emit := neonKernels[k.name]; emit != nil {
			n.function = newFunction(k)
			n.text = fmt.Appendf(n.text, "\n// func %[1]sNEON%[2]s\nTEXT ·%[1]sNEON(SB), NOSPLIT, $0-%[3]d\n",
				k.name, k.signature, n.signature.Bytes())
			emit(n)
			n.op("RET")
		}
	}
	return n.text
}

func (n *neon) op(format string, operands ...any) {
	n.text = fmt.Appendf(n.text, "\t"+format+"\n", operands...)
}

func (n *neon) place(l label) { n.text = fmt.Appendf(n.text, "\n%s:\n", l) }

// parameters loads pointers and integers into R0, R1 and so on.
func (n *neon) parameters(names ...string) {
	for i, name := range names {
		n.op("MOVD %s, R%d", n.argument(name).Asm(), i)
	}
}

// repeat runs body while left is at least step, and takes step from it each time.
func (n *neon) repeat(left string, step int, body func()) {
	loop, done := n.label("loop"), n.label("done")
	n.place(loop)
	n.op("CMP $%d, %s", step, left)
	n.op("BLT %s", done)
	body()
	n.op("SUB $%d, %s", step, left)
	n.op("B %s", loop)
	n.place(done)
}

var neonMove = map[int]string{4: "FMOVS", 8: "FMOVD", neonSize: "FMOVQ"}

// load zeroes the rest of dst.
func (n *neon) load(dst v, from string, bytes int) { n.op("%s %s, F%d", neonMove[bytes], from, dst) }

func (n *neon) store(to string, x v, bytes int) { n.op("%s F%d, %s", neonMove[bytes], x, to) }

func (n *neon) copy(dst, x v) { n.op("VMOV V%d.B16, V%d.B16", x, dst) }

// do sets dst = op(x, y) in float64 lanes. For a fused multiply-add, dst is an input too.
func (n *neon) do(op string, dst, x, y v) { n.op("%s V%d.D2, V%d.D2, V%d.D2", op, y, x, dst) }

// An encoding is an instruction that Go's assembler lacks, for float32 lanes and register 0.
type encoding struct {
	name string
	bits uint32
}

var (
	fsub     = encoding{"fsub", 0x4ea0d400}
	fmul     = encoding{"fmul", 0x6e20dc00}
	fmax     = encoding{"fmax", 0x4e20f400}
	fmin     = encoding{"fmin", 0x4ea0f400}
	fmlaLane = encoding{"fmla by lane 0", 0x4f801000} // adds x·y[0] to dst
)

// word sets dst = e(x, y), in lanes of the function's element type.
func (n *neon) word(e encoding, dst, x, y v) {
	bits := e.bits | uint32(y)<<16 | uint32(x)<<5 | uint32(dst)
	if n.element == 8 {
		bits |= 1 << 22
	}
	n.op("WORD $%#08x // V%d = %s(V%d, V%d)", bits, dst, e.name, x, y)
}
