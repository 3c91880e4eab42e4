package nadir_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/table"
)

func predictedValues(t *testing.T, m *nadir.Model, columns ...table.Column) (values []float64) {
	t.Helper()
	predictions, _, err := m.Predict(t.Context(), must(table.New(columns...)))
	for _, p := range must(predictions, err) {
		values = append(values, p.Value)
	}
	return values
}

func TestWithNoInterceptTheFirstCategoryKeepsEveryLevel(t *testing.T) {
	g, h := table.Texts("g", strings.Fields("a a b b")), table.Texts("h", strings.Fields("p q p q"))
	m := fit(t, nadir.Options{Model: linear.LeastSquares, L2: new(0.0), NoIntercept: true},
		g, h, table.Numbers("y", []float64{100, 103, 110, 113}))
	coef, _ := m.Coefficients()
	near(t, fmt.Sprint(m.Features()), coef[0], []float64{100, 110, 3}, 1e-9)
}

// With an intercept and squared loss, the levels' weighted mean effect gives the target's weighted mean.
func TestAnUnknownOrBlankLevelGetsTheMeanEffect(t *testing.T) {
	plan := table.Texts("plan", strings.Fields("a b b c c c"))
	y, w := table.Numbers("y", []float64{150, 59, 61, 30, 31, 32}), table.Numbers("w", []float64{0.5, 1, 1, 2.5, 2.5, 2.5})
	for name, o := range map[string]nadir.Options{
		"no penalty": {L2: new(0.0)}, "no intercept": {L2: new(0.0), NoIntercept: true}, "ridge": {L2: new(0.01)}, "lasso": {L1: new(0.5)},
	} {
		for weights, want := range map[string]float64{"": 60.5, "w": 42.75} {
			o.Model, o.Weights, o.Features = linear.LeastSquares, weights, []string{"plan"}
			m := must(nadir.Read(bytes.NewReader(written(fit(t, o, plan, y, w)))))
			got := predictedValues(t, m, table.Texts("plan", []string{"d", ""}))
			for _, cell := range []any{"d", nil} {
				got = append(got, must(m.PredictRecord(map[string]any{"plan": cell})).Value)
			}
			near(t, name+" "+weights, got, slices.Repeat([]float64{want}, 4), 1e-4)
		}
	}
}

func TestAFitWithNoFeaturesIsTheIntercept(t *testing.T) {
	y := table.Numbers(table.Label, slices.Repeat([]float64{1, 1, 1, 0}, 5))
	id := table.Numbers("id", generate(20, func(i int) float64 { return float64(i) }))
	for _, data := range []*table.Table{
		must(table.New(y)), must(table.New(id, y)), must(table.FromMatrix(must(matrix.NewDense[float64](20, 0, nil)), y)),
	} {
		for _, o := range []nadir.Options{{}, {Mix: 1}, {L2: new(0.0)}, {L2: new(1.0)}, {L1: new(1.0)}} {
			o.Target = table.Label
			m := must(nadir.Read(bytes.NewReader(written(must(nadir.Fit(t.Context(), data, o))))))
			predictions, _, err := m.Predict(t.Context(), data)
			near(t, "probabilities", must(predictions, err)[19].Probabilities, []float64{0.25, 0.75}, 1e-9)
			near(t, "accuracy", []float64{must(nadir.CrossValidate(t.Context(), data, o)).Scores["accuracy"].Mean}, []float64{0.75}, 1e-9)
			if remarks := fmt.Sprint(m.Training().Remarks); !strings.Contains(remarks, "intercept alone") {
				t.Errorf("the remarks are %s", remarks)
			}
		}
		for _, o := range []nadir.Options{{NoIntercept: true}, {Architecture: hidden(2)}} {
			o.Target = table.Label
			if _, err := nadir.Fit(t.Context(), data, o); err == nil || !strings.Contains(err.Error(), "no column is left") {
				t.Errorf("got %v", err)
			}
		}
	}
}

func TestAnEmptyColumnIsRefusedIfThatIsNoChance(t *testing.T) {
	const rows = 200
	blanks := func(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }
	x := noise(1, rows)
	columns := map[string][]float64{
		"full": x, "unused": make([]float64, rows), "y": x,
		"gappy": append(blanks(80), noise(2, 120)...), "rare": append(blanks(150), noise(3, 50)...),
	}
	with := func(empty string, n int) *table.Table {
		var all []table.Column
		for _, name := range []string{"full", "gappy", "rare", "unused", "y"} {
			values := columns[name][rows-n:]
			if name == empty {
				values = blanks(n)
			}
			all = append(all, table.Numbers(name, values))
		}
		return must(table.New(all...))
	}
	m := must(nadir.Fit(t.Context(), with("", rows), nadir.Options{Target: "y", L2: new(0.1)}))
	for _, c := range []struct {
		column  string
		rows    int
		refused bool
	}{{"full", 9, false}, {"full", 10, true}, {"gappy", 12, false}, {"gappy", 20, true}, {"rare", 200, false}, {"unused", 50, false}} {
		_, notes, predicting := m.Predict(t.Context(), with(c.column, c.rows))
		_, evaluating := m.Evaluate(t.Context(), with(c.column, c.rows))
		for _, err := range []error{predicting, evaluating} {
			if (err != nil) != c.refused || !strings.Contains(fmt.Sprint(err, notes), c.column) {
				t.Errorf("%+v: got %v and the notes %v", c, err, notes)
			}
		}
	}
}

func TestASplitIsNotRefusedForAnEmptyColumn(t *testing.T) {
	x := append(noise(1, 50), slices.Repeat([]float64{math.NaN()}, 50)...)
	got := crossValidate(t, by("time:1", nadir.Options{L2: new(0.1)}), table.Numbers("x", x), table.Numbers("y", noise(2, 100)))
	if mse := got.Scores["mse"].Mean; !(mse > 0) {
		t.Errorf("the mean squared error is %v", mse)
	}
}
