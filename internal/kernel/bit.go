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

// LeastSubgradient turns the gradient at x into the subgradient of least norm,
// under the penalty Σ l1[j]·|x[j]| and within bounds. Each of those may be nil.
func LeastSubgradient(grad, x, l1, lower, upper []float64) {
	for j, weight := range l1 {
		g, zero := grad[j], Bit(x[j] == 0)
		grad[j] = g + (ZeroIf(zero, math.Copysign(weight, x[j])) - ZeroIf(1-zero, math.Copysign(min(math.Abs(g), weight), g)))
	}
	for j, bound := range lower {
		grad[j] = ZeroIf(Bit(x[j] <= bound)&Bit(grad[j] > 0), grad[j])
	}
	for j, bound := range upper {
		grad[j] = ZeroIf(Bit(x[j] >= bound)&Bit(grad[j] < 0), grad[j])
	}
}
