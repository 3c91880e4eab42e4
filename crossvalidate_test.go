package nadir_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

func by(scheme string, o nadir.Options) nadir.Options {
	o.Target, o.Scheme = "y", must(validate.ParseScheme(scheme))
	return o
}

func crossValidate(t *testing.T, o nadir.Options, columns ...table.Column) *nadir.CrossValidation {
	t.Helper()
	result, err := nadir.CrossValidate(t.Context(), must(table.New(columns...)), o)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestASplitScoresAsFitAndEvaluateDo(t *testing.T) {
	x, e := noise(1, 60), noise(2, 60)
	y := table.Numbers("y", generate(60, func(i int) float64 { return x[i] + e[i] }))
	x[5], x[50] = math.NaN(), math.NaN()
	data := must(table.New(y, table.Numbers("x", x),
		table.Texts("kind", slices.Concat(slices.Repeat([]string{"a", "b"}, 25), slices.Repeat([]string{"late"}, 10))),
		table.Numbers("w", generate(60, func(i int) float64 { return float64(1 + i%4) }))))
	split := must(validate.Scheme{Kind: validate.TimeOrdered, Count: 1}.Split(validate.Rows{Count: 60}))[0]
	for _, o := range []nadir.Options{{Weights: "w"}, {Weights: "w", L2: new(0.0)}} {
		got := must(nadir.CrossValidate(t.Context(), data, by("time:1", o)))
		model := must(nadir.Fit(t.Context(), data.Select(split.Train), by("time", o)))
		for metric, want := range must(model.Evaluate(t.Context(), data.Select(split.Test))).Scores {
			near(t, string(metric), []float64{got.Scores[metric].Mean}, []float64{want}, 1e-12)
			if !math.IsNaN(got.Scores[metric].StdErr) {
				t.Errorf("one split has a standard error: %v", got.Scores)
			}
		}
	}
}

// Each patient's rows are nearly the same, and the targets are noise: there is nothing to learn but who is who.
func TestGroupsAreKeptApartOutsideAndInside(t *testing.T) {
	copies := func(seed uint64) []float64 { return slices.Repeat(noise(seed, 24), 5) }
	columns := []table.Column{table.Numbers("y", copies(99)), table.Numbers("patient", copies(98)), table.Numbers("visit", noise(97, 120))}
	for j := range 30 {
		columns = append(columns, table.Numbers(fmt.Sprint("x", j), copies(uint64(j))))
	}
	leaky := crossValidate(t, by("kfold:4", nadir.Options{}), columns...)
	honest := crossValidate(t, by("group:patient:4", nadir.Options{}), columns...)
	if leaky.Scores[validate.R2].Mean < 0.9 || honest.Scores[validate.R2].Mean > 0.2 || honest.L2[0] < 0.01 {
		t.Errorf("mixed: %+v\ngrouped: %+v", leaky, honest)
	}
	if model := fit(t, by("group:patient:4", nadir.Options{}), columns...); slices.Contains(model.Features(), "patient") || model.Training().L2 < 0.01 {
		t.Errorf("features %v, l2 %v", model.Features(), model.Training().L2)
	}
}

func TestLeaveOneOutInClosedFormIsTheSameAsRefitting(t *testing.T) {
	const rows = 30
	x, gaps := noise(3, rows), noise(4, rows)
	x[7], gaps[2] = 40, math.NaN()
	columns := []table.Column{
		table.Numbers("x", x), table.Numbers("y", noise(5, rows)), table.Numbers("offset", noise(6, rows)),
		table.Numbers("w", generate(rows, func(i int) float64 { return float64(1 + i%4) })),
		table.Numbers("spike", generate(rows, func(i int) float64 { return float64(i / (rows - 1)) })),
		table.Texts("kind", slices.Concat([]string{"rare"}, slices.Repeat([]string{"a", "b"}, rows)[:rows-1])),
	}
	for name, o := range map[string]nadir.Options{
		"standardised": {L2: new(0.3)},
		"as it is":     {L2: new(0.3), Standardize: new(false)},
		"weighted":     {L2: new(0.3), Weights: "w", Offset: "offset"},
		"no intercept": {L2: new(0.3), NoIntercept: true},
		"no penalty":   {L2: new(0.0), Weights: "w"},
		"imputed":      {L2: new(0.3), Features: []string{"x", "gaps"}},
	} {
		columns := columns
		if o.Features != nil {
			columns = append(slices.Clip(columns), table.Numbers("gaps", gaps))
		}
		o.Tol = 1e-15
		got, want := crossValidate(t, by("leave-out:1", o), columns...), crossValidate(t, by("kfold:30", o), columns...)
		for _, metric := range want.Metrics {
			g, w := got.Scores[metric], want.Scores[metric]
			near(t, name+" "+string(metric), []float64{g.Mean, g.StdErr}, []float64{w.Mean, w.StdErr}, 1e-7)
		}
	}
	near(t, "the path", curve(fit(t, by("leave-out:1", nadir.Options{}), columns...)), curve(fit(t, by("kfold:30", nadir.Options{}), columns...)), 1e-4)
}

func TestTheClosedFormTakesMoreRowsThanRefittingMay(t *testing.T) {
	const rows = 10_000
	columns := []table.Column{table.Numbers("x", noise(7, rows)), table.Numbers("y", noise(8, rows))}
	got := crossValidate(t, by("leave-out:1", nadir.Options{L2: new(0.1)}), columns...)
	if got.Splits != rows || math.Abs(got.Scores[validate.MSE].Mean-1) > 0.05 {
		t.Errorf("got %+v", got)
	}
	gaps := table.Numbers("gaps", append(noise(9, rows-1), math.NaN()))
	_, err := nadir.Fit(t.Context(), must(table.New(append(columns, gaps)...)), by("leave-out:1", nadir.Options{}))
	if err == nil || !strings.Contains(err.Error(), "has to refit") {
		t.Errorf("with a missing cell: %v", err)
	}
}

func TestAClassThatTrainingLacks(t *testing.T) {
	x := table.Numbers("x", noise(9, 12))
	// Six rows to learn from and three classes give a class that they lack 1/9.
	for want, y := range map[float64]string{
		-math.Log(1.0 / 9):                          "b c b c b c a a a a a a",
		-math.Log(1.0/9)*4/6 - math.Log(7.0/9)*2/6:  "b b b b b b a a c c b b",
		-math.Log(1.0/9)*4/6 - math.Log(8.0/27)*2/6: "2 10 10 2 10 10 x x x x 2 2",
	} {
		got := crossValidate(t, by("time:1", nadir.Options{L2: new(1e12)}), x, table.Texts("y", strings.Fields(y)))
		near(t, y, []float64{got.Scores[validate.LogLoss].Mean, float64(got.Lacking)}, []float64{want, 1}, 1e-6)
	}

	// No earlier rows have both classes, so nothing can choose the penalty.
	got := crossValidate(t, by("time:1", nadir.Options{}), x, table.Texts("y", strings.Fields("a a a a a b a a a a a a")))
	near(t, "by shares", []float64{got.Scores[validate.LogLoss].Mean, float64(got.Unfitted)}, []float64{-math.Log(5.0 / 6), 1}, 1e-12)

	alone := table.Texts("y", strings.Fields("a b b b b b b c c c c c"))
	if got := crossValidate(t, by("kfold:4", nadir.Options{}), x, alone); got.Lacking != 1 || math.IsNaN(got.Scores[validate.AUC].Mean) {
		t.Errorf("a class of one row: %+v", got)
	}
}

func TestEverySchemeChoosesAPenaltyThoughAClassComesLate(t *testing.T) {
	x := noise(10, 24)
	y := generate(24, func(i int) float64 { return float64(1 + i%2) })
	for i := range x {
		if i >= 20 {
			y[i] = 0
		}
		x[i] += 4 * y[i]
	}
	columns := []table.Column{table.Numbers("x", x), table.Numbers("y", y), table.Numbers("g", generate(24, func(i int) float64 { return float64(i / 6) }))}
	for _, scheme := range []string{"plain:3", "holdout", "shuffle:3:0.25", "leave-out:1", "time:3", "group:g:4"} {
		model := fit(t, by(scheme, nadir.Options{Model: linear.Softmax, Features: []string{"x"}}), columns...)
		if loss, baseline := heldOut(model); !(loss < 0.8*baseline) {
			t.Errorf("%s: %v against a baseline of %v", scheme, loss, baseline)
		}
	}
}

func TestOptionsMayNameWhatASplitLacks(t *testing.T) {
	o := by("time:1", nadir.Options{
		L2: new(1e12), ClassWeights: map[string]float64{"late": 2, "b": 3},
		Factors: map[string]float64{"kind=new": 0}, Bounds: map[string]nadir.Interval{"kind=new": {Upper: 1}},
	})
	got := crossValidate(t, o, table.Texts("kind", strings.Fields("p p q q new p q p")), table.Texts("y", strings.Fields("a b a b late b b b")))
	near(t, "log loss", []float64{got.Scores[validate.LogLoss].Mean}, []float64{-(math.Log(1.0/7) + 3*math.Log(6.0/7*0.75)) / 4}, 1e-6)
}

func TestASplitMayLackAColumnsWordsOrAllItsCells(t *testing.T) {
	x, y, gap := table.Numbers("x", noise(20, 8)), table.Numbers("y", noise(21, 8)), math.NaN()
	mse := func(o nadir.Options, columns ...table.Column) []float64 {
		o.L2 = new(0.1)
		return []float64{crossValidate(t, by("time:1", o), append(columns, x, y)...).Scores[validate.MSE].Mean}
	}
	near(t, "levels that begin as numbers",
		mse(nadir.Options{}, table.Texts("code", strings.Fields("1 2 1 2 u v u 1"))),
		mse(nadir.Options{}, table.Texts("code", strings.Fields("p q p q u v u p"))), 1e-12)
	late := table.Numbers("late", []float64{gap, gap, gap, gap, 1, 2, 1, 2})
	for _, o := range []nadir.Options{{}, {Features: []string{"late", "x"}}, {Categorical: []string{"late"}}} {
		near(t, "a column that begins empty", mse(o, late), mse(nadir.Options{}), 1e-12)
	}
}

func TestEveryFamilyAndPenaltyCrossValidates(t *testing.T) {
	x, e := noise(15, 30), noise(16, 30)
	y := generate(30, func(i int) float64 { return 1.5 + math.Copysign(0.5, 3*x[i]+e[i]) })
	for _, family := range linear.Families() {
		columns := []table.Column{table.Numbers("x", x), table.Numbers("y", y)}
		if family == linear.Shares {
			columns[1] = table.Numbers("y", generate(30, func(i int) float64 { return y[i] - 1 }))
		}
		for _, mix := range []float64{0, 1} {
			got := crossValidate(t, by("kfold:2", nadir.Options{Model: family, Mix: mix, Validating: nadir.Validating{Folds: 3}}), columns...)
			skilled := got.Scores[validate.MAE].Mean < 0.45 // a half is no skill
			if family.Classifies() {
				skilled = got.Scores[validate.Accuracy].Mean > 0.75
			}
			if !skilled || (got.L1[1] > 0) != (mix > 0) || !got.Chosen {
				t.Errorf("%s, mix %v: %+v", family, mix, got)
			}
		}
	}
}

func TestTheUsersMetricChoosesThePenalty(t *testing.T) {
	x, e := noise(11, 80), noise(12, 80)
	columns := []table.Column{table.Numbers("x", x), table.Numbers("junk", noise(13, 80)), table.Numbers("y", generate(80, func(i int) float64 { return math.Copysign(1, x[i]+e[i]) }))}
	for _, metric := range []validate.Metric{validate.Accuracy, validate.AUC} {
		v := fit(t, nadir.Options{Validating: nadir.Validating{Metric: metric}}, columns...).Training().Validation
		for _, point := range v.Points {
			if best := v.Points[v.Best].Scores[metric].Mean; !(point.Scores[metric].Mean <= best+1e-4) || v.Metric != metric {
				t.Errorf("%s: chose %v over %v", metric, best, point)
			}
		}
	}
}

func TestCrossValidationRefusesAndStops(t *testing.T) {
	data := must(table.New(
		table.Numbers("x", noise(14, 40)), table.Texts("y", slices.Repeat([]string{"a", "b"}, 20)),
		table.Texts("g", append(slices.Repeat([]string{"p"}, 39), ""))))
	for says, o := range map[string]nadir.Options{
		"658008 splits":                          by("leave-out:5", nadir.Options{}),
		"row 40, column g: the group is missing": by("group:g", nadir.Options{}),
		`no metric "mae"`:                        by("kfold", nadir.Options{Validating: nadir.Validating{Metric: validate.MAE}}),
	} {
		if _, err := nadir.CrossValidate(t.Context(), data, o); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := nadir.CrossValidate(ctx, data, nadir.Options{Target: "y", Progress: func(string) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("interrupted: %v", err)
	}
}
