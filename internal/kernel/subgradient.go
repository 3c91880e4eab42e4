package kernel

import "math"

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
