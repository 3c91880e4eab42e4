package nadir_test

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table"
)

var (
	eightX      = []float64{0, 0, 0, 0, 1, 1, 1, 1}
	eightY      = table.Numbers("y", []float64{0, 0, 0, 1, 0, 1, 1, 1})
	unpenalised = nadir.Options{L2: new(0.0)}
)

func ofTerms(terms []nadir.Term, field func(nadir.Term) float64) []float64 {
	return generate(len(terms), func(i int) float64 { return field(terms[i]) })
}

func stdErrs(m *nadir.Model, w nadir.Wald) []float64 {
	return ofTerms(must(m.Terms(w)), func(t nadir.Term) float64 { return t.StdErr })
}

func TestTheEightsStandardErrors(t *testing.T) {
	for _, unit := range []float64{1, 1e200, 1e-200} {
		x := generate(8, func(i int) float64 { return eightX[i] * unit })
		var saved bytes.Buffer
		if err := fit(t, unpenalised, table.Numbers("x", x), eightY).Write(&saved); err != nil {
			t.Fatal(err)
		}
		got := stdErrs(must(nadir.Read(&saved)), nadir.Wald{})
		near(t, "standard errors", []float64{got[0], got[1] * unit}, []float64{1.154701, 1.632993}, 1e-6)
	}
}

// The figures are statsmodels', for the rows repeated as their counts say.
func TestInferenceAgreesWithStatsmodels(t *testing.T) {
	squares := func(i int) float64 { return float64(i * i % 7) }
	for family, c := range map[linear.Family]struct {
		y                func(i int) float64
		plain, robust, p []float64
		whole            []float64 // AIC, BIC, the overall test's p, and the last interval's lower end
	}{
		linear.LeastSquares: {
			squares,
			[]float64{0.3316617319, 0.2515787847, 0.1404809396},
			[]float64{0.2851471117, 0.2328292221, 0.1268935022},
			[]float64{9.901380213e-07, 0.0007329788783, 0.4822484888},
			[]float64{166.0395891, 171.6531922, 0.003103725017, -0.1834031215},
		},
		linear.Poisson: {
			squares,
			[]float64{0.1854810082, 0.1384401584, 0.07521425662},
			[]float64{0.15634793, 0.1356888965, 0.0623283386},
			[]float64{0.002204802588, 0.000941901986, 0.4900796805},
			[]float64{162.6471081, 168.2607111, 0.003293166406, -0.09550570075},
		},
		linear.Logistic: {
			func(i int) float64 { return float64(i * i % 7 % 2) },
			[]float64{0.6649809613, 0.6490338522, 0.3038885093},
			[]float64{0.5155133173, 0.4838952178, 0.2250484655},
			[]float64{0.5836275945, 0.001746285643, 0.07285406211},
			[]float64{47.59755302, 53.21115605, 0.000281378009, -1.14070868},
		},
		linear.Softmax: {
			func(i int) float64 { return float64((i*i + i/4) % 3) },
			[]float64{0.8291409731, 0.6630161739, 0.3054321866, 0.6123383127, 0.4850669031, 0.2646089036},
			[]float64{0.7368941723, 0.6874219485, 0.2500202572, 0.5855485267, 0.4767948563, 0.2539639287},
			[]float64{0.01771724984, 0.04449927166, 0.09319140613, 0.1194111198, 0.225953665, 0.1844285975},
			[]float64{100.7425196, 111.9697257, 0.005358830777, -0.1674238341},
		},
	} {
		t.Run(string(family), func(t *testing.T) {
			model := fit(t, nadir.Options{Model: family, L2: new(0.0), Counts: "w"},
				table.Numbers("a", generate(24, func(i int) float64 { return math.Sin(float64(i)) })),
				table.Numbers("b", generate(24, func(i int) float64 { return float64(i % 5) })),
				table.Numbers("w", generate(24, func(i int) float64 { return float64(1 + i%3) })),
				table.Numbers("y", generate(24, c.y)))
			terms := must(model.Terms(nadir.Wald{}))
			near(t, "plain", stdErrs(model, nadir.Wald{}), c.plain, 1e-8)
			near(t, "robust", stdErrs(model, nadir.Wald{Robust: true}), c.robust, 1e-8)
			near(t, "p", ofTerms(terms, func(t nadir.Term) float64 { return t.P }), c.p, 1e-8)
			aic, bic := model.Training().Inference.Criteria()
			overall, _ := model.TestOverall()
			near(t, "the whole fit", []float64{aic, bic, overall.P, terms[len(terms)-1].Low}, c.whole, 1e-8)
		})
	}
}

