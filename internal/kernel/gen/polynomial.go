package main

import "math/big"

// The polynomials are derived here in exact arithmetic, so that every machine
// generates the same coefficients. All list the constant term first.

var (
	// expSeries approximates (eʳ-1-r)/r² for |r| ≤ ½·ln 2, to 2e-17 of eʳ.
	expSeries     = economise(tabulate(18, expTerm), 9, big.NewRat(-3466, 10000), big.NewRat(3466, 10000))
	expPolynomial = append([]float64{1, 1}, expSeries...)

	// logPolynomial approximates (2·atanh(s)-2s)/s³ in powers of s², for |s| ≤ 3-2√2.
	logPolynomial = economise(tabulate(16, logTerm), 6, new(big.Rat), big.NewRat(2944, 100000))
)

// expTerm is 1/(i+2)!.
func expTerm(i int) *big.Rat { return big.NewRat(1, new(big.Int).MulRange(1, int64(i+2)).Int64()) }

func logTerm(i int) *big.Rat { return big.NewRat(2, int64(2*i+3)) }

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
		next := tabulate(k+1, func(int) *big.Rat { return new(big.Rat) }) // 2u·Tₖ₋₁ - Tₖ₋₂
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
