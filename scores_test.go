package nadir_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

func labels(name string, rows int, label func(i int) int) table.Column {
	texts := make([]string, rows)
	for i := range texts {
		texts[i] = fmt.Sprint(name, label(i))
	}
	return table.Texts(name, texts)
}

func remarks(m *nadir.Model) string { return strings.Join(m.Training().Remarks, " ") }

// wideNoise has more columns than a fit can tell from signal, and a target of two classes.
func wideNoise(rows int) *table.Table {
	columns := []table.Column{labels("y", rows, func(i int) int { return i % 2 })}
	for j := range rows / 2 {
		columns = append(columns, table.Numbers(fmt.Sprint("x", j), noise(uint64(j), rows)))
	}
	return must(table.New(columns...))
}

func TestNeitherWeightsNorCountsOfMeansMakeNoisePredictable(t *testing.T) {
	const rows = 200
	rng := rand.New(rand.NewPCG(1, 1))
	days, store := generate(rows, func(int) float64 { return float64(1 + rng.IntN(80)) }), labels("store", rows, func(int) int { return rng.IntN(60) })
	y := noise(2, rows)
	rounded := generate(rows, func(i int) float64 { return math.Round(1e4 * y[i]) })
	for name, c := range map[string]struct {
		y       []float64
		options nadir.Options
	}{
		"weights": {y, nadir.Options{Weights: "days"}}, "means": {y, nadir.Options{Counts: "days"}}, "whole means": {rounded, nadir.Options{Counts: "days"}},
	} {
		columns := []table.Column{store, table.Numbers("days", days), table.Numbers("y", c.y)}
		printed := fit(t, c.options, columns...).Training().HeldOut()[validate.R2].Mean
		if nested := crossValidate(t, by("kfold:3", c.options), columns...).Scores[validate.R2].Mean; !(printed < 0.08 && nested < 0.08) {
			t.Errorf("%s: noise has an R² of %v in fit and %v in cv", name, printed, nested)
		}
	}
}

func TestTheUnitOfTheWeightsChangesNothing(t *testing.T) {
	x, e := noise(1, 100), noise(2, 100)
	results := func(unit float64) []float64 {
		columns := []table.Column{
			table.Numbers("x", x), table.Numbers("y", generate(100, func(i int) float64 { return x[i] + e[i] })),
			table.Numbers("w", generate(100, func(i int) float64 { return float64(1+i%9) * unit })),
		}
		chosen, plain := fit(t, nadir.Options{Weights: "w"}, columns...), fit(t, nadir.Options{Weights: "w", L2: new(0.0)}, columns...)
		return slices.Concat(curve(chosen), stdErrs(plain, nadir.Wald{}), []float64{chosen.Training().HeldOut()[validate.MAE].Mean})
	}
	for _, unit := range []float64{1.0 / 365, 1e-30, 1e30} {
		near(t, fmt.Sprint("a unit of ", unit), results(unit), results(1), 1e-7)
	}
}

func TestCountsAreValidatedByTheirCases(t *testing.T) {
	// One case in four goes against its group: a log loss of 0.5623, and as amounts a squared error of 3/16 of 2².
	for _, unit := range []float64{100, 1e6} {
		x, n := table.Texts("x", []string{"a", "a", "b", "b"}), table.Numbers("n", []float64{3 * unit, unit, unit, 3 * unit})
		for family, want := range map[linear.Family]validate.Scores{linear.Logistic: {validate.LogLoss: 0.5623}, linear.LeastSquares: {validate.MSE: 0.75}} {
			o, y := nadir.Options{Counts: "n", Model: family}, table.Numbers("y", []float64{0, 2, 0, 2})
			printed := fit(t, o, x, y, n).Training().HeldOut()
			o.Folds = 2
			nested := crossValidate(t, by("kfold:2", o), x, y, n).Scores
			for metric, score := range want {
				near(t, string(metric), []float64{printed[metric].Mean, nested[metric].Mean}, []float64{score, score}, 0.02)
			}
		}
	}
}

