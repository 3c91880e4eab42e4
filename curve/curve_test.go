package curve

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// sample returns f on an even grid from 0 to end, with seeded noise.
func sample(rows int, end, noise float64, f func(x float64) float64) (x, y []float64) {
	random := rand.New(rand.NewPCG(uint64(rows), 1))
	x, y = floats.Span(make([]float64, rows), 0, end), make([]float64, rows)
	for i := range x {
		y[i] = f(x[i]) + noise*random.NormFloat64()
	}
	return x, y
}

func model(equation string, x, y []float64) *Model {
	return must(FromFormula(equation, must(table.New(table.Numbers("x", x), table.Numbers("y", y))), ""))
}

func near(t *testing.T, got, want []float64, tol float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= tol*math.Abs(b) }) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func line(x float64) float64  { return 3 + 2*x }
func decay(x float64) float64 { return 5 * math.Exp(-0.7*x) }

func TestALineHasTheTextbookEstimatesAndErrors(t *testing.T) {
	for _, rows := range []int{3, blockRows, 2*blockRows + 1} {
		x, y := sample(rows, 10, 1, line)
		fit := must(Fit(t.Context(), model("y = a + b*x", x, y), []float64{0, 0}, Options{}))
		a, b := stat.LinearRegression(x, y, nil, false)
		n, rss := float64(rows), 0.0
		for i := range x {
			residual := a + b*x[i] - y[i]
			rss += residual * residual
		}
		ofSlope := math.Sqrt(rss / (n - 2) / (stat.Variance(x, nil) * (n - 1)))
		near(t, append(fit.X, fit.RSS), []float64{a, b, rss}, 1e-12)
		near(t, fit.StdErr, []float64{ofSlope * math.Sqrt(floats.Dot(x, x)/n), ofSlope}, 1e-12)
	}
}

func TestExactCurvesAreRecoveredFromFarAwayAndFromNowhere(t *testing.T) {
	for _, c := range []struct {
		equation    string
		end         float64
		f           func(float64) float64
		start, want []float64
	}{
		{"y = a*exp(-b*x)", 5, decay, []float64{1000, 10}, []float64{5, 0.7}},
		{"log(y) = log(a) - b*x", 5, decay, []float64{1000, 10}, []float64{5, 0.7}},
		{"y = a*(1-exp(-b*x))", 10, func(x float64) float64 { return 300 * (1 - math.Exp(-0.4*x)) }, []float64{1, 1}, []float64{300, 0.4}},
		{"y = a*x/(b+x)", 1e-6, func(x float64) float64 { return 4e9 * x / (2e-7 + x) }, []float64{1e8, 1e-5}, []float64{4e9, 2e-7}},
		{"y = 1/(1+(x/a)^b)", 9, func(x float64) float64 { return 1 / (1 + math.Sqrt(x/3)) }, []float64{1, 0.9}, []float64{3, 0.5}},
		{"y = a/(1+exp(b*(c-x)))", 2000, func(x float64) float64 { return 7 / (1 + math.Exp(0.01*(1200-x))) }, []float64{1, 0.001, 500}, []float64{7, 0.01, 1200}},
		{"y = a*exp(b/(x+c))", 80, func(x float64) float64 { return 0.01 * math.Exp(5000/(x+400)) }, []float64{1, 1e5, 2e4}, []float64{0.01, 5000, 400}},
	} {
		t.Run(c.equation, func(t *testing.T) {
			x, y := sample(20, c.end, 0, c.f)
			partial := slices.Clone(c.want)
			partial[0] = math.NaN()
			for _, start := range [][]float64{c.start, partial, nil} {
				fit, err := Fit(t.Context(), model(c.equation, x, y), start, Options{Starts: 8})
				if err != nil {
					t.Errorf("from %v: %v", start, err)
				}
				near(t, fit.X, c.want, 1e-9)
			}
		})
	}
}

func TestUnitsDoNotMatter(t *testing.T) {
	x, y := sample(30, 5, 0.1, decay)
	want := must(Fit(t.Context(), model("y = a*exp(-b*x)", x, y), []float64{1, 1}, Options{}))
	for _, unit := range []float64{1e-40, 1e40} {
		m := model("y = a*exp(-b*x)", floats.ScaleTo(make([]float64, 30), unit, x), floats.ScaleTo(make([]float64, 30), unit, y))
		got := must(Fit(t.Context(), m, []float64{unit, 1 / unit}, Options{}))
		near(t, append(got.X, got.StdErr...), []float64{want.X[0] * unit, want.X[1] / unit, want.StdErr[0] * unit, want.StdErr[1] / unit}, 1e-11)
	}
}

