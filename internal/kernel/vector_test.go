package kernel

import (
	"math"
	"math/big"
	"slices"
	"testing"
)

var lengths = upTo(140, maxCall+5)

func TestArithmetic(t *testing.T) {
	eachTier(t, func(f *fixture) {
		for _, n := range lengths {
			x, y, dst := f.vector(n), f.vector(n), f.vector(n)
			near(f, "Dot", []float64{Dot(x, y)}, []float64{dotGo(x, y)}, 1e-12)

			want := slices.Clone(y)
			axpyGo(0.3, x, want)
			Axpy(0.3, x, y)
			near(f, "Axpy", y, want, 1e-15)

			want = slices.Clone(y)
			scaleGo(-1.7, want)
			Scale(-1.7, y)
			near(f, "Scale", y, want, 0)

			timesGo(want, x, y)
			Times(dst, x, y)
			near(f, "Times", dst, want, 0)
			Times(y, x, y)
			near(f, "Times in place", y, want, 0)
			f.release()
		}
	})
}

func TestElementaryFunctionsAtEveryLength(t *testing.T) {
	eachTier(t, func(f *fixture) {
		for _, n := range lengths {
			x, y, sigmoid := f.vector(n), f.vector(n), f.vector(n)
			want, wantSigmoid := make([]float64, n), make([]float64, n)

			softplusGo(want, wantSigmoid, x)
			copy(y, x)
			Softplus(y, sigmoid, y)
			near(f, "Softplus over t", y, want, 1e-15)
			near(f, "sigmoid", sigmoid, wantSigmoid, 1e-15)
			copy(sigmoid, x)
			Softplus(y, sigmoid, sigmoid)
			near(f, "Softplus", y, want, 1e-15)
			near(f, "sigmoid over t", sigmoid, wantSigmoid, 1e-15)

			expGo(want, x)
			Exp(y, x)
			near(f, "Exp", y, want, 1e-15)
			logGo(want, x)
			Log(x, x)
			near(f, "Log", x, want, 1e-15)
			f.release()
		}
	})
}

func softplusValue(dst, t []float64) { Softplus(dst, make([]float64, len(t)), t) }

func sigmoidValue(dst, t []float64) { Softplus(make([]float64, len(t)), dst, t) }

func TestSpecialValues(t *testing.T) {
	nan, inf, huge := math.NaN(), math.Inf(1), math.MaxFloat64
	eachTier(t, func(f *fixture) {
		for _, c := range []struct {
			name     string
			function func(dst, x []float64)
			x, want  []float64
		}{
			{"Exp", Exp, []float64{nan, inf, huge, 709.79, 0, -745.2, -1418, -1500, -huge, -inf}, []float64{nan, inf, inf, inf, 1, 0, 0, 0, 0, 0}},
			{"Log", Log, []float64{nan, inf, 1, 0, math.Copysign(0, -1), -5e-324, -1, -inf}, []float64{nan, inf, 0, -inf, -inf, nan, nan, nan}},
			{"Softplus", softplusValue, []float64{nan, inf, huge, 800, 0, -800, -inf}, []float64{nan, inf, huge, 800, math.Ln2, 0, 0}},
			{"sigmoid", sigmoidValue, []float64{nan, inf, 800, 0, -800, -inf}, []float64{nan, 1, 1, 0.5, 0, 0}},
		} {
			for _, copies := range []int{1, 15} {
				x, want := slices.Repeat(c.x, copies), slices.Repeat(c.want, copies)
				c.function(x, x)
				near(f, c.name, x, want, 0)
			}
		}
	})
}

