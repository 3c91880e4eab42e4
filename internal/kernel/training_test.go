package kernel

import (
	"math"
	"slices"
	"testing"
)

func TestAdamStep(t *testing.T) {
	step := AdamStep{Gain: 1.5, Ridge: 0.2, Beta1: 0.9, Beta2: 0.99, Rate: 0.1, Tiny: 1e-3}
	eachTier(t, func(f *fixture) {
		for _, n := range lengths {
			x, grad, first, second := f.vector(n), f.vector(n), f.vector(n), f.vector(n)
			Times(second, second, second)
			wantX, wantFirst, wantSecond := slices.Clone(x), slices.Clone(first), slices.Clone(second)
			step.applyGo(wantX, grad, wantFirst, wantSecond)
			step.Apply(x, grad, first, second)
			near(f, "x", x, wantX, 1e-13)
			near(f, "first", first, wantFirst, 1e-14)
			near(f, "second", second, wantSecond, 1e-14)
			f.release()
		}
	})
}

func TestSinglePrecisionVectors(t *testing.T) {
	eachTier(t, func(f *fixture) {
		for _, n := range lengths {
			vector := func() []float32 { return randomWithGap[float32](f, 1, n, 0).Data }
			wide, x, a, want := f.vector(n), vector(), vector(), make([]float32, n)
			if n > 1 {
				wide[0], a[1] = 1e-40, float32(math.Copysign(0, -1))
			}
			narrowGo(want, wide)
			ToSingle(x, wide)
			if near(f, "ToSingle", x, want, 0); n > 1 && x[0] != 0 {
				t.Errorf("ToSingle left the subnormal %g", x[0])
			}

			sum := slices.Clone(wide)
			addGo(sum, a)
			AddSingle(wide, a)
			near(f, "AddSingle", wide, sum, 0)

			addGo(want, a)
			Add(x, a)
			near(f, "Add", x, want, 0)

			gateGo(want, want, a)
			Gate(x, x, a)
			near(f, "Gate", x, want, 0)

			rectifyGo(want)
			Rectify(x)
			near(f, "Rectify", x, want, 0)
			f.release()
		}
	})
}

func TestSinglePrecisionProducts(t *testing.T) {
	eachTier(t, func(f *fixture) {
		for _, cols := range upTo(70, 200) {
			a, b, c := random[float32](f, 13, 150), random[float32](f, 150, cols), random[float32](f, 13, cols)
			want := clone(c)
			mulGo(want, a, b)
			Mul(c, a, b)
			nearMat(f, "Mul", c, want, 1e-4)

			want = clone(b)
			addMulTGo(want, a, c, 1)
			AddMulT(b, a, c)
			nearMat(f, "AddMulT", b, want, 1e-4)
			f.release()
		}
	})
}

func TestSigmoidAndTanh(t *testing.T) {
	eachTier(t, func(f *fixture) {
		checkLogistic[float32](f, 1e-6)
		checkLogistic[float64](f, 1e-15)
	})
}

func checkLogistic[T Float](f *fixture, tolerance float64) {
	for _, n := range lengths {
		x, y := randomWithGap[T](f, 1, n, 0).Data, randomWithGap[T](f, 1, n, 0).Data
		for i := range x {
			x[i] *= T(i % 30)
		}
		copy(x, []T{0, T(math.Inf(1)), T(math.Inf(-1)), T(math.NaN()), -1e30})
		sigmoid, tanh := make([]T, copy(y, x)), make([]T, n)
		for i, v := range x {
			sigmoid[i], tanh[i] = T(1/(1+math.Exp(-float64(v)))), T(math.Tanh(float64(v)))
		}
		Sigmoid(x)
		Tanh(y)
		if n > 3 && math.IsNaN(float64(x[3])) && math.IsNaN(float64(y[3])) {
			x[3], y[3], sigmoid[3], tanh[3] = 0, 0, 0, 0
		}
		near(f, "Sigmoid", x, sigmoid, tolerance)
		near(f, "Tanh", y, tanh, tolerance)
		f.release()
	}
}