func TestOnlyDeterminedParametersGetStandardErrors(t *testing.T) {
	x, y := sample(40, 5, 0.1, decay)
	want := must(Fit(t.Context(), model("y = a*exp(-k*x)", x, y), []float64{1, 1}, Options{}))
	for _, equation := range []string{"y = a*b*exp(-k*x)", "y = (a+b)*exp(-k*x)", "y = a*exp(b-k*x)"} {
		got := must(Fit(t.Context(), model(equation, x, y), []float64{1, 2, 1}, Options{}))
		if !slices.Equal(got.Undetermined, []string{"a", "b"}) || !math.IsNaN(got.StdErr[0]) || !math.IsNaN(got.StdErr[1]) ||
			got.DegreesOfFreedom != 38 {
			t.Errorf("%s: %+v", equation, got)
		}
		near(t, []float64{got.X[2], got.StdErr[2], got.RSS}, []float64{want.X[1], want.StdErr[1], want.RSS}, 1e-7)
	}
	if zeros := must(Fit(t.Context(), model("y = a + b*x", make([]float64, 40), y), nil, Options{})); !slices.Equal(zeros.Undetermined, []string{"b"}) {
		t.Errorf("a column of zeros gave %+v", zeros)
	}
	if exact := must(Fit(t.Context(), model("y = a + b*x", x[:2], y[:2]), nil, Options{})); !math.IsNaN(exact.StdErr[0]) {
		t.Errorf("two rows gave errors of %v", exact.StdErr)
	}
}

func TestAnEndThatIsNoMinimumIsNotConverged(t *testing.T) {
	x, rising := sample(20, 5, 0, func(x float64) float64 { return x + x*x/10 })
	_, falling := sample(20, 5, 0.1, decay)
	for name, c := range map[string]struct {
		m     *Model
		start []float64
	}{
		"a limit at infinity": {model("y = a*tanh(b*x)", x, rising), []float64{10, 0.1}},
		"with no start":       {model("y = a*tanh(b*x)", x, rising), nil},
		"a plateau":           {model("y = a*(1-exp(-b*x))", x, rising), []float64{1, 200}},
		"a peak far away":     {model("y = a*exp(-(x-b)^2)", x, falling), []float64{1, 1000}},
	} {
		fit, err := Fit(t.Context(), c.m, c.start, Options{Starts: 3, Settings: optimize.Settings{MaxIterations: 1000}})
		if !errors.Is(err, optimize.ErrNotConverged) || fit.Status == optimize.Converged || !math.IsNaN(fit.StdErr[0]) {
			t.Errorf("%s: %+v, %v", name, fit, err)
		}
	}
}

func TestASymmetricStartIsLeft(t *testing.T) {
	x, y := sample(30, 6, 0, func(x float64) float64 { return math.Exp(-3*x) + 2*math.Exp(-0.5*x) })
	for _, start := range [][]float64{{1, 1, 1, 1}, {0, 0, 0, 0}} {
		if fit, err := Fit(t.Context(), model("y = a*exp(-b*x) + c*exp(-d*x)", x, y), start, Options{}); err != nil || fit.RSS > 1e-25 {
			t.Errorf("from %v: %+v, %v", start, fit, err)
		}
	}
}

func TestAMinimumWhereTheJacobianVanishes(t *testing.T) {
	x, y := sample(10, 5, 0.1, func(x float64) float64 { return -x })
	if fit, err := Fit(t.Context(), model("y = b^2*x", x, y), []float64{1}, Options{}); err != nil || math.Abs(fit.X[0]) > 1e-6 {
		t.Errorf("%+v, %v", fit, err)
	}
}

func TestWeightsAndMissingCells(t *testing.T) {
	nan := math.NaN()
	data := must(table.New(table.Numbers("y", []float64{1, 4, 1e9, nan, 7}), table.Numbers("w", []float64{2, 1, 0, 1, nan})))
	fit := must(Fit(t.Context(), must(FromFormula("y = mean", data, "w")), nil, Options{}))
	near(t, []float64{fit.X[0], fit.RSS, fit.StdErr[0]}, []float64{2, 6, math.Sqrt2}, 1e-14)
}

func TestOtherMethodsCanFitCurves(t *testing.T) {
	x, y := sample(blockRows+9, 5, 0.1, decay)
	m, b := model("y = a*exp(-b*x)", x, y), []float64{2, 1}
	want := must(Fit(t.Context(), m, b, Options{}))
	for _, method := range []optimize.Method{optimize.LBFGS{}, optimize.NewtonCG{}, optimize.TrustRegion{}} {
		got := must(Fit(t.Context(), m, b, Options{Method: method}))
		near(t, append(got.X, got.StdErr...), append(want.X, want.StdErr...), 1e-9)
	}

	p := m.Problem()
	if g, h := must(optimize.CheckGradient(t.Context(), p, b, 0)), must(optimize.CheckHessian(t.Context(), p, b, 0)); !g.OK() || !h.OK() {
		t.Errorf("%+v, %+v", g, h)
	}
	at, v, got, product, mean := must(p.At(t.Context(), b)), []float64{1, -2}, make([]float64, 2), make([]float64, 2), 0.0
	for i := range x {
		row := []float64{math.Exp(-x[i]), -2 * x[i] * math.Exp(-x[i])}
		floats.AddScaled(product, floats.Dot(row, v), row)
		mean += must(p.Sample([]int{i}).At(t.Context(), b)).F / float64(len(x))
	}
	if err := at.GaussNewton(got, v); err != nil {
		t.Fatal(err)
	}
	near(t, append(got, mean), append(product, at.F), 1e-12)
}

