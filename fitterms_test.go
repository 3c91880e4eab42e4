package nadir_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/additive"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/read"
	"github.com/nadir/nadir/validate"
)

// jitter stands in for noise in row i.
func jitter(i int) float64 { return math.Sin(float64(7 * i * i)) }

// fitCurve fits y to one column x, and returns the prediction as a function of its cell.
func fitCurve(t *testing.T, rows int, row func(i int) (x any, y float64), o nadir.Options) (*nadir.Model, func(x any) float64) {
	t.Helper()
	xs, ys := make([]string, rows), make([]float64, rows)
	for i := range rows {
		var x any
		if x, ys[i] = row(i); x != nil {
			xs[i] = fmt.Sprint(x)
		}
	}
	path, text := filepath.Join(t.TempDir(), "rows.csv"), "x,y\n"
	for i, x := range xs {
		text += fmt.Sprintf("%s,%v\n", x, ys[i])
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	data, err := read.File(t.Context(), path, read.Options{})
	if err != nil {
		t.Fatal(err)
	}
	o.Target = "y"
	m, err := nadir.Fit(t.Context(), data, o)
	if err != nil {
		t.Fatal(err)
	}
	return m, func(x any) float64 {
		p, err := m.PredictRecord(map[string]any{"x": x})
		if err != nil {
			t.Fatal(err)
		}
		return p.Value
	}
}

func TestTermsFollowTheShape(t *testing.T) {
	start := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	stamp := func(hours int) string { return start.Add(time.Duration(hours) * time.Hour).Format(time.DateTime) }
	type within = [2]float64
	for name, c := range map[string]struct {
		rows int
		row  func(i int) (any, float64)
		want map[any]within
	}{
		"mostly zeros": {1000, func(i int) (any, float64) {
			x := float64(max(i-899, 0)) / 10
			return x, math.Sin(x) + 0.1*jitter(i)
		}, map[any]within{0: {-0.1, 0.1}, 1.5: {0.9, 1.1}, 4.7: {-1.1, -0.9}, 7.9: {0.9, 1.1}}},
		"beyond the data": {500, func(i int) (any, float64) {
			x := float64(i) / 499
			return x, 10 + 5*x*x + 0.05*jitter(i)
		}, map[any]within{1: {14.9, 15.1}, 1.001: {14.9, 15.1}, 2: {14.9, 25.5}, 1e9: {14.9, 106}}},
		"blanks": {700, func(i int) (any, float64) {
			if i%7 == 0 {
				return nil, 5
			}
			return float64(i) / 700 * 6, math.Cos(float64(i) / 700 * 6)
		}, map[any]within{nil: {4.99, 5.01}, 3: {-1, -0.98}}},
		"a code for unknown": {600, func(i int) (any, float64) {
			if i%9 == 0 {
				return -999, 7 + 0.1*jitter(i)
			}
			return float64(i) / 600, float64(i)/200 - 1 + 0.1*jitter(i)
		}, map[any]within{-999: {6.9, 7.1}, 0.5: {0.45, 0.55}, 1.5: {3.4, 3.6}}},
		"a wild cell": {600, func(i int) (any, float64) {
			x := float64(max(i-400, 0)) / 200
			if i == 0 {
				return 9999, 0
			}
			return x, 3*x + 0.1*jitter(i)
		}, map[any]within{0: {-0.1, 0.1}, 0.5: {1.4, 1.6}}},
		"time of day": {60 * 24, func(i int) (any, float64) {
			return stamp(i), 10*math.Sin(2*math.Pi*float64(i)/24) + 0.1*jitter(i)
		}, map[any]within{stamp(61*24 - 1): {-2.69, -2.49}, stamp(61 * 24): {-0.1, 0.1}}},
		"part of a year": {244, func(i int) (any, float64) {
			return stamp(24 * i), math.Sin(2*math.Pi*float64(i)/365) + 0.05*jitter(i)
		}, map[any]within{stamp(24 * 280): {-0.95, 1.05}, stamp(24 * 360): {-0.95, 1.05}}},
	} {
		m, predict := fitCurve(t, c.rows, c.row, nadir.Options{})
		if gap := m.Training().Gap; gap == nil || *gap > 1e-9 {
			t.Errorf("%s: the fit is not proven", name)
		}
		for x, want := range c.want {
			if got := predict(x); !(got >= want[0] && got <= want[1]) {
				t.Errorf("%s: at %v it predicts %v, want %v", name, x, got, want)
			}
		}
	}
}

func TestMonotoneCountsNeverFall(t *testing.T) {
	counts := []float64{1, 4, 2, 6, 5, 9}
	o := nadir.Options{Model: linear.Poisson}
	o.Monotone = map[string]additive.Direction{"x": additive.Up}
	_, predict := fitCurve(t, 300, func(i int) (any, float64) { return 1 + i%6, counts[i%6] }, o)
	for x := -10.0; x < 20; x += 0.1 {
		if predict(x+0.1) < predict(x)*(1-1e-12) {
			t.Fatalf("the prediction falls after %v", x)
		}
	}
	if predict(6) < 2*predict(2) {
		t.Errorf("the prediction goes only from %v to %v", predict(2), predict(6))
	}
}

func TestMonotoneIsRefusedUnderSoftmax(t *testing.T) {
	for _, target := range []string{"sign", "third"} {
		o := ofWavy(target, nadir.Options{Model: linear.Softmax})
		o.Monotone = map[string]additive.Direction{"b": additive.Up}
		if _, err := nadir.Fit(t.Context(), wavy(60), o); err == nil || !strings.Contains(err.Error(), "cannot hold under softmax") {
			t.Errorf("%s: got %v", target, err)
		}
	}
}

func TestAnAbsurdCellInAFormulaHasABoundedEffect(t *testing.T) {
	row := func(i int) (any, float64) { return float64(i) / 100, math.Pow(float64(i)/100, 3) + 0.05*jitter(i) }
	_, predict := fitCurve(t, 200, row, nadir.Options{Model: linear.LeastSquares, Add: []string{"x^3"}})
	near(t, "just beyond the data, and far beyond", []float64{predict(2.2), predict(1e9)}, []float64{10.65, 15.76}, 0.02)
}

func TestALogLinkIsChosenOnlyWhereItHelpsAndNoModelIsNamed(t *testing.T) {
	growing := func(i int) (any, float64) {
		return float64(i) / 100, math.Exp(float64(i)/100) * (1 + 0.2*jitter(i))
	}
	straight := func(i int) (any, float64) { return i, 10 + float64(i) + jitter(i) }
	for at, c := range []struct {
		row         func(int) (any, float64)
		named, want linear.Family
	}{
		{growing, "", linear.LogLinear}, {growing, nadir.Amounts, linear.LogLinear},
		{growing, linear.LeastSquares, linear.LeastSquares}, {straight, "", linear.LeastSquares},
	} {
		if m, _ := fitCurve(t, 400, c.row, nadir.Options{Model: c.named}); m.Family() != c.want {
			t.Errorf("case %d is %s, want %s", at, m.Family(), c.want)
		}
	}
}

func TestALineFollowsALongTailThatTheTargetsBearOut(t *testing.T) {
	row := func(i int) (any, float64) {
		x := 1000 / float64(1+i*i)
		return x, 3*x + 0.1*jitter(i) - 1
	}
	_, predict := fitCurve(t, 1000, row, nadir.Options{})
	near(t, "the tail", []float64{predict(1), predict(700), predict(1500)}, []float64{2, 2099, 4499}, 0.02)
}

func TestLinesOnThreeRowsAreNotShrunkAway(t *testing.T) {
	o := nadir.Options{Model: linear.LeastSquares}
	o.Terms = nadir.AutoTerms
	_, predict := fitCurve(t, 3, func(i int) (any, float64) { return i + 1, []float64{2.5, 4.1, 6.2}[i] }, o)
	near(t, "the slope", []float64{predict(3) - predict(2)}, []float64{1.85}, 0.05)
}

// noisyColumns has a target and some features, all of them noise.
func noisyColumns(seed uint64, rows, features int) []table.Column {
	columns := []table.Column{table.Numbers("y", noise(seed, rows))}
	for j := range features {
		columns = append(columns, table.Numbers(fmt.Sprint("x", j), noise(1000*seed+uint64(j), rows)))
	}
	return columns
}

func TestWideNoiseScoresAsAnInterceptDoes(t *testing.T) {
	for seed := range uint64(4) {
		if loss, baseline := heldOut(fit(t, nadir.Options{}, noisyColumns(1+seed, 60, 100)...)); loss > 1.03*baseline {
			t.Errorf("seed %d scores %v against a baseline of %v", seed, loss, baseline)
		}
	}
}

func TestRowsOfLittleWeightAreNotTakenForCases(t *testing.T) {
	for _, light := range []float64{1e-200, 1e-9} {
		weights := table.Numbers("w", generate(400, func(i int) float64 {
			if i%10 == 0 {
				return 1 / light
			}
			return light
		}))
		m := fit(t, nadir.Options{Weights: "w"}, append(noisyColumns(1, 400, 20), weights)...)
		if loss, baseline := heldOut(m); !(loss < 1.1*baseline) {
			t.Errorf("beside weights of %g, noise scores %v against a baseline of %v", light, loss, baseline)
		}
	}
}

func TestHubersDeltaMayBeBelowEveryResidual(t *testing.T) {
	row := func(i int) (any, float64) { return float64(i) / 100, float64(i)/50 + jitter(i) }
	_, predict := fitCurve(t, 100, row, nadir.Options{Model: linear.Huber, Delta: 1e-3})
	near(t, "the middle", []float64{predict(0.5)}, []float64{1}, 0.3)
}

// The stores' own levels swamp the curve in any one or two of them.
func TestManyRowsInFewGroupsAreSearchedByFolds(t *testing.T) {
	const rows, stores = 5500, 11
	x, store, y := make([]float64, rows), make([]float64, rows), make([]float64, rows)
	for i := range rows {
		x[i], store[i] = 3*jitter(i), float64(i%stores)
		y[i] = math.Sin(3*x[i]) + jitter(1+i%stores)
	}
	data := must(table.New(table.Numbers("x", x), table.Numbers("store", store), table.Numbers("y", y)))
	o := nadir.Options{Target: "y"}
	o.Scheme = validate.Scheme{Kind: validate.Grouped, Column: "store"}
	if v := must(nadir.Fit(t.Context(), data, o)).Training().Validation; v.Folds != 5 || !slices.Contains(v.Stages, additive.WithCurves) {
		t.Errorf("%d splits kept %v", v.Folds, v.Stages)
	}
}
