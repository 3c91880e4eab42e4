package main

import (
	"fmt"
	"math"
	"slices"
)

// neonExp takes the steps of [machine.exp], with every constant kept in a register.
func neonExp(n *neon) {
	const (
		dst, src, left, scratch = "R0", "R1", "R2", "R3"
		unroll, perVector       = 3, 4
	)
	n.parameters("dst", "x", "n")
	e := neonExponential{n, expPolynomial(), map[float64]v{}}
	for _, c := range append([]float64{expHighest, expLowest, expRounder, math.Log2E, ln2High, ln2Low}, e.polynomial...) {
		if _, ok := e.constant[c]; !ok {
			e.constant[c] = v(unroll*perVector + len(e.constant))
			n.splat(e.constant[c], c, scratch)
		}
	}
	for _, step := range []struct{ count, bytes int }{{unroll, neonSize}, {1, neonSize}, {1, 8}} {
		n.repeat(left, step.count*step.bytes/8, func() {
			for i := range step.count {
				n.load(v(i*perVector), fmt.Sprintf("%d(%s)", i*step.bytes, src), step.bytes)
			}
			for i := range step.count {
				x := v(i * perVector)
				e.exp(x, x+1, x+2, x+3)
				n.store(fmt.Sprintf("%d(%s)", i*step.bytes, dst), x, step.bytes)
			}
			n.op("ADD $%d, %s", step.count*step.bytes, src)
			n.op("ADD $%d, %s", step.count*step.bytes, dst)
		})
	}
}

type neonExponential struct {
	*neon
	polynomial []float64
	constant   map[float64]v
}

// exp replaces x, and overwrites the others. fmin and fmax carry NaN through.
func (e neonExponential) exp(x, n, p, next v) {
	e.word(fmin, x, x, e.constant[expHighest])
	e.word(fmax, x, x, e.constant[expLowest])
	e.copy(n, e.constant[expRounder])
	e.do("VFMLA", n, x, e.constant[math.Log2E])
	e.word(fsub, p, n, e.constant[expRounder])
	e.do("VFMLS", x, p, e.constant[ln2High])
	e.do("VFMLS", x, p, e.constant[ln2Low])

	last := len(e.polynomial) - 1
	e.copy(p, e.constant[e.polynomial[last]])
	for _, c := range slices.Backward(e.polynomial[:last]) {
		e.copy(next, e.constant[c])
		e.do("VFMLA", next, p, x)
		p, next = next, p
	}

	e.op("VUSHR $1, V%d.D2, V%d.D2", n, x)
	e.do("VSUB", n, n, x)
	e.op("VSHL $52, V%[1]d.D2, V%[1]d.D2", x)
	e.op("VSHL $52, V%[1]d.D2, V%[1]d.D2", n)
	e.word(fmul, x, p, x)
	e.word(fmul, x, x, n)
}

// do sets dst = op(x, y). For a fused multiply-add, dst is an input too.
func (e neonExponential) do(op string, dst, x, y v) { e.op("%s V%d.D2, V%d.D2, V%d.D2", op, y, x, dst) }
