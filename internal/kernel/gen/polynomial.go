package main

import "math/big"

// The polynomials are derived here in exact arithmetic, so that every machine
// generates the same coefficients. All list the constant term first.

// expSeries approximates (eʳ-1-r)/r² for |r| ≤ ½·ln 2, to 2e-17 of eʳ.
func expSeries() []float64 {
	series, factorial := make([]*big.Rat, 18), int64(1)
	for i := range series {
		factorial *= int64(i + 2)
		series[i] = big.NewRat(1, factorial)
	}
	return economise(series, 9, big.NewRat(-3466, 10000), big.NewRat(3466, 10000))
}

// logSeries approximates (2·atanh(s)-2s)/s³ in powers of s², for |s| ≤ 3-2√2.
func logSeries() []float64 {
	series := make([]*big.Rat, 16)
	for i := range series {
		series[i] = big.NewRat(2, int64(2*i+3))
	}
	return economise(series, 6, new(big.Rat), big.NewRat(2944, 100000))
}

// economise lowers a series to the given degree by cancelling each higher term
// with a Chebyshev polynomial on [low, high]. The result is close to minimax.
func economise(series []*big.Rat, degree int, low, high *big.Rat) []float64 {
	chebyshev := chebyshevPolynomials(len(series), low, high)
	for n := len(series) - 1; n > degree; n-- {
		multiple := new(big.Rat).Quo(series[n], chebyshev[n][n])
		addMultiple(series, multiple.Neg(multiple), chebyshev[n])
	}
	coefficients := make([]float64, degree+1)
	for i := range coefficients {
		coefficients[i], _ = series[i].Float64()
	}
	return coefficients
}

// chebyshevPolynomials returns T₀ to Tₙ₋₁ of u = slope·x + offset, which takes [low, high] to [-1, 1].
func chebyshevPolynomials(n int, low, high *big.Rat) [][]*big.Rat {
	slope := new(big.Rat).Quo(big.NewRat(2, 1), new(big.Rat).Sub(high, low))
	offset := new(big.Rat).Sub(big.NewRat(1, 1), new(big.Rat).Mul(slope, high))
	t := [][]*big.Rat{{big.NewRat(1, 1)}, {offset, slope}}
	for k := 2; k < n; k++ {
		next := make([]*big.Rat, k+1) // 2u·Tₖ₋₁ - Tₖ₋₂
		for i := range next {
			next[i] = new(big.Rat)
		}
		addMultiple(next, new(big.Rat).Add(offset, offset), t[k-1])
		addMultiple(next[1:], new(big.Rat).Add(slope, slope), t[k-1])
		addMultiple(next, big.NewRat(-1, 1), t[k-2])
		t = append(t, next)
	}
	return t
}

func addMultiple(sum []*big.Rat, multiple *big.Rat, p []*big.Rat) {
	for i, coefficient := range p {
		sum[i].Add(sum[i], new(big.Rat).Mul(multiple, coefficient))
	}
}
