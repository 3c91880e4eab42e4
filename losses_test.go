package nadir_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/additive"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

func numbered(name string, rows int, value func(i int) int) table.Column {
	return table.Numbers(name, generate(rows, func(i int) float64 { return float64(value(i)) }))
}

// twoFeatures has the rows on which R and statsmodels gave this file's figures.
func twoFeatures(more ...table.Column) []table.Column {
	a := table.Numbers("a", generate(24, func(i int) float64 { return math.Sin(float64(i)) }))
	return append([]table.Column{a, numbered("b", 24, func(i int) int { return i % 5 })}, more...)
}

func reloaded(t *testing.T, m *nadir.Model) *nadir.Model {
	t.Helper()
	var saved bytes.Buffer
	if err := m.Write(&saved); err != nil {
		t.Fatal(err)
	}
	return must(nadir.Read(&saved))
}

func TestAmountsCountsAndSharesAgreeWithRAndStatsmodels(t *testing.T) {
	spread := numbered("y", 24, func(i int) int { return (i * i % 7) * (i * i % 7) })
	for name, c := range map[string]struct {
		options              nadir.Options
		columns              []table.Column
		coef, stderr         []float64
		deviance, logDensity float64
	}{
		"gamma": {
			nadir.Options{Model: linear.Gamma, Exposure: "e"},
			[]table.Column{numbered("y", 24, func(i int) int { return 1 + i*i%7 }), numbered("e", 24, func(i int) int { return 1 + i%3 })},
			[]float64{0.2818040466, -0.338387533, 0.1344319491}, []float64{0.2253374086, 0.1892889315, 0.09552808167}, 8.479838159, -44.9837536,
		},
		"tweedie": {
			nadir.Options{Model: linear.Tweedie, Power: 1.3}, []table.Column{spread},
			[]float64{1.293380891, -0.6113885566, 0.2074500966}, []float64{0.4708692899, 0.3624498771, 0.1816361548}, 97.49378562, math.NaN(),
		},
		"negbin": {
			nadir.Options{Model: linear.NegativeBinomial}, []table.Column{spread},
			[]float64{1.1812242258, -0.7116677473, 0.2597490884}, []float64{0.4221923372, 0.3463698532, 0.1748054385}, math.NaN(), -65.96307204,
		},
		"shares": {
			nadir.Options{Model: linear.Logistic, Counts: "n"},
			[]table.Column{
				table.Numbers("y", generate(24, func(i int) float64 { return float64(i*i%5) / float64(4+i%7) })),
				numbered("n", 24, func(i int) int { return 4 + i%7 }),
			},
			[]float64{-1.703118422, 0.1767623013, 0.4198059857}, []float64{0.3436341187, 0.2612359389, 0.1318519926}, 56.02777743, -46.69901834,
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.options.L2 = new(0.0)
			m := reloaded(t, fit(t, c.options, twoFeatures(c.columns...)...))
			i := m.Training().Inference
			near(t, "coefficients", ofTerms(must(m.Terms(nadir.Wald{})), func(t nadir.Term) float64 { return t.Coef }), c.coef, 1e-6)
			near(t, "errors", i.StdErr[0], []float64{c.stderr[1], c.stderr[2], c.stderr[0]}, 1e-6)
			if string(m.Family()) != name || i.Freedom() != 21 || math.Abs(i.Deviance-c.deviance) > 1e-6 ||
				(i.LogLikelihood == nil) != math.IsNaN(c.logDensity) || i.LogLikelihood != nil && math.Abs(*i.LogLikelihood-c.logDensity) > 1e-6 {
				t.Errorf("%s: %+v", m.Family(), i.Inference)
			}
			if aic, _ := i.Criteria(); name == "negbin" && math.Abs(aic-139.926144) > 1e-5 {
				t.Errorf("the AIC is %v", aic)
			}
		})
	}
}

// Each of two groups has the log odds of its pooled share, with the variance Σ(successes − expected)²/(Σn·p·q)².
func TestTheSandwichTakesARowOfSharesForOneObservation(t *testing.T) {
	x, y := table.Numbers("x", []float64{0, 0, 1, 1}), table.Numbers("y", []float64{0.4, 0.6, 0.3, 0.7})
	m := fit(t, nadir.Options{Model: linear.Logistic, Counts: "n", L2: new(0.0)}, x, y, table.Numbers("n", []float64{1000, 1000, 1000, 1000}))
	want := []float64{math.Sqrt(2e4) / 500, math.Sqrt(1e5) / 500}
	near(t, "overdispersed", stdErrs(m, nadir.Wald{}), want, 1e-8)
	m = fit(t, nadir.Options{Model: linear.Logistic, L2: new(0.0)}, x, y)
	near(t, "with no trials", stdErrs(m, nadir.Wald{}), want, 1e-8)
}

