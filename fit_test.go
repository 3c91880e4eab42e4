package nadir_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

var lines = nadir.Shaping{Terms: nadir.Lines}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func near(t *testing.T, what string, got, want []float64, tol float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(g, w float64) bool { return math.Abs(g-w) <= tol*max(1, math.Abs(w)) }) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func generate(n int, value func(i int) float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

func noise(seed uint64, n int) []float64 {
	rng := rand.New(rand.NewPCG(seed, 0))
	return generate(n, func(int) float64 { return rng.NormFloat64() })
}

func fit(t *testing.T, o nadir.Options, columns ...table.Column) *nadir.Model {
	t.Helper()
	o.Target = "y"
	model, err := nadir.Fit(t.Context(), must(table.New(columns...)), o)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// curve lists a model's penalties, each followed by its held-out loss.
func curve(m *nadir.Model) (values []float64) {
	v := m.Training().Validation
	for _, p := range v.Points {
		values = append(values, p.Penalty, p.Scores[v.Metric].Mean)
	}
	return append(values, m.Training().L2)
}

func heldOut(m *nadir.Model) (loss, baseline float64) {
	v := m.Training().Validation
	return v.Points[v.Best].Scores[v.Metric].Mean, v.Baseline[v.Metric].Mean
}

func TestTheTargetChoosesTheModel(t *testing.T) {
	cycle := func(values ...float64) table.Column {
		return table.Numbers("y", generate(80, func(i int) float64 { return values[i%len(values)] }))
	}
	words := func(values ...string) table.Column { return table.Texts("y", slices.Repeat(values, 80)[:80]) }
	for want, targets := range map[string][]table.Column{
		"logistic":               {cycle(0.5, 0.7), cycle(2, 10), words("no", "yes")},
		"softmax":                {words("a", "b", "c")},
		"linear":                 {cycle(1, 2, 3.5), cycle(generate(31, func(i int) float64 { return float64(2 * i) })...)},
		"classes or amounts":     {cycle(3, 5, 9), cycle(generate(40, func(i int) float64 { return float64(i + 1) })...)},
		"nothing to learn":       {cycle(5), words("yes")},
		"too many to be classes": {table.Texts("y", names(80))},
	} {
		for _, y := range targets {
			model, err := nadir.Fit(t.Context(), must(table.New(table.Numbers("x", noise(1, 80)), y)), nadir.Options{Target: "y", L2: new(1.0)})
			if err == nil && string(model.Family()) != want || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("%s, %s, …: got %v, want %s", y.Text(0), y.Text(1), err, want)
			}
		}
	}
}

func names(n int) []string {
	all := make([]string, n)
	for i := range all {
		all[i] = "name" + strings.Repeat("x", i)
	}
	return all
}

func TestCrossValidationFinishesOnAnAlmostConstantTarget(t *testing.T) {
	for _, c := range []struct {
		family    linear.Family
		most, odd float64
	}{
		{linear.LeastSquares, 5, 5}, {linear.LeastSquares, 5, 6}, {linear.Poisson, 5, 5},
		{linear.Poisson, 5, 6}, {linear.Poisson, 0, 1}, {linear.Logistic, 5, 6}, {linear.Softmax, 5, 6},
	} {
		y := append(slices.Repeat([]float64{c.most}, 29), c.odd)
		model := fit(t, nadir.Options{Model: c.family}, table.Numbers("x", noise(2, 30)), table.Numbers("y", y))
		if loss, _ := heldOut(model); !(loss < 1) {
			t.Errorf("%+v: the held-out loss is %v", c, loss)
		}
	}
}

func TestNoiseGetsNoCreditAndSignalGetsAll(t *testing.T) {
	var columns []table.Column
	for j := range 40 {
		columns = append(columns, table.Numbers("x"+strings.Repeat("'", j), noise(uint64(j), 60)))
	}
	if loss, baseline := heldOut(fit(t, nadir.Options{}, append(columns, table.Numbers("y", noise(99, 60)))...)); loss < 0.8*baseline || loss > 1.001*baseline {
		t.Errorf("noise scores %v against a baseline of %v", loss, baseline)
	}

	// The signal is the small difference of two timestamps, which only a tiny penalty lets through.
	start, duration := noise(3, 200), noise(4, 200)
	columns = []table.Column{
		table.Numbers("start", generate(200, func(i int) float64 { return 1.7e9 + 1e7*start[i] })),
		table.Numbers("end", generate(200, func(i int) float64 { return 1.7e9 + 1e7*start[i] + 1e3*duration[i] })),
		table.Numbers("y", generate(200, func(i int) float64 { return start[i] + duration[i] })),
	}
	for terms, most := range map[nadir.TermSet]float64{nadir.Lines: 1e-4, nadir.AutoTerms: 1e-3} { // whose least penalty is larger
		if loss, baseline := heldOut(fit(t, nadir.Options{Shaping: nadir.Shaping{Terms: terms}}, columns...)); loss > most*baseline {
			t.Errorf("%s: an exact relation scores %v against a baseline of %v", terms, loss, baseline)
		}
	}
}

func TestSparseAndDenseCopiesTakeTheSamePath(t *testing.T) {
	const rows, cols = 300, 30
	rng := rand.New(rand.NewPCG(5, 5))
	all, offsets, indices, values, y := make([]float64, rows*cols), []int64{0}, []int32{}, []float64{}, make([]float64, rows)
	for i := range rows {
		score := rng.NormFloat64()
		for j := range cols {
			if rng.IntN(8) == 0 {
				all[i*cols+j] = rng.ExpFloat64() * float64(1+j)
				indices, values = append(indices, int32(j)), append(values, all[i*cols+j])
				score += all[i*cols+j] * math.Sin(float64(j)) / 5
			}
		}
		offsets, y[i] = append(offsets, int64(len(values))), math.Copysign(1, score)
	}
	var curves [][]float64
	for _, x := range []matrix.Matrix{must(matrix.NewDense(rows, cols, all)), must(matrix.NewSparse(cols, offsets, indices, values))} {
		curves = append(curves, curve(must(nadir.Fit(t.Context(), must(table.FromMatrix(x, table.Numbers(table.Label, y))), nadir.Options{}))))
	}
	near(t, "penalties and losses", curves[1], curves[0], 1e-4)
}

func TestARowOfWeightZeroChangesNothing(t *testing.T) {
	x, y, weights := noise(6, 50), noise(7, 50), generate(50, func(i int) float64 { return float64(1 + i%3) })
	group := slices.Repeat([]string{"a", "b"}, 25)
	clean := []table.Column{table.Numbers("x", x), table.Texts("group", group), table.Numbers("y", y), table.Numbers("w", weights)}
	absurd := []table.Column{
		table.Numbers("x", slices.Concat([]float64{1e300}, x)), table.Texts("group", slices.Concat([]string{"z"}, group)),
		table.Numbers("y", slices.Concat([]float64{-1e300}, y)), table.Numbers("w", slices.Concat([]float64{0}, weights)),
	}
	want, got := fit(t, nadir.Options{Weights: "w"}, clean...), fit(t, nadir.Options{Weights: "w"}, absurd...)
	near(t, "penalties and losses", curve(got), curve(want), 0)
	if !slices.Equal(got.Features(), want.Features()) || got.Training().Skipped.ZeroWeight != 1 {
		t.Errorf("features %v, skipped %+v", got.Features(), got.Training().Skipped)
	}
	score := func(m *nadir.Model, columns []table.Column) []float64 {
		return []float64{must(m.Evaluate(t.Context(), must(table.New(columns...)))).Scores[validate.MSE]}
	}
	near(t, "score", score(got, absurd), score(want, clean), 0)
}

// Leave-one-out ridge on one standardised column, worked by hand for each fold.
func TestScalingIsLearnedInsideEachFold(t *testing.T) {
	x, y := []float64{1, 2, 4, 50, 3, 7}, []float64{1.5, 2, 3, 9, 2.5, 6}
	model := fit(t, nadir.Options{Validating: nadir.Validating{Folds: len(x)}, PathLength: 4, PathRatio: 1e-3}, table.Numbers("x", x), table.Numbers("y", y))
	for _, point := range model.Training().Validation.Points {
		want := 0.0
		for out := range x {
			var sx, sy, sxx, sxy float64
			for i := range x {
				if i != out {
					sx, sy, sxx, sxy = sx+x[i]/5, sy+y[i]/5, sxx+x[i]*x[i]/5, sxy+x[i]*y[i]/5
				}
			}
			miss := sy + (sxy-sx*sy)/(sxx-sx*sx)/(1+point.Penalty)*(x[out]-sx) - y[out]
			want += miss * miss / 6
		}
		near(t, "held-out error", []float64{point.Scores[validate.MSE].Mean}, []float64{want}, 1e-9)
	}
}

func TestAnUnpenalisedFitUsesCompleteRowsAndAReferenceLevel(t *testing.T) {
	model := fit(t, nadir.Options{L2: new(0.0)},
		table.Numbers("x", []float64{math.NaN(), 1, 2, 3, 4, 5}),
		table.Texts("g", []string{"a", "b", "b", "c", "c", ""}),
		table.Numbers("y", []float64{99, 2.5, 4.5, 9.5, 11.5, -99}))
	coef, intercept := model.Coefficients()
	near(t, "coefficients", append(coef[0], intercept...), []float64{2, 3, 0.5}, 1e-12)
	if !slices.Equal(model.Features(), []string{"x", "g=c"}) || model.Training().Skipped.Incomplete != 2 {
		t.Errorf("features %v, skipped %+v", model.Features(), model.Training().Skipped)
	}
}

func TestInterruptedCrossValidationGivesAModelThatSaysSo(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	data := must(table.New(table.Numbers("x", noise(8, 40)), table.Numbers("y", noise(9, 40))))
	model, err := nadir.Fit(ctx, data, nadir.Options{Target: "y", Progress: func(string) { cancel() }})
	if !errors.Is(err, context.Canceled) || model == nil || model.Training().Status != optimize.Interrupted || model.Training().Gap != nil {
		t.Errorf("got %v, %v", model, err)
	}
}

func TestOneRowFromManyGoroutinesAgreesWithATable(t *testing.T) {
	x, exposure := noise(10, 90), noise(11, 90)
	x[3] = math.NaN()
	group := slices.Repeat([]string{"a", "b", "c"}, 30)
	columns := []table.Column{
		table.Numbers("x", x), table.Texts("group", group), table.Numbers("exposure", exposure),
		table.Numbers("y", generate(90, func(i int) float64 { return float64(i%3 + i%2) })),
	}
	model := fit(t, nadir.Options{Model: linear.Poisson, Offset: "exposure", L2: new(0.01)}, columns...)
	want, _, err := model.Predict(t.Context(), must(table.New(columns...)))
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	for i := range x {
		running.Go(func() {
			got := must(model.PredictRecord(map[string]any{"x": x[i], "group": group[i], "exposure": exposure[i]}))
			near(t, "prediction", []float64{got.Value}, []float64{want[i].Value}, 1e-13)
		})
	}
	running.Wait()
	if _, err := model.PredictRecord(map[string]any{"x": 1, "group": "a"}); err == nil || !strings.Contains(err.Error(), "exposure") {
		t.Errorf("with no offset: %v", err)
	}
}
