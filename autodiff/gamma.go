package autodiff

import "math"

// Lgamma returns the logarithm of the gamma function's absolute value.
func (v Value) Lgamma() Value { return v.Map(lgamma) }

var lgamma = &Unary{
	Value: func(x float64) float64 {
		y, _ := math.Lgamma(x)
		return y
	},
	First:  func(x, _ float64) float64 { return digamma(x) },
	Second: func(x, _ float64) float64 { return trigamma(x) },
}

// bernoulli holds B₂, B₄ and so on. From stirlingFrom upwards, the series below need no more of them in float64.
var bernoulli = [...]float64{1.0 / 6, -1.0 / 30, 1.0 / 42, -1.0 / 30, 5.0 / 66, -691.0 / 2730, 7.0 / 6}

const stirlingFrom = 12

// digamma reflects a negative x, raises a small one by ψ(x) = ψ(x+1) − 1/x, and sums Stirling's series.
func digamma(x float64) (sum float64) {
	if x < 0 {
		return digamma(1-x) - math.Pi/math.Tan(math.Pi*math.Remainder(x, 1))
	}
	for ; x < stirlingFrom; x++ {
		sum -= 1 / x
	}
	power := 1.0
	for k, b := range bernoulli {
		power /= x * x
		sum -= b / float64(2*k+2) * power
	}
	return sum + math.Log(x) - 0.5/x
}

// trigamma is the derivative of each step of [digamma].
func trigamma(x float64) (sum float64) {
	if x < 0 {
		cosecant := math.Pi / math.Sin(math.Pi*math.Remainder(x, 1))
		return cosecant*cosecant - trigamma(1-x)
	}
	for ; x < stirlingFrom; x++ {
		sum += 1 / x / x
	}
	power := 1 / x
	for _, b := range bernoulli {
		power /= x * x
		sum += b * power
	}
	return sum + 1/x + 0.5/x/x
}
