package nadir_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

func TestHeldOutPredictionsScoreAsCrossValidationDoes(t *testing.T) {
	// With more columns than rows the training rows are fitted all but exactly.
	data, o := must(table.New(needles()...)), nadir.Options{Target: "y", L2: new(1e-3)}
	model := must(nadir.Fit(t.Context(), data, o))
	held := must(model.HeldOut(t.Context(), data, o))
	if len(held.Y) != 60 || held.Splits != 10 || held.Fitted != 10 {
		t.Errorf("%d rows from %d of %d splits", len(held.Y), held.Fitted, held.Splits)
	}
	mse := held.Score(validate.MSE)[validate.MSE]
	near(t, "the error", []float64{mse}, []float64{must(nadir.CrossValidate(t.Context(), data, o)).Scores[validate.MSE].Mean}, 1e-3)
	if seen := must(model.Evaluate(t.Context(), data)).Scores[validate.MSE]; mse < 1000*seen {
		t.Errorf("the error is %v held out, and %v in training", mse, seen)
	}
}

func TestHeldOutKeepsToTimeOrderAndStopsWhenItHasEnough(t *testing.T) {
	const rows = 90_000
	data := must(table.New(table.Numbers("y", generate(rows, func(i int) float64 { return float64(i) + 0.5 })), table.Numbers("x", noise(1, rows))))
	o := nadir.Options{Target: "y", L2: new(1.0)}
	model := must(nadir.Fit(t.Context(), data, o))
	o.Scheme = validate.Scheme{Kind: validate.TimeOrdered, Count: 2}
	held := must(model.HeldOut(t.Context(), data, o))
	if held.Fitted != 1 || floats.Min(held.Y) < 60_000 || math.Abs(held.Values[0]-30_000) > 500 {
		t.Errorf("%d splits predict %v for rows from %v", held.Fitted, held.Values[0], floats.Min(held.Y))
	}
}

func TestANetworkIsScoredByTheRowsThatStoppedItUnlessItMayHaveSeenThem(t *testing.T) {
	data := must(table.New(table.Numbers("y", noise(1, 3000)), table.Numbers("x", noise(2, 3000))))
	o := nadir.Options{Target: "y", Architecture: nadir.Architecture{Hidden: []int{2}}}
	o.Tuning.Epochs = 2
	first := must(nadir.Fit(t.Context(), data, o))
	if held := must(first.HeldOut(t.Context(), data, o)); !held.EarlyStop || len(held.Y) != first.Training().EarlyStop.Rows {
		t.Errorf("%d rows from %d splits", len(held.Y), held.Fitted)
	}
	o.AllRows = true
	o.Init, o.AllRows = must(nadir.Fit(t.Context(), data, o)), false
	if held := must(must(nadir.Fit(t.Context(), data, o)).HeldOut(t.Context(), data, o)); held.EarlyStop || held.Fitted != 1 {
		t.Errorf("from a saved model, %d rows from %d splits", len(held.Y), held.Fitted)
	}
}

func TestTrailsFollowThePath(t *testing.T) {
	data, o := must(table.New(needles()...)), nadir.Options{Target: "y", Mix: 0.5, OneStandardError: true, KeepPath: true}
	model := must(nadir.Fit(t.Context(), data, o))
	n := len(model.Used()) + 2
	trails := must(model.Trails(t.Context(), data, o, n))
	if len(trails) != n || trails[0].Feature != 0 || trails[1].Feature != 1 {
		t.Fatalf("%d trails, starting with %v", len(trails), trails[:2])
	}
	for _, trail := range trails {
		column := noise(100+uint64(trail.Feature), 60)
		floats.AddConst(-floats.Sum(column)/60, column)
		want := make([]float64, len(model.Path()))
		for i, point := range model.Path() {
			for _, c := range point.Coef {
				if c.Feature == trail.Feature {
					want[i] = c.Value * floats.Norm(column, 2) / math.Sqrt(60)
				}
			}
		}
		near(t, "a trail", trail.Values, want, 5e-3)
	}
}
