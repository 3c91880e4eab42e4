package nadir_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

func TestThePositiveClassAndItsThreshold(t *testing.T) {
	o, x := unpenalised, table.Numbers("x", eightX)
	o.Positive, o.Threshold = "0", 0.2
	m := reloaded(t, fit(t, o, x, eightY))
	coef, intercept := m.Coefficients()
	near(t, "coefficients", append(coef[0], intercept...), []float64{-math.Log(9), math.Log(3)}, 1e-9)
	if p := must(m.PredictRow([]float64{1})); p.Class != "0" || math.Abs(p.Probabilities[1]-0.25) > 1e-9 {
		t.Errorf("a probability of a quarter gave %+v", p)
	}
	data := must(table.New(x, eightY))
	scores := must(m.Evaluate(t.Context(), data)).Scores
	near(t, "scores", []float64{scores[validate.Accuracy], scores[validate.F1], scores[validate.AveragePrecision], scores[validate.Brier]},
		[]float64{0.5, 2.0 / 3, 0.75*0.75 + 0.25*0.5, 3.0 / 16}, 1e-9)
	near(t, "the confusion", slices.Concat(must(m.Confusion(t.Context(), data))...), []float64{0, 4, 0, 4}, 0)
}

// rareClass has one row in twenty positive, and hardly any that is likelier to be than not.
func rareClass(seed uint64, rows int) []table.Column {
	x, e := noise(seed, rows), noise(seed+1, rows)
	return []table.Column{table.Numbers("x", x), numbered("y", rows, func(i int) int { return int(min(max(0.6*x[i]+e[i]-0.9, 0), 1)) })}
}

func TestAThresholdIsChosenOnHeldOutRows(t *testing.T) {
	fresh := must(table.New(rareClass(3, 5000)...))
	for name, o := range map[string]nadir.Options{
		"terms": {}, "lines": {Shaping: lines}, "a fixed penalty": {L2: new(1e-3)},
		"a network": {Architecture: nadir.Architecture{Hidden: []int{2}}, Solving: nadir.Solving{EarlyStopping: 0.5, Tuning: epochs(15)}},
	} {
		o.ChooseThreshold = true
		m := reloaded(t, fit(t, o, rareClass(1, 2000)...))
		f1 := must(m.Evaluate(t.Context(), fresh)).Scores[validate.F1]
		if m.Threshold() < 0.05 || m.Threshold() > 0.3 || f1 < 0.2 || !m.Training().ChoseThreshold {
			t.Errorf("%s: the threshold %v gives an F1 of %v", name, m.Threshold(), f1)
		}
		if held := m.Training().HeldOut(); held != nil && math.Abs(held[validate.F1].Mean-f1) > 0.12 {
			t.Errorf("%s: the held-out F1 is %v, and that of new rows %v", name, held[validate.F1], f1)
		}
	}
	o := nadir.Options{L2: new(1e-3), Deciding: nadir.Deciding{ChooseThreshold: true}}
	if f1 := crossValidate(t, by("kfold:3", o), rareClass(1, 2000)...).Scores[validate.F1].Mean; f1 < 0.2 {
		t.Errorf("the splits' own thresholds give an F1 of %v", f1)
	}
}

func TestAScoreOfThePositiveClassChoosesTheModel(t *testing.T) {
	for _, metric := range []validate.Metric{validate.AveragePrecision, validate.F1, validate.Brier} {
		for _, terms := range []nadir.TermSet{nadir.Lines, nadir.AutoTerms} {
			o := nadir.Options{Shaping: nadir.Shaping{Terms: terms}, Validating: nadir.Validating{Metric: metric}, Deciding: nadir.Deciding{Threshold: 0.15}}
			v := fit(t, o, rareClass(1, 1000)...).Training().Validation
			if v.Metric != metric || !(metric.Loss(v.Scores[metric].Mean) < metric.Loss(v.NoSkill[metric].Mean)) {
				t.Errorf("%s of %s: %v, and with no skill %v", metric, terms, v.Scores[metric], v.NoSkill[metric])
			}
		}
	}
}

