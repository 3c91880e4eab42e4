// Package kernel holds the inner loops that the time of a fit goes to.
//
// Each has a plain Go reference and, on amd64, generated assembly for AVX2 and
// AVX-512, chosen at start-up. Every function panics if its operands' shapes
// disagree, and none demands alignment or padding. Operands must not overlap
// unless a function says that they may.
package kernel

// Tier names the instruction set in use: "avx512", "avx2" or "go".
func Tier() string { return "go" }

func require(ok bool, function string) {
	if !ok {
		panic("kernel: operands of " + function + " do not fit together")
	}
}
