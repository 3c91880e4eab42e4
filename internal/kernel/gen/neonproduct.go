package main

import (
	"fmt"
	"math/bits"
)

// The general registers of neonStrip: its parameters in order, then its own.
const (
	rC, rCStride, rA, rARowStride, rAColStride = "R0", "R1", "R2", "R3", "R4"
	rB, rBStride, rRows, rDepth                = "R5", "R6", "R7", "R8"

	rLast    = "R9" // cols, and then the offset of the strip's last vector
	rAdd     = "R10"
	rRowOfB  = "R11"
	rLeft    = "R12" // of the depth
	rColOfA  = "R13" // as an offset
	rScratch = "R14"

	firstRowOfA = 19 // R19 to R26 point to a tile's rows of a
)

// Its vector registers: the sign, two for elements of a, a row of b, and the tile.
const (
	vSign     v = 0
	vElements v = 1
	vRow      v = 3
)

// neonStrip is [stripProduct], with the same shapes of strip.
func neonStrip(n *neon) {
	n.parameters("c", "cStride", "a", "aRowStride", "aColStride", "b", "bStride", "rows", "depth", "cols")
	n.op("MOVBU %s, %s", n.argument("add").Asm(), rAdd)
	n.load(vSign, n.argument("sign").Asm(), n.element)
	n.op("LSL $%d, %s", bits.TrailingZeros(uint(n.element)), rLast)
	end := n.label("end")
	for _, shape := range stripShapes(n.element, neonSize) {
		wider, t := n.label("wider"), neonTiler{n, shape}
		n.op("CMP $%d, %s", shape.width, rLast)
		n.op("BGT %s", wider)
		n.op("// A strip of up to %d bytes.", shape.width)
		n.op("SUB $%d, %s", shape.bytes, rLast)
		for _, height := range tileHeights(neonRegisters-int(vRow), shape.count) {
			n.repeat(rRows, height, func() { t.tile(height) })
		}
		n.op("B %s", end)
		n.place(wider)
	}
	n.place(end)
}

type neonTiler struct {
	*neon
	shape
}

func (t neonTiler) tile(height int) {
	row, sums := vs(vRow, t.count), make([][]v, height)
	for i := range sums {
		sums[i] = vs(vRow+v((i+1)*t.count), t.count)
		for _, sum := range sums[i] {
			t.op("VEOR V%[1]d.B16, V%[1]d.B16, V%[1]d.B16", sum)
		}
		t.op("MOVD %s, R%d", rA, firstRowOfA+i)
		t.op("ADD %s, %s", rARowStride, rA)
	}
	t.multiply(sums, row)

	add, done := t.label("add"), t.label("done")
	t.op("CBNZ %s, %s", rAdd, add)
	for _, sum := range sums {
		t.writeRowOfC(sum)
	}
	t.op("B %s", done)
	t.place(add)
	for _, sum := range sums {
		t.read(row, rC)
		for j := range row {
			t.word(fmlaLane, row[j], sum[j], vSign)
		}
		t.writeRowOfC(row)
	}
	t.place(done)
}

// multiply is the inner loop: each turn adds a column of a times a row of b.
func (t neonTiler) multiply(sums [][]v, row []v) {
	t.op("MOVD %s, %s", rB, rRowOfB)
	t.op("MOVD %s, %s", rDepth, rLeft)
	t.op("MOVD ZR, %s", rColOfA)
	loop := t.label("depth")
	t.place(loop)
	t.read(row, rRowOfB)
	for i, sum := range sums {
		element := vElements + v(i%2)
		t.load(element, fmt.Sprintf("(R%d)(%s)", firstRowOfA+i, rColOfA), t.element)
		for j := range row {
			t.word(fmlaLane, sum[j], row[j], element)
		}
	}
	t.op("ADD %s, %s", rAColStride, rColOfA)
	t.op("ADD %s, %s", rBStride, rRowOfB)
	t.op("SUBS $1, %s", rLeft)
	t.op("BNE %s", loop)
}

// address may use rScratch, so its result is valid only until the next call.
func (t neonTiler) address(row string, i int) string {
	if i > 0 && i == t.count-1 {
		t.op("ADD %s, %s, %s", rLast, row, rScratch)
		return "(" + rScratch + ")"
	}
	return fmt.Sprintf("%d(%s)", i*t.bytes, row)
}

func (t neonTiler) read(dst []v, row string) {
	for i, x := range dst {
		t.load(x, t.address(row, i), t.bytes)
	}
}

// writeRowOfC also moves on to the next row.
func (t neonTiler) writeRowOfC(values []v) {
	for i, x := range values {
		t.store(t.address(rC, i), x, t.bytes)
	}
	t.op("ADD %s, %s", rCStride, rC)
}