// In y = b·u + c·(u + εv), the coefficient c is that of v over ε, and so is its error.
// The figures are statsmodels': HC1 for WLS, and HC0 for a GLM with var_weights.
func TestWeightedStandardErrorsAreTheSandwichs(t *testing.T) {
	for family, want := range map[linear.Family][]float64{
		linear.LeastSquares: {0.4337292734, 0.3999802458, 0.1874881079},
		linear.Poisson:      {0.2338128683, 0.2240001770, 0.0888588471},
		linear.Logistic:     {0.6636505819, 0.6955039536, 0.3239831071},
	} {
		modulus := map[bool]int{true: 2, false: 7}[family == linear.Logistic]
		model := fit(t, nadir.Options{Model: family, L2: new(0.0), Weights: "w"},
			table.Numbers("a", generate(24, func(i int) float64 { return math.Sin(float64(i)) })),
			table.Numbers("b", generate(24, func(i int) float64 { return float64(i % 5) })),
			table.Numbers("w", generate(24, func(i int) float64 { return float64(1+i%3) / 365 })),
			table.Numbers("y", generate(24, func(i int) float64 { return float64(i * i % 7 % modulus) })))
		near(t, string(family), stdErrs(model, nadir.Wald{}), want, 1e-8)
		if _, tested := model.TestOverall(); tested || model.Training().Inference.LogLikelihood != nil {
			t.Errorf("%s has a likelihood under weights", family)
		}
	}
}

func TestOverdispersedCountsGetTheSandwichUnasked(t *testing.T) {
	// Each group's log rate has the variance Σ(y − ȳ)²/(Σy)², where Poisson's law would say 1/Σy.
	model := fit(t, nadir.Options{Model: linear.Poisson, L2: new(0.0)}, table.Numbers("x", eightX), table.Numbers("y", []float64{0, 0, 0, 40, 0, 0, 40, 40}))
	near(t, "standard errors", stdErrs(model, nadir.Wald{}), []float64{math.Sqrt(0.75), 1}, 1e-6)
}

func TestStandardErrorsKeepTheirDigitsWhenColumnsAreNearlyEqual(t *testing.T) {
	const epsilon = 0x1p-28
	whole := func(seed uint64) []float64 {
		values := noise(seed, 100)
		return generate(100, func(i int) float64 { return math.Round(100 * values[i]) })
	}
	u, v, y := whole(1), whole(2), table.Numbers("y", noise(3, 100))
	apart := fit(t, unpenalised, table.Numbers("u", u), table.Numbers("v", v), y)
	alike := fit(t, unpenalised, table.Numbers("u", u), table.Numbers("v", generate(100, func(i int) float64 { return u[i] + epsilon*v[i] })), y)
	for _, w := range []nadir.Wald{{}, {Robust: true}} {
		near(t, "ratio", []float64{stdErrs(alike, w)[2] * epsilon / stdErrs(apart, w)[2]}, []float64{1}, 1e-6)
	}
}