func valuesOf(t *testing.T, m *nadir.Model, columns ...table.Column) []float64 {
	t.Helper()
	predictions, _, err := m.Predict(t.Context(), must(table.New(columns...)))
	if err != nil {
		t.Fatal(err)
	}
	return generate(len(predictions), func(i int) float64 { return predictions[i].Value })
}

func TestTheNegativeBinomialsDispersion(t *testing.T) {
	o := nadir.Options{Model: linear.NegativeBinomial, L2: new(0.0)}
	m := fit(t, o, table.Numbers("x", eightX), table.Numbers("y", []float64{2, 3, 3, 4, 5, 6, 6, 7}))
	_, alpha := m.Parameter()
	near(t, "underdispersed", append(valuesOf(t, m, table.Numbers("x", []float64{0, 1})), alpha, *m.Training().Inference.LogLikelihood),
		[]float64{3, 6, 0, -13.740301}, 1e-7)

	o.Exposure = "e"
	m = reloaded(t, fit(t, o, table.Numbers("e", []float64{1, 1, 4, 4}), table.Numbers("y", []float64{1, 9, 2, 40})))
	_, alpha = m.Parameter()
	near(t, "under an exposure", []float64{valuesOf(t, m, table.Numbers("e", []float64{1}))[0], alpha}, []float64{5.132574, 1.084058}, 1e-6)
	near(t, "a record", []float64{must(m.PredictRecord(map[string]any{"e": 2})).Value}, []float64{2 * 5.132574}, 1e-6)
	explained := must(m.Explain(t.Context(), must(table.New(table.Numbers("e", []float64{2})))))
	near(t, "the explanation", []float64{math.Exp(explained.Base[0] + explained.Offset[0])}, []float64{2 * 5.132574}, 1e-6)
}

func TestWhatCurvesExplainIsNoDispersion(t *testing.T) {
	const rows, alpha = 1500, 0.1
	source, x := rand.NewPCG(1, 2), generate(rows, func(i int) float64 { return 10 * float64(i) / rows })
	columns := []table.Column{table.Numbers("x", x), table.Numbers("y", generate(rows, func(i int) float64 {
		mean := math.Exp(2 + 1.5*math.Sin(x[i]))
		return distuv.Poisson{Lambda: mean * distuv.Gamma{Alpha: 1 / alpha, Beta: 1 / alpha, Src: source}.Rand(), Src: source}.Rand()
	}))}
	o := nadir.Options{Target: "y", Model: linear.NegativeBinomial}
	m, data := fit(t, o, columns...), must(table.New(columns...))
	_, found := reloaded(t, m).Parameter()
	near(t, "the dispersion", []float64{found}, []float64{alpha}, 0.025)
	deviance := must(m.Evaluate(t.Context(), data)).Scores[validate.Deviance]
	near(t, "the deviances of the search, the report and a cross-validation", []float64{
		m.Training().HeldOut()[validate.Deviance].Mean,
		must(m.HeldOut(t.Context(), data, o)).Score(validate.Deviance)[validate.Deviance],
		crossValidate(t, by("kfold:3", o), columns...).Scores[validate.Deviance].Mean,
	}, []float64{deviance, deviance, deviance}, 0.05)
}

func TestAQuantileOfAnAlmostConstantTarget(t *testing.T) {
	for _, last := range []int{0, 2} {
		for _, o := range []nadir.Options{{}, {Shaping: lines}, {Quantile: 0.99}, {L2: new(0.0)}} {
			o.Model = linear.Quantile
			m := fit(t, o, table.Numbers("x", noise(1, 200)), numbered("y", 200, func(i int) int { return 5 + last*(i/199) }))
			near(t, "the quantile", valuesOf(t, m, table.Numbers("x", []float64{0})), []float64{5}, 1e-6)
		}
	}
}

// With no noise the ridges are tiny, and rounding defeats the proof of the narrowest rounds. It may still defeat a rare fit.
func TestAQuantileOfACurveWithNoNoise(t *testing.T) {
	var failures []error
	for seed := range uint64(30) {
		x := noise(seed, 200)
		y := generate(len(x), func(i int) float64 { return x[i] * x[i] })
		data := must(table.New(table.Numbers("x", x), table.Numbers("idle", noise(seed+100, len(x))), table.Numbers("y", y)))
		if _, err := nadir.Fit(t.Context(), data, nadir.Options{Target: "y", Model: linear.Quantile, Quantile: 0.9}); err != nil {
			failures = append(failures, err)
		}
	}
	if len(failures) > 2 {
		t.Error(failures)
	}
}