func TestTheSameSeedGivesTheSameFit(t *testing.T) {
	x, y := sample(2*blockRows, 5, 0.1, decay)
	fit := func() string {
		r := must(Fit(t.Context(), model("y = a*exp(-b*x) + c", x, y), nil, Options{Starts: 3}))
		return fmt.Sprint(r.X, r.Iterations)
	}
	if first, second := fit(), fit(); first != second {
		t.Errorf("%s, then %s", first, second)
	}
}

func TestRefusals(t *testing.T) {
	data := must(table.New(
		table.Numbers("x", []float64{0, 1, 2}), table.Numbers("y", []float64{1, 0, -1}), table.Texts("kind", []string{"p", "q", "p"}),
	))
	for _, c := range []struct{ equation, weights, want string }{
		{"Y = a*x", "", "Y is on the left"}, {"y = a*X", "", "none of a, X is a column"}, {"y = x", "", "no parameter"},
		{"y = a*kind", "", "kind"}, {"log(y) = a*x", "", "row 2: log(y) is -Inf"}, {"y = a*x", "y", "row 3: the weight is negative"},
		{"y = a*x", "w", "w"}, {"y = a+b*x+c*x^2+d", "", "4 parameters"}, {"y = a/x", "", "row 1: the curve is +Inf"},
	} {
		m, err := FromFormula(c.equation, data, c.weights)
		if err == nil {
			_, err = Fit(t.Context(), m, slices.Repeat([]float64{1}, len(m.Parameters)), Options{})
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.equation, err, c.want)
		}
	}
	if _, err := Fit(t.Context(), must(FromFormula("y = a*log(x)", data, "")), nil, Options{}); err == nil || !strings.Contains(err.Error(), "row 1") {
		t.Errorf("with no start: got %v", err)
	}
	summed := &Model{Parameters: []string{"a"}, Columns: [][]float64{{1, 2}}, Residuals: func(b autodiff.Value, _ []autodiff.Value) autodiff.Value { return b }}
	if _, err := Fit(t.Context(), summed, nil, Options{}); err == nil || !strings.Contains(err.Error(), "1 residuals for 2 rows") {
		t.Errorf("got %v", err)
	}
}

func TestInterruptionKeepsTheBestPoint(t *testing.T) {
	x, y := sample(30, 5, 0.1, decay)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	fit, err := Fit(ctx, model("y = a*exp(-b*x)", x, y), []float64{1, 1}, Options{Settings: optimize.Settings{Trace: func(r optimize.Result) {
		if r.Iterations == 2 {
			cancel()
		}
	}}})
	if !errors.Is(err, context.Canceled) || fit.Status != optimize.Interrupted || fit.X[0] == 1 {
		t.Errorf("%+v, %v", fit, err)
	}
}

func TestAPeakIsFoundWhereverItsOriginIs(t *testing.T) {
	for _, center := range []float64{0, 1000, 1.7e9} {
		for _, noise := range []float64{0, 0.01} {
			x, y := sample(41, 10, noise, func(x float64) float64 { return math.Exp(-(x - 5) * (x - 5) / 2) })
			floats.AddConst(center-5, x)
			for _, method := range []optimize.Method{nil, optimize.LBFGS{}, optimize.TrustRegion{}, optimize.Newton{}} {
				for equation, start := range map[string][]float64{
					"y = exp(-(x-c)^2/2)":           {center + 2},
					"y = exp(-((x-c)/w)^2/2)*a + b": {center + 1, 1.5, 2, 0},
				} {
					fit, err := Fit(t.Context(), model(equation, x, y), start, Options{Method: method})
					if err != nil || math.Abs(fit.X[0]-center) > 1e-6+2*noise || fit.RSS > 1e-10+60*noise*noise {
						t.Errorf("%s at %g with noise %g, by %T: %+v, %v", equation, center, noise, method, fit, err)
					}
				}
			}
			if fit, err := Fit(t.Context(), model("y = exp(-((x-c)/w)^2/2)*a", x, y), nil, Options{}); err != nil || fit.RSS > 1e-10+60*noise*noise {
				t.Errorf("at %g with noise %g and no start: %+v, %v", center, noise, fit, err)
			}
		}
	}
}
