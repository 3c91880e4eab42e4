package curve

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nadir/nadir/leastsq"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table"
)

func bounded(m *Model, name string, lower, upper float64) *Model {
	return must(m, m.Bound(name, lower, upper))
}

func TestKnownErrorsAreNotRescaled(t *testing.T) {
	measured := func(sigma ...float64) (*Model, error) {
		x, y := []float64{1, 2, 3}[:len(sigma)], []float64{2, 4, 6}[:len(sigma)]
		return FromFormulaAndSigma("y = a*x", must(table.New(table.Numbers("x", x), table.Numbers("y", y), table.Numbers("s", sigma))), "s")
	}
	for want, sigma := range map[float64][]float64{0.1 / math.Sqrt(3): {0.1, 0.2, 0.3}, 0.1: {0.1, math.NaN()}} {
		m := must(measured(sigma...))
		fit := must(Fit(t.Context(), m, nil, Options{Starts: 2}))
		near(t, []float64{fit.X[0], fit.StdErr[0], m.Reach(fit, 0.95)}, []float64{2, want, 1.959963984540054}, 1e-12)
	}
	robust := must(measured(0.1, 0.2, 0.3))
	robust.Loss.Kind = leastsq.Huber
	fit := must(Fit(t.Context(), robust, []float64{1}, Options{}))
	near(t, []float64{fit.X[0], fit.StdErr[0], fit.Delta}, []float64{2, 0.1 / math.Sqrt(3*0.95), 1.345}, 1e-3)

	for _, bad := range []float64{0, -1} {
		if _, err := measured(0.1, bad, 0.3); err == nil || !strings.Contains(err.Error(), "row 2: the standard deviation in s") {
			t.Errorf("a deviation of %v gave %v", bad, err)
		}
	}
}

func TestTheCovarianceIsTheScaledInverseOfTheGramMatrix(t *testing.T) {
	x, y := sample(30, 5, 0.1, decay)
	m := model("y = a*exp(-b*x)", x, y)
	fit := must(Fit(t.Context(), m, []float64{1, 1}, Options{}))
	slopes := func(x float64) []float64 {
		return []float64{math.Exp(-fit.X[1] * x), -fit.X[0] * x * math.Exp(-fit.X[1]*x)}
	}
	jacobian := mat.NewDense(len(x), 2, nil)
	for i := range x {
		jacobian.SetRow(i, slopes(x[i]))
	}
	var want mat.Dense
	want.Mul(jacobian.T(), jacobian)
	must(0, want.Inverse(&want))
	want.Scale(fit.RSS/28, &want)
	near(t, slices.Concat(fit.Covariance...), want.RawMatrix().Data, 1e-10)
	g := mat.NewVecDense(2, slopes(7))
	near(t, must(m.StdErrAt(t.Context(), fit, []float64{7})), []float64{math.Sqrt(mat.Inner(g, &want, g))}, 1e-10)
}

func TestAFixedParameterIsAsGoodAsANumber(t *testing.T) {
	x, y := sample(30, 5, 0.1, decay)
	floats.AddConst(-2, x) // where x is negative, xⁿ has no derivative by n
	want := must(Fit(t.Context(), model("y = a*exp(-b*x) + 0.01*x^3", x, y), []float64{1, 1}, Options{}))
	for _, method := range []optimize.Method{nil, optimize.Newton{}} {
		m := model("y = c*x^n + a*exp(-b*x)", x, y)
		must(0, m.Fix("n", 3))
		must(0, m.Fix("c", 0.01))
		traced := 0
		got := must(Fit(t.Context(), m, []float64{7, math.NaN(), 1, 1}, Options{Method: method, Settings: optimize.Settings{
			Trace: func(r optimize.Result) { traced = len(r.X) },
		}}))
		near(t, append(got.X, got.StdErr...), slices.Concat([]float64{0.01, 3}, want.X, []float64{0, 0}, want.StdErr), 1e-9)
		if got.DegreesOfFreedom != 28 || got.OnBound != nil || traced != 4 || got.Covariance[0][2] != 0 {
			t.Errorf("%+v, with %d traced", got, traced)
		}
	}
}

func TestAParameterOnItsBoundIsAsGoodAsFixed(t *testing.T) {
	x, y := sample(30, 5, 0.1, decay)
	want := must(Fit(t.Context(), model("y = a*exp(-0.6*x) + c", x, y), []float64{1, 1}, Options{}))
	for _, start := range [][]float64{nil, {1, 0.1, 0}, {1, 50, 0}, {1, 0.6 - 1e-16, 0}} {
		got := must(Fit(t.Context(), bounded(model("y = a*exp(-k*x) + c", x, y), "k", 0, 0.6), start, Options{Starts: 4}))
		near(t, append(got.X, got.StdErr[0], got.StdErr[2]), append([]float64{want.X[0], 0.6, want.X[1]}, want.StdErr...), 1e-9)
		if !slices.Equal(got.OnBound, []string{"k"}) || !math.IsNaN(got.StdErr[1]) || got.Undetermined != nil {
			t.Errorf("from %v: %+v", start, got)
		}
	}
	floats.AddConst(1, y)
	absent := bounded(model("y = 5*exp(-0.7*x) - b*exp(-k*x)", x, y), "b", 0, math.Inf(1))
	if got := must(Fit(t.Context(), absent, []float64{1, 1}, Options{})); got.X[0] != 0 || !slices.Equal(got.Undetermined, []string{"k"}) {
		t.Errorf("a term that is not there gave %+v", got)
	}
}