func TestAFewCasesAmongManyAreDealtOutToo(t *testing.T) {
	// Each group has 100,000 cases of one class, and from 5 to 40 of the other.
	columns := []table.Column{
		labels("group", 16, func(i int) int { return i / 2 }), labels("y", 16, func(i int) int { return i % 2 }),
		table.Numbers("n", generate(16, func(i int) float64 { return []float64{1e5, float64(5 + 5*(i/2))}[i%2] })),
	}
	if auc := fit(t, nadir.Options{Counts: "n"}, columns...).Training().HeldOut()[validate.AUC].Mean; !(auc > 0.57) {
		t.Errorf("the AUC is %v, and the true rates give 0.646", auc)
	}
}

func TestANetworkTakesCountsForItsCases(t *testing.T) {
	o := nadir.Options{Counts: "n", Architecture: hidden(4)}
	o.Tuning.Epochs = 2
	training := fit(t, o, table.Numbers("x", eightX), eightY, table.Numbers("n", slices.Repeat([]float64{50}, 8))).Training()
	if training.L2 != neural.DefaultL2 || training.Rows != 8 || training.EarlyStop.Rows != 40 || training.HeldOut() == nil {
		t.Errorf("got %+v", training)
	}
}

func TestCountsWithWeightsAreRepeatedWeightedRows(t *testing.T) {
	var repeated []int
	counts := generate(30, func(i int) float64 { return float64(i % 4) })
	for row, count := range counts {
		repeated = append(repeated, slices.Repeat([]int{row}, int(count))...)
	}
	data := must(table.New(table.Numbers("x", noise(1, 30)), table.Numbers("y", noise(2, 30)), table.Numbers("n", counts),
		table.Numbers("w", generate(30, func(i int) float64 { return 0.1 + float64(i%5) }))))
	o := nadir.Options{Target: "y", Features: []string{"x"}, Weights: "w", L2: new(0.0)}
	want := must(nadir.Fit(t.Context(), data.Select(repeated), o))
	o.Counts = "n"
	got := must(nadir.Read(strings.NewReader(string(written(must(nadir.Fit(t.Context(), data, o)))))))
	near(t, "standard errors", stdErrs(got, nadir.Wald{}), stdErrs(want, nadir.Wald{}), 1e-9)
	mse := func(m *nadir.Model, rows *table.Table) []float64 {
		return []float64{must(m.Evaluate(t.Context(), rows)).Scores[validate.MSE]}
	}
	near(t, "the error", mse(got, data), mse(want, data.Select(repeated)), 1e-9)
}

func TestABadCountIsRefusedByItsRow(t *testing.T) {
	for _, bad := range []float64{1.5, -1, math.NaN(), 1e300} {
		data := must(table.New(table.Numbers("x", []float64{1, 2, 3}), table.Numbers("y", noise(1, 3)), table.Numbers("n", []float64{1, bad, 2})))
		if _, err := nadir.Fit(t.Context(), data, nadir.Options{Target: "y", Counts: "n"}); err == nil || !strings.Contains(err.Error(), "row 2, column n: a count") {
			t.Errorf("%v: got %v", bad, err)
		}
	}
}