// Errors are measured against math/big, since package math is itself wrong at the ends of the range.
func TestAccuracy(t *testing.T) {
	eachTier(t, func(f *fixture) {
		samples := 1000
		if testing.Short() {
			samples = 200
		}
		between := func(low, high float64) func() float64 {
			return func() float64 { return low + (high-low)*f.Float64() }
		}
		anyPositive := func() float64 { return math.Float64frombits(1 + f.Uint64N(0x7fe<<52)) }
		subnormal := func() float64 { return math.Float64frombits(1 + f.Uint64N(1<<f.IntN(53))) }
		signed := []func() float64{between(-1, 1), between(-60, 60), between(-746, -700), between(709, 709.78), between(-700, 700)}
		for _, c := range []struct {
			name     string
			function func(dst, x []float64)
			exact    func(x float64) *big.Float
			ranges   []func() float64
			ulps     float64
		}{
			{"Exp", Exp, exactExp, signed, 2},
			{"Log", Log, func(x float64) *big.Float { return exactLog(exact(x)) },
				[]func() float64{between(0.5, 2), between(1-1e-9, 1+1e-9), anyPositive, subnormal}, 2},
			{"Softplus", softplusValue, exactSoftplus, signed, 4},
			{"sigmoid", sigmoidValue, exactSigmoid, signed, 4},
		} {
			var x []float64
			for i := range samples * len(c.ranges) {
				x = append(x, c.ranges[i%len(c.ranges)]())
			}
			got, worst := make([]float64, len(x)), 0.0
			c.function(got, x)
			for i := range x {
				wrong := ulps(got[i], c.exact(x[i]))
				if worst = max(worst, wrong); !(wrong <= c.ulps) {
					f.Fatalf("%s(%v) = %v is wrong by %.3g ulp", c.name, x[i], got[i], wrong)
				}
			}
			f.Logf("%s: at most %.2f ulp", c.name, worst)
		}
	})
}

func ulps(got float64, want *big.Float) float64 {
	if math.IsNaN(got) {
		return got
	}
	difference := exact(got)
	difference.Sub(difference, want)
	wrong, _ := difference.SetMantExp(difference, -max(want.MantExp(nil)-53, -1074)).Float64()
	return math.Abs(wrong)
}

func exact(x float64) *big.Float { return big.NewFloat(x).SetPrec(128) }

// exactExp sums the series at x/2¹⁶ and squares it sixteen times.
func exactExp(x float64) *big.Float {
	sum, r := exact(1), exact(x/(1<<16))
	for k := 12.0; k > 0; k-- {
		sum.Mul(sum, r).Quo(sum, exact(k)).Add(sum, exact(1))
	}
	for range 16 {
		sum.Mul(sum, sum)
	}
	return sum
}

// exactLog takes a Newton step from an estimate in float64.
func exactLog(x *big.Float) *big.Float {
	mantissa := new(big.Float)
	exponent := x.MantExp(mantissa)
	m, _ := mantissa.Float64()
	estimate := math.Log(m) + float64(exponent)*math.Ln2
	y := exactExp(-estimate)
	return y.Mul(y, x).Sub(y, exact(1)).Add(y, exact(estimate))
}

func exactSoftplus(t float64) *big.Float {
	e := exactExp(t)
	if t < -20 { // e - e²/2 keeps the digits that 1+e would lose
		term := exact(-0.5)
		return e.Add(e, term.Mul(term, e).Mul(term, e))
	}
	return exactLog(e.Add(e, exact(1)))
}

func exactSigmoid(t float64) *big.Float {
	e := exactExp(-t)
	return e.Quo(exact(1), e.Add(e, exact(1)))
}

func TestExcess(t *testing.T) {
	eachTier(t, func(f *fixture) {
		for _, n := range upTo(70) {
			got, x, y, unit, want := f.vector(n), f.vector(n), f.vector(n), f.vector(n), make([]float64, n)
			for i := range want {
				want[i] = max(x[i]-y[i], y[i]-x[i]) - (0.3*unit[i] + 0.01)
			}
			Excess(got, x, y, unit, 0.3, 0.01)
			near(f, "Excess", got, want, 1e-14)
			f.release()
		}
	})
}