func TestBoundedFitsMeetTheConditionsForAMinimum(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	x, y := sample(30, 2, 0.1, func(x float64) float64 { return math.Sin(3 * x) })
	for range 100 {
		m, start := model("y = a + b*x + c*x^2 + d*x^3 + e*x^4", x, y), make([]float64, 5)
		for j, name := range m.Parameters {
			lower := 3*random.NormFloat64() - 3
			start[j] = 5 * random.NormFloat64()
			bounded(m, name, lower, lower+10*random.Float64())
		}
		fit := must(Fit(t.Context(), m, start, Options{}))
		for j, g := range must(m.Problem().At(t.Context(), fit.X)).Grad {
			if b := fit.X[j]; b < m.Lower[j] || b > m.Upper[j] || g > 1e-8 && b > m.Lower[j] || g < -1e-8 && b < m.Upper[j] {
				t.Fatalf("within %v and %v, the slope by %d is %v: %+v", m.Lower, m.Upper, j, g, fit)
			}
		}
	}
}

// The data are Brownlee's stack loss, and the answers are those of RLM in statsmodels, at its own scale.
func TestHubersLossAgreesWithStatsmodels(t *testing.T) {
	m := must(FromFormula("loss = a + b*air + c*heat + d*acid", must(table.New(
		table.Numbers("air", []float64{80, 80, 75, 62, 62, 62, 62, 62, 58, 58, 58, 58, 58, 58, 50, 50, 50, 50, 50, 56, 70}),
		table.Numbers("heat", []float64{27, 27, 25, 24, 22, 23, 24, 24, 23, 18, 18, 17, 18, 19, 18, 18, 19, 19, 20, 20, 20}),
		table.Numbers("acid", []float64{89, 88, 90, 87, 87, 87, 93, 93, 87, 80, 89, 88, 82, 93, 89, 86, 72, 79, 80, 82, 91}),
		table.Numbers("loss", []float64{42, 37, 37, 28, 18, 18, 19, 20, 15, 14, 14, 13, 11, 12, 8, 7, 8, 8, 9, 15, 15}),
	)), ""))
	m.Loss = leastsq.Loss{Kind: leastsq.Huber, Delta: 1.345 * 2.44053609}
	fit := must(Fit(t.Context(), m, make([]float64, 4), Options{}))
	near(t, fit.X, []float64{-41.0264984, 0.829384335, 0.926065966, -0.127846725}, 1e-6)
	near(t, fit.StdErr, []float64{9.79189854, 0.111005213, 0.302930163, 0.128649615}, 1e-6)
}

func TestARobustLossIgnoresWildRowsInAnyUnits(t *testing.T) {
	for _, kind := range []leastsq.LossKind{leastsq.Huber, leastsq.Cauchy} {
		for _, noise := range []float64{0, 0.02} {
			for _, unit := range []float64{1, 1e-9} {
				x, y := sample(40, 5, noise, decay)
				y[7], y[20], y[33] = 9, -1e4, 3
				floats.Scale(unit, y)
				m := model("y = a*exp(-b*x)", x, y)
				m.Loss.Kind = kind
				for _, start := range [][]float64{nil, {unit, 1}} {
					fit, err := Fit(t.Context(), m, start, Options{Starts: 10})
					if err != nil || !slices.Equal(fit.Outliers, []int{7, 20, 33}) || m.Loss.Delta != 0 || !(fit.StdErr[1] < noise/2+1e-9) {
						t.Errorf("%s with noise %v from %v: %+v, %v", kind, noise, start, fit, err)
					}
					near(t, fit.X, []float64{5 * unit, 0.7}, noise/2+1e-9)
				}
			}
		}
	}
}

func TestARobustSearchDoesNotPutAPoleAtAWildRow(t *testing.T) {
	x, y := sample(60, 10, 0.05, func(x float64) float64 { return 5 * x / (2 + x) })
	y[25] += 1e4
	m := model("y = a*x/(b + x)", x, y)
	m.Loss.Kind = leastsq.Huber
	for seed := range uint64(3) {
		near(t, must(Fit(t.Context(), m, nil, Options{Settings: optimize.Settings{Seed: seed}})).X, []float64{5, 2}, 0.05)
	}
}