func TestCopiesAreHeldOutTogetherByEverySchemeThatDealsRows(t *testing.T) {
	const rows = 60
	thrice := rand.New(rand.NewPCG(1, 1)).Perm(3 * rows)
	for i := range thrice {
		thrice[i] %= rows
	}
	data := wideNoise(rows).Select(thrice)
	for _, scheme := range []string{"kfold:5", "plain:5", "holdout:0.5", "shuffle:3:0.3", "leave-out:1"} {
		nested := must(nadir.CrossValidate(t.Context(), data, by(scheme, nadir.Options{L2: new(1e-3)})))
		if accuracy := nested.Scores[validate.Accuracy].Mean; accuracy > 0.7 || !strings.Contains(fmt.Sprint(nested.Remarks), "copies of an earlier one (120)") {
			t.Errorf("%s: noise has an accuracy of %v, with the remarks %q", scheme, accuracy, nested.Remarks)
		}
	}
	if said := remarks(must(nadir.Fit(t.Context(), data.Select(slices.Repeat(thrice, 10)), by("kfold:2", nadir.Options{L2: new(1.0)})))); said != "" {
		t.Errorf("copies look like a leak: %s", said)
	}
	network := nadir.Options{Architecture: hidden(16), Solving: nadir.Solving{EarlyStopping: 0.4}}
	for _, o := range []nadir.Options{{}, {Mix: 1}, network} {
		o.Target = "y"
		if loss := must(nadir.Fit(t.Context(), data, o)).Training().HeldOut()[validate.LogLoss].Mean; !(loss > 0.6) {
			t.Errorf("%+v: noise has a log loss of %v", o, loss)
		}
	}
}

func TestRowsThatAreAlikeByNatureAreDealtOut(t *testing.T) {
	const rows = 600
	model := fit(t, nadir.Options{}, labels("shop", rows, func(i int) int { return i % 30 }),
		labels("region", rows, func(i int) int { return i % 30 / 10 }), labels("y", rows, func(i int) int { return i % 2 }))
	if accuracy := model.Training().HeldOut()[validate.Accuracy].Mean; accuracy != 1 || strings.Contains(remarks(model), "copies") {
		t.Errorf("the accuracy is %v, with the remarks %q", accuracy, remarks(model))
	}
}

// dated has two rows for each day, in the given order, and a target that drifts.
func dated(t *testing.T, order []int, more string) *table.Table {
	t.Helper()
	text, x := "day,x,y,step,other\n", noise(1, len(order))
	for _, i := range order {
		day := time.Date(2024, 1, 1+i/2, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		text += fmt.Sprintf("%s,%v,%v,%d,%s\n", day, x[i], x[i]+float64(i*i)/100, i/2, more)
	}
	return csvTable(t, text)
}

func TestTimeOrderIsThatOfTheDates(t *testing.T) {
	shuffled := rand.New(rand.NewPCG(1, 1)).Perm(80)
	scores := func(order []int, scheme string) []float64 {
		data, o := dated(t, order, "a"), by(scheme, nadir.Options{Features: []string{"day", "x"}})
		nested, chosen := must(nadir.CrossValidate(t.Context(), data, o)), must(nadir.Fit(t.Context(), data, o)).Training()
		if o.L2 = new(0.1); nested.Scheme.Column == "" || chosen.Validation.Scheme.Column == "" {
			t.Errorf("%s became %v and %v", scheme, nested.Scheme, chosen.Validation.Scheme)
		}
		f := must(nadir.HoldOut(t.Context(), data, o, 0.25))
		return []float64{nested.Scores[validate.MSE].Mean, chosen.HeldOut()[validate.MSE].Mean, must(f.HeldOutLoss(t.Context(), f.Start))}
	}
	want := scores(slices.Sorted(slices.Values(shuffled)), "time:3")
	for _, scheme := range []string{"time:3", "time:day:3", "time:step:3"} {
		near(t, scheme, scores(shuffled, scheme), want, 1e-6)
	}
	// The first split learns from a single day.
	if few := must(nadir.CrossValidate(t.Context(), dated(t, []int{0, 1, 2, 3, 4, 5}, "a"), by("time:5", nadir.Options{}))); few.Splits != 2 {
		t.Errorf("three days make %d splits", few.Splits)
	}
	for says, scheme := range map[string]string{"several columns: day, other": "time", "the same time": "time:other", `no column "when"`: "time:when"} {
		if _, err := nadir.Fit(t.Context(), dated(t, shuffled, "2020-02-02"), by(scheme, nadir.Options{})); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v, want %q", scheme, err, says)
		}
	}
}