func TestGammaAmountsOfAnySize(t *testing.T) {
	columns := []table.Column{table.Numbers("x", eightX), table.Numbers("y", []float64{1e-20, 1, 2, 5, 1e6, 3e6, 5e6, 7e6})}
	m := fit(t, nadir.Options{Model: linear.Gamma, L2: new(0.0)}, columns...)
	deviance := must(m.Evaluate(t.Context(), must(table.New(columns...)))).Scores[validate.Deviance]
	near(t, "means and deviance", append(valuesOf(t, m, table.Numbers("x", []float64{0, 1})), deviance), []float64{2, 4e6, 11.853231}, 1e-7)
}

func TestATargetOutsideTheDomainIsRefusedWithAModelThatTakesIt(t *testing.T) {
	for says, c := range map[string]struct {
		options nadir.Options
		y       []float64
	}{
		"row 2, column y: a gamma amount cannot be 0; Options.Model tweedie would": {nadir.Options{Model: linear.Gamma}, []float64{1, 0, 2}},
		"a gamma amount cannot be 0; Options.Model linear would":                   {nadir.Options{Model: linear.Gamma}, []float64{1, 0, -2}},
		"row 3, column y: a Tweedie amount cannot be -2; Options.Model linear":     {nadir.Options{Model: linear.Tweedie}, []float64{1, 0, -2}},
		"row 3, column y: a count cannot be -2":                                    {nadir.Options{Model: linear.NegativeBinomial}, []float64{1, 0, -2}},
		"row 3, column y: a log-linear model's target cannot be -2":                {nadir.Options{Model: linear.LogLinear}, []float64{1, 0, -2}},
		"row 2, column y: a share from 0 to 1 cannot be 1.5":                       {nadir.Options{Model: linear.Logistic}, []float64{0.5, 1.5, 1}},
		"row 1, column x: an exposure must be above 0":                             {nadir.Options{Exposure: "x"}, []float64{1, 0, 2}},
		"Options.Exposure needs a log link":                                        {nadir.Options{Exposure: "x", Model: linear.Huber}, []float64{1, 0, 2}},
		"Options.Power goes with":                                                  {nadir.Options{Power: 1.2}, []float64{1, 0, 2}},
		"Options.Power must be from 1 to 2":                                        {nadir.Options{Model: linear.Tweedie, Power: 3}, []float64{1, 0, 2}},
	} {
		c.options.Target = "y"
		_, err := nadir.Fit(t.Context(), must(table.New(table.Numbers("x", []float64{0, 1, 2}), table.Numbers("y", c.y))), c.options)
		if err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestTwoFractionsAreClassesUnlessTheyHaveTrials(t *testing.T) {
	columns := []table.Column{table.Numbers("x", eightX), numbered("n", 8, func(int) int { return 4 }),
		table.Numbers("y", generate(8, func(i int) float64 { return 0.25 + 0.5*float64(i%2) }))}
	for counts, want := range map[string]linear.Family{"": linear.Logistic, "n": linear.Shares} {
		if got := fit(t, nadir.Options{Model: linear.Logistic, Counts: counts, L2: new(1.0)}, columns...).Family(); got != want {
			t.Errorf("with the counts %q the model is %s", counts, got)
		}
	}
}

func TestAQuantileWithTermsLiesAboveItsShareOfNewRows(t *testing.T) {
	draw := func(seed uint64, rows int) (x, y []float64) {
		x, e := noise(seed, rows), noise(seed+1, rows)
		return x, generate(rows, func(i int) float64 { return 3*math.Tanh(2*x[i]) + e[i]*(0.3+max(x[i], 0)) })
	}
	x, y := draw(1, 1500)
	fresh, truth := draw(3, 4000)
	for _, monotone := range []map[string]additive.Direction{nil, {"x": additive.Up}} {
		o := nadir.Options{Model: linear.Quantile, Quantile: 0.9, Shaping: nadir.Shaping{Monotone: monotone}}
		m := reloaded(t, fit(t, o, table.Numbers("x", x), table.Numbers("y", y)))
		var below, rows [2]float64
		for i, value := range valuesOf(t, m, table.Numbers("x", fresh)) {
			side := int(math.Copysign(0.5, fresh[i]) + 0.5)
			if rows[side]++; truth[i] <= value {
				below[side]++
			}
		}
		near(t, "the shares", []float64{below[0] / rows[0], below[1] / rows[1]}, []float64{0.9, 0.9}, 0.035)
		if _, q := m.Parameter(); q != 0.9 || *m.Training().Gap > 1e-9 || m.Training().Delta != 0 {
			t.Errorf("the quantile %v has %+v", q, m.Training())
		}
	}
}