func TestTheLowestOfAliasedFrequenciesIsGiven(t *testing.T) {
	const w, pi = math.Pi / 6, math.Pi
	months, y := sample(48, 47, 0.3, func(x float64) float64 { return 4 * math.Sin(w*x+1) })
	_, unshifted := sample(48, 47, 0.3, func(x float64) float64 { return 4 * math.Sin(w*x) })
	years, nan := make([]float64, len(months)), math.NaN()
	for i, month := range months {
		years[i] = math.Round((1990+month/12)*1000) / 1000
	}
	for _, c := range []struct {
		m     *Model
		start []float64
		want  float64 // of the second parameter
	}{
		{model("y = a*sin(w*x + p)", months, y), nil, w},
		{model("y = a*sin(w*x + p)", months, y), []float64{4, 2*pi - w, 2}, w},
		{model("y = a*sin(w*x + p)", slices.Concat(months[:9], months[14:]), slices.Concat(y[:9], y[14:])), []float64{4, 20*pi + w, 1}, w},
		{model("y = a*sin(w*x) + b*cos(w*x)", months, y), []float64{1, 4*pi - w, 1}, w},
		{model("y = a*sin(w*x) + b*cos(w*x) + c*sin(2*w*x)", months, y), []float64{1, 2*pi + w, 1, 0}, w},
		{model("y = a*cos(2*pi/period*(x - peak))", months, y), []float64{4, 12.0 / 13, 0.1}, 12},
		{model("y = a*sin(sqrt(k)*x + p)", months, y), []float64{4, (2*pi + w) * (2*pi + w), 1}, w * w},
		{model("y = c + 4*sin(w*x)", months, unshifted), []float64{0, w - 2*pi}, w},
		{model("y = a*sin(2*pi*f*x + p)", years, y), []float64{4, nan, nan}, 1},
		{bounded(model("y = a*sin(w*x + p)", months, y), "a", 0, 9), []float64{4, 2*pi - w, 2}, w},
		{bounded(model("y = a*sin(w*x + p)", months, y), "w", 6, 100), []float64{4, 6*pi + w, 1}, 2*pi + w},
	} {
		if fit, err := Fit(t.Context(), c.m, c.start, Options{}); err != nil || math.Abs(fit.X[1]/c.want-1) > 0.02 {
			_, right := c.m.Equation()
			t.Errorf("%s from %v: got %v, %v; want %v", right, c.start, fit.X, err, c.want)
		}
	}
}

func TestAPhaseThatWasSearchedForIsSmallAndItsAmplitudePositive(t *testing.T) {
	x, y := sample(48, 47, 0, func(x float64) float64 { return 4*math.Sin(x/2-1) - 10 })
	for seed := range uint64(8) {
		o := Options{Starts: 1, Settings: optimize.Settings{Seed: seed}}
		fit := must(Fit(t.Context(), model("y = a*sin(w*x + p) + c", x, y), []float64{math.NaN(), 0.5, math.NaN(), 0}, o))
		near(t, fit.X, []float64{4, 0.5, -1, -10}, 1e-9)
	}
}

func TestAHighFrequencyStaysWhereTheRowsShowIt(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	for _, jitter := range []float64{0.02, 1} {
		x, y := make([]float64, 48), make([]float64, 48)
		for i := range x {
			x[i] = float64(i) + jitter*random.Float64()
			y[i] = math.Sin(7*x[i]) + 0.01*random.NormFloat64()
		}
		fit := must(Fit(t.Context(), model("y = a*sin(w*x + p)", x, y), []float64{1, 7.01, 0}, Options{}))
		near(t, fit.X[:2], []float64{1, 7}, 0.01)
	}
}

func TestMistakenBoundsAndLossesAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*Model) error{
		`"z" is not among the parameters`: func(m *Model) error { return m.Fix("z", 1) },
		"no value of a":                   func(m *Model) error { return m.Bound("a", 2, 1) },
		"bounds, NaN and NaN":             func(m *Model) error { return m.Fix("a", math.NaN()) },
		"every parameter is fixed":        func(m *Model) error { return m.Fix("a", 1) },
		"2 bounds for 1":                  func(m *Model) error { m.Upper = []float64{1, 2}; return nil },
		`no loss "l1"`:                    func(m *Model) error { m.Loss.Kind = "l1"; return nil },
		"needs a robust loss":             func(m *Model) error { m.Loss.Delta = 1; return nil },
		"delta is -1":                     func(m *Model) error { m.Loss = leastsq.Loss{Kind: leastsq.Huber, Delta: -1}; return nil },
	} {
		m := model("y = a*x", []float64{1, 2}, []float64{2, 4})
		err := spoil(m)
		if err == nil {
			_, err = Fit(t.Context(), m, nil, Options{})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
