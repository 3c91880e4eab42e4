// Package kernel holds the inner loops that the time of a fit goes to.
//
// Each has a plain Go reference and, on amd64, generated assembly for AVX2 and
// AVX-512, chosen at start-up. On arm64 the dense products and exp use NEON.
// Every function panics if its operands' shapes disagree, and none demands
// alignment or padding. Operands must not overlap unless a function says that they may.
package kernel

import "slices"

//go:generate go run -C gen .

type tier int

const (
	tierGo   tier = iota
	tierNEON      // has only the strip of a product, and exp
	tierAVX2
	tierAVX512
)

// active changes only in tests.
var active = bestTier()

func bestTier() tier { return slices.Max(tiers()) }

// Tier names the instruction set in use: "avx512", "avx2", "neon" or "go".
func Tier() string { return [...]string{"go", "neon", "avx2", "avx512"}[active] }

// maxCall is the most elements that one call to assembly gets, since the
// scheduler and the garbage collector cannot interrupt it.
const maxCall = 1 << 15

// chunks cuts [0, n) into ranges of the given size, or of 1 if that is 0.
// Do not nest it: the inner loop's body would be allocated.
func chunks(n, size int) func(yield func(start, count int) bool) {
	size = max(size, 1)
	return func(yield func(start, count int) bool) {
		for start := 0; start < n; start += size {
			if !yield(start, min(size, n-start)) {
				return
			}
		}
	}
}

func require(ok bool, function string) {
	if !ok {
		panic("kernel: operands of " + function + " do not fit together")
	}
}