func TestDecisionsAreForTwoClasses(t *testing.T) {
	for says, o := range map[string]nadir.Options{
		`y has no class "2"; it has 0, 1`:           {Deciding: nadir.Deciding{Positive: "2"}},
		"two classes, and this model is linear":     {Model: linear.LeastSquares, Deciding: nadir.Deciding{Positive: "1"}},
		"one of two classes, and this model is svm": {Model: linear.SVM, Deciding: nadir.Deciding{Threshold: 0.3}},
		"must be between 0 and 1":                   {Deciding: nadir.Deciding{Threshold: 30}},
	} {
		o.Target = "y"
		if _, err := nadir.Fit(t.Context(), must(table.New(table.Numbers("x", eightX), eightY)), o); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestIntervalsAreWiderWhereErrorsAreLarger(t *testing.T) {
	draw := func(seed uint64, rows int) (columns []table.Column, y []float64) {
		x, e := noise(seed, rows), noise(seed+1, rows)
		y = generate(rows, func(i int) float64 { return 30 + x[i] + e[i]*float64(1+4*(i%2)) })
		return []table.Column{table.Numbers("x", x), numbered("loud", rows, func(i int) int { return i % 2 }), table.Numbers("y", y)}, y
	}
	for name, o := range map[string]nadir.Options{
		"terms": {}, "lines": {Shaping: lines}, "no penalty": unpenalised, "gamma": {Model: linear.Gamma, L1: new(1e-5)},
		"a network": {Architecture: nadir.Architecture{Hidden: []int{2}}, Solving: nadir.Solving{EarlyStopping: 0.5, Tuning: epochs(5)}},
	} {
		train, _ := draw(1, 3000)
		fresh, y := draw(3, 6000)
		intervals, err := reloaded(t, fit(t, o, train...)).Intervals(t.Context(), must(table.New(fresh[:2]...)), 0.8)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		covered := make([]float64, 2)
		for i, ends := range intervals {
			if y[i] >= ends.Lower && y[i] <= ends.Upper {
				covered[i%2] += 1.0 / 3000
			}
		}
		near(t, name, covered, []float64{0.8, 0.8}, 0.05)
	}
}

// covered is the share of some new targets that lie within their intervals.
func covered(t *testing.T, m *nadir.Model, level float64, y []float64, features ...table.Column) (share float64) {
	t.Helper()
	for i, ends := range must(m.Intervals(t.Context(), must(table.New(features...)), level)) {
		if y[i] >= ends.Lower && y[i] <= ends.Upper {
			share += 1 / float64(len(y))
		}
	}
	return share
}

func TestIntervalsHoldForNewGroups(t *testing.T) {
	const trials, groups, size = 20, 40, 25
	draw := func(seed uint64, groups, size int) (features []table.Column, y []float64) {
		shared := func(seed uint64) []float64 {
			values := noise(seed, groups)
			return generate(groups*size, func(i int) float64 { return values[i/size] })
		}
		for j := range uint64(6) {
			features = append(features, table.Numbers(string(rune('a'+j)), shared(10*seed+j)))
		}
		own, theirs := noise(10*seed+6, groups*size), shared(10*seed+7)
		return features, generate(len(own), func(i int) float64 { return 3*theirs[i] + own[i] })
	}
	fresh, targets := draw(0, 1000, 1)
	mean := 0.0
	for seed := range uint64(trials) {
		columns, y := draw(1+seed, groups, size)
		columns = append(columns, table.Numbers("y", y), numbered("group", len(y), func(i int) int { return i / size }))
		mean += covered(t, fit(t, nadir.Options{Cluster: "group", Shaping: lines}, columns...), 0.9, targets, fresh...) / trials
	}
	if mean < 0.87 || mean > 0.96 {
		t.Errorf("%.3f of the targets of new groups are covered", mean)
	}
}

func TestIntervalsAreThoseOfTheCountedCases(t *testing.T) {
	// At each of five x, errors from −30 to 30 have the counts of a normal law whose deviation is 10.
	const errs, rows = 61, 5 * 61
	miss := func(i int) float64 { return float64(i%errs - errs/2) }
	x, counts := numbered("x", rows, func(i int) int { return i / errs }), numbered("n", rows, func(i int) int {
		return int(1000 * math.Exp(-miss(i)*miss(i)/200))
	})
	for name, slope := range map[string]float64{"dealt out": 1, "held out whole": 100.5} {
		y := table.Numbers("y", generate(rows, func(i int) float64 { return slope*float64(i/errs) + miss(i) }))
		for _, o := range []nadir.Options{{}, {Shaping: lines}, unpenalised} {
			o.Model, o.Counts = linear.LeastSquares, "n"
			ends := must(fit(t, o, x, y, counts).Intervals(t.Context(), must(table.New(table.Numbers("x", []float64{2}))), 0.8))[0]
			near(t, name, []float64{(ends.Upper - ends.Lower) / (2 * 12.82)}, []float64{1}, 0.2)
		}
	}
}

func TestAStartWithTheOtherPositiveClass(t *testing.T) {
	o, x := unpenalised, table.Numbers("x", eightX)
	o.Target, o.Positive = "y", "0"
	o.Init, o.Positive = fit(t, o, x, eightY), ""
	_, err := nadir.Fit(t.Context(), must(table.New(x, eightY)), o)
	if err == nil || !strings.Contains(err.Error(), `"0" as its positive class`) {
		t.Errorf("got %v", err)
	}
}

func TestTenRowsCannotCoverNearlyEverything(t *testing.T) {
	// A row counts once, however often it is held out.
	for _, o := range []nadir.Options{{}, by("leave-out:1", nadir.Options{}), by("leave-out:3", nadir.Options{})} {
		m := fit(t, o, table.Numbers("x", noise(1, 10)), table.Numbers("y", noise(2, 10)))
		if err := m.CheckIntervals(0.99); err == nil || !strings.Contains(err.Error(), "10 held-out rows give intervals up to the level 0.81") {
			t.Errorf("%v: got %v", o.Scheme, err)
		}
	}
}

func epochs(n int) (t linear.Tuning) {
	t.Step, t.Epochs = 0.02, n
	return t
}