func TestStandardErrorsAreWithheldWithTheReason(t *testing.T) {
	x, other := table.Numbers("x", eightX), table.Numbers("other", noise(4, 8))
	for says, c := range map[string]struct {
		options nadir.Options
		columns []table.Column
	}{
		"a penalty biases":        {nadir.Options{L2: new(0.1)}, []table.Column{x, eightY}},
		"not a likelihood":        {nadir.Options{L2: new(0.0), Model: linear.SVM}, []table.Column{x, eightY}},
		"class weights":           {nadir.Options{L2: new(0.0), Balanced: true}, []table.Column{x, eightY}},
		"biases the coefficients": {nadir.Options{L1: new(0.01)}, []table.Column{x, eightY}},
		"x, copy are collinear":   {nadir.Options{L2: new(0.0), Solving: nadir.Solving{Solver: linear.ProxNewton}}, []table.Column{x, other, table.Numbers("copy", eightX), eightY}},
		"all in one cluster":      {nadir.Options{L2: new(0.0), Cluster: "g"}, []table.Column{x, table.Numbers("g", make([]float64, 8)), eightY}},
		"flag can predict":        {unpenalised, []table.Column{x, table.Numbers("flag", []float64{0, 0, 0, 0, 0, 0, 1, 1}), eightY}},
		"to measure the noise":    {nadir.Options{L2: new(0.0), Model: linear.LeastSquares}, []table.Column{table.Numbers("x", noise(4, 2)), table.Numbers("y", noise(5, 2))}},
		"a smaller tolerance":     {nadir.Options{L2: new(0.0), Counts: "w", Solving: nadir.Solving{Tol: 0.1}}, []table.Column{x, other, table.Numbers("w", slices.Repeat([]float64{1e4}, 8)), eightY}},
		"without Options.Early":   {nadir.Options{L2: new(0.0), Solving: nadir.Solving{EarlyStopping: 0.25}}, []table.Column{x, table.Numbers("y", noise(5, 8))}},
		"short of the optimum (":  {nadir.Options{L2: new(0.0), Solving: nadir.Solving{MaxIterations: 1}}, []table.Column{x, other, eightY}},
	} {
		c.options.Target = "y"
		model, err := nadir.Fit(t.Context(), must(table.New(c.columns...)), c.options)
		if err != nil && !errors.Is(err, optimize.ErrNotConverged) {
			t.Fatal(err)
		}
		if _, err := model.Terms(nadir.Wald{}); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestRoundingIsNotNoiseToTestAgainst(t *testing.T) {
	x, e := noise(6, 60), noise(7, 60)
	for _, size := range []float64{0, 1e-13} {
		model := fit(t, unpenalised, table.Numbers("x", x), table.Numbers("useless", noise(8, 60)),
			table.Numbers("y", generate(60, func(i int) float64 { return 0.1 + 2.3*x[i] + size*e[i] })))
		for _, w := range []nadir.Wald{{}, {Robust: true}} {
			if useless := must(model.Terms(w))[2]; math.IsNaN(useless.P) != (size == 0) {
				t.Errorf("with noise of %v: %+v", size, useless)
			}
		}
	}
}

func TestDamagedStandardErrorsAreNotShown(t *testing.T) {
	var saved strings.Builder
	if err := fit(t, unpenalised, table.Numbers("x", eightX), eightY).Write(&saved); err != nil {
		t.Fatal(err)
	}
	model := must(nadir.Read(strings.NewReader(strings.Replace(saved.String(), `"stderr":[[`, `"stderr":[[1,`, 1))))
	if _, err := model.Terms(nadir.Wald{}); err == nil {
		t.Error("three standard errors were taken for two coefficients")
	}
}

func TestAnAliasedFeatureLeavesTheOthersTheirErrors(t *testing.T) {
	x, other := table.Numbers("x", generate(30, func(i int) float64 { return float64(i % 2) })), table.Numbers("other", noise(4, 30))
	flipped := numbered("flipped", 30, func(i int) int { return 1 - i%2 })
	for _, family := range []linear.Family{linear.LeastSquares, linear.Softmax} {
		o, y := nadir.Options{Model: family, L2: new(0.0)}, numbered("y", 30, func(i int) int { return i * i % 7 % 3 })
		without := fit(t, o, x, other, y)
		with := reloaded(t, fit(t, o, x, flipped, numbered("constant", 30, func(int) int { return 7 }), other, y))
		for _, w := range []nadir.Wald{{}, {Robust: true}} {
			kept := slices.DeleteFunc(must(with.Terms(w)), func(t nadir.Term) bool {
				return t.Aliased && t.Coef == 0 && math.IsNaN(t.StdErr) && math.IsNaN(t.P)
			})
			p := func(t nadir.Term) float64 { return t.P }
			near(t, "p", ofTerms(kept, p), ofTerms(must(without.Terms(w)), p), 1e-8)
		}
		got, _ := with.TestOverall()
		want, _ := without.TestOverall()
		near(t, "the overall test", []float64{got.P, float64(got.Freedom)}, []float64{want.P, float64(want.Freedom)}, 1e-8)
	}
}

// The figures are statsmodels', with Student's t for least squares.
func TestClusteredStandardErrors(t *testing.T) {
	columns := twoFeatures(numbered("y", 24, func(i int) int { return i * i % 7 }), numbered("g", 24, func(i int) int { return i / 4 }),
		numbered("w", 24, func(i int) int { return 1 + i%3 }))
	for _, c := range []struct {
		options   nadir.Options
		stderr, p []float64
	}{
		{nadir.Options{Model: linear.LeastSquares}, []float64{0.2953964262, 0.4106289845, 0.1994510758}, []float64{0.0035573466, 0.0681960377, 0.2733755714}},
		{nadir.Options{Model: linear.Poisson}, []float64{0.1674774135, 0.257607663, 0.1020783747}, []float64{0.0265393982, 0.0532122838, 0.2027034599}},
		{nadir.Options{Model: linear.LeastSquares, Weights: "w"}, []float64{0.3392997444, 0.4229888243, 0.1996370857}, []float64{0.002642324, 0.0836146385, 0.6392142409}},
	} {
		c.options.L2, c.options.Cluster, c.options.Drop = new(0.0), "g", []string{"w"}
		m := reloaded(t, fit(t, c.options, columns...))
		near(t, "errors", stdErrs(m, nadir.Wald{}), c.stderr, 1e-8)
		near(t, "p", ofTerms(must(m.Terms(nadir.Wald{})), func(t nadir.Term) float64 { return t.P }), c.p, 1e-8)
		if reason := m.RobustBecause(); reason != "the rows are in 6 clusters of g" {
			t.Errorf("they are robust because %s", reason)
		}
	}
	m := fit(t, nadir.Options{Model: linear.LeastSquares, Cluster: "g", Categorical: []string{"g"}}, columns...)
	if v := m.Training().Validation; v.Scheme.Column != "g" || v.Folds != 6 || !slices.Contains(m.Features(), "g=3") {
		t.Errorf("%d folds by %v chose among %v", v.Folds, v.Scheme, m.Features())
	}
}

func TestAChosenReferenceLevel(t *testing.T) {
	g, y := table.Texts("g", slices.Repeat([]string{"a", "b", "c"}, 2)), table.Numbers("y", []float64{1, 2, 7.5, 3, 4, 8.5})
	o := nadir.Options{Target: "y", L2: new(0.0), Reference: map[string]string{"1": "c"}}
	m := reloaded(t, fit(t, o, g, y))
	coef, intercept := m.Coefficients()
	near(t, "coefficients", append(coef[0], intercept...), []float64{-6, -5, 8}, 1e-12)
	near(t, "predictions", valuesOf(t, m, table.Texts("g", []string{"a", "b", "c"})), []float64{2, 3, 8}, 1e-12)
	o.Reference["1"] = "d"
	if _, err := nadir.Fit(t.Context(), must(table.New(g, y)), o); err == nil || !strings.Contains(err.Error(), `g has no level "d"; it has a, b, c`) {
		t.Errorf("got %v", err)
	}
}