// CrossValidate makes the same splits, and scores each by a fit of its own.
func TestTheHeldOutScoreIsThatOfEveryHeldOutRow(t *testing.T) {
	const rows = 120
	signal, scatter, wild := noise(1, rows), noise(2, rows), noise(3, rows)
	wild[7] = 60
	amount := func(i int) float64 { return math.Round(math.Exp(1 + signal[i]/2 + scatter[i]/3)) }
	class := func(i int) float64 { return float64(min(max(int(signal[i]+scatter[i]), 0), 1)) }
	lone := func(i int) float64 { return class(i) + 2*float64(i/(rows-1)) }
	for name, c := range map[string]struct {
		options nadir.Options
		y       func(int) float64
	}{
		"a wild cell":   {nadir.Options{Model: linear.LeastSquares}, amount},
		"huber":         {nadir.Options{Model: linear.Huber}, amount},
		"poisson":       {nadir.Options{Model: linear.Poisson}, amount},
		"the 1se rule":  {nadir.Options{Model: linear.LeastSquares, Mix: 0.5, OneStandardError: true}, amount},
		"class weights": {nadir.Options{ClassWeights: map[string]float64{"1": 5}}, class},
		"svm":           {nadir.Options{Model: linear.SVM}, class},
		"a lone class":  {nadir.Options{Model: linear.Softmax}, lone},
	} {
		columns := []table.Column{table.Numbers("signal", signal), table.Numbers("wild", wild), table.Numbers("y", generate(rows, c.y))}
		o := c.options
		o.Terms = nadir.Lines
		training := fit(t, o, columns...).Training()
		o.Target, o.L1, o.L2, o.OneStandardError = "y", &training.L1, &training.L2, false
		got, want := training.HeldOut(), crossValidate(t, o, columns...).Scores
		for metric, score := range want {
			near(t, name+": "+string(metric), []float64{got[metric].Mean}, []float64{score.Mean}, 5e-3)
		}
	}
}

func TestScoresKeepWhatProbabilitiesAndRatesRoundAway(t *testing.T) {
	evaluate := func(m *nadir.Model, x, y []float64) validate.Scores {
		return must(m.Evaluate(t.Context(), must(table.New(table.Numbers("x", x), table.Numbers("y", y))))).Scores
	}
	eight := evaluate(fit(t, unpenalised, table.Numbers("x", eightX), eightY), []float64{1000, 1001, 1002, 1003}, []float64{0, 0, 1, 1})
	poisson := fit(t, nadir.Options{Model: linear.Poisson, L2: new(0.0)}, table.Numbers("x", []float64{0, 1, 2, 3}), table.Numbers("y", []float64{1, 2, 4, 8}))
	near(t, "AUC, log loss and deviance",
		[]float64{eight[validate.AUC], eight[validate.LogLoss], evaluate(poisson, []float64{4, -2000}, []float64{16, 1})[validate.Deviance]},
		[]float64{1, 1000 * math.Log(3), 2000*math.Ln2 - 1}, 1e-4)
}

func TestATotalOfOtherColumnsIsRemarkedOn(t *testing.T) {
	a, b := noise(1, 100), noise(2, 100)
	columns := []table.Column{
		table.Numbers("casual", a), table.Numbers("weather", noise(3, 100)), table.Numbers("registered", b),
		table.Numbers("y", generate(100, func(i int) float64 { return a[i] + b[i] })),
	}
	const says = "together all but give away y: casual, registered."
	o := nadir.Options{Target: "y", L2: new(0.1)}
	if printed, nested := remarks(fit(t, o, columns...)), fmt.Sprint(crossValidate(t, o, columns...).Remarks); !strings.Contains(printed, says) || !strings.Contains(nested, says) {
		t.Errorf("fit says %q, and cv %q", printed, nested)
	}
}
