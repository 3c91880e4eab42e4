package kernel

import "math"

// These replace unpredictable branches, such as on whether a coefficient is zero, which can cost more than the rest of a loop.

// Bit is 1 if a condition holds and otherwise 0, without a branch.
func Bit(holds bool) uint8 {
	if holds {
		return 1
	}
	return 0
}

// ZeroIf returns 0 if bit is 1 and otherwise x, without a branch.
func ZeroIf(bit uint8, x float64) float64 {
	return math.Float64frombits(math.Float64bits(x) & (uint64(bit) - 1))
}
