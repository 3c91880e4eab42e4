package nadir_test

import (
	"bytes"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

func hidden(units ...int) nadir.Architecture { return nadir.Architecture{Hidden: units} }

// saddle is a product, which no line can fit, in units that no learning rate suits.
func saddle(seed uint64, n int) *table.Table {
	a, b := noise(seed, n), noise(seed+1, n)
	return must(table.New(
		table.Numbers("a", generate(n, func(i int) float64 { return 1.7e12 + 1e6*a[i] })),
		table.Numbers("b", generate(n, func(i int) float64 { return 1e-5 * b[i] })),
		table.Numbers("y", generate(n, func(i int) float64 { return 5e6 + 1e5*a[i]*b[i] })),
	))
}

func TestANetworkLearnsFromRawColumns(t *testing.T) {
	model := must(nadir.Fit(t.Context(), saddle(1, 500), nadir.Options{Target: "y", Architecture: hidden(16)}))
	if r2 := must(model.Evaluate(t.Context(), saddle(3, 200))).Scores[validate.R2]; r2 < 0.7 {
		t.Errorf("R² is %v on new rows, after %+v", r2, model.Training())
	}
	if got := model.Training(); got.Gap != nil || got.Solver != linear.Adam || got.Rows != 450 || got.EarlyStop.Rows != 50 {
		t.Errorf("got %+v", got)
	}
	if saved := written(model); !bytes.Equal(written(must(nadir.Read(bytes.NewReader(saved)))), saved) {
		t.Error("the model is not the same once loaded")
	}
}

func TestLayersGiveANetworksScore(t *testing.T) {
	o := nadir.Options{Target: "y", Architecture: hidden(5, 3)}
	o.Tuning.Epochs = 3
	model, row := must(nadir.Fit(t.Context(), saddle(1, 60), o)), []float64{1.7e12 + 4e5, -2e-5}
	center, _ := model.Centers()
	x := generate(2, func(j int) float64 { return row[j] - center[j] })
	for _, layer := range model.Layers() {
		x = generate(len(layer.Bias), func(k int) float64 {
			z := layer.Bias[k]
			for j, weight := range layer.Weights[k] {
				z += weight * x[j]
			}
			if layer.Activation == "relu" {
				return max(z, 0)
			}
			return z
		})
	}
	near(t, "score", x, []float64{must(model.PredictRow(row)).Value}, 1e-12)
}

func TestTheLatestRowsStopANetworkInTimeOrder(t *testing.T) {
	data, o := saddle(1, 100), nadir.Options{Target: "y", Architecture: hidden(4)}
	o.Scheme.Kind, o.Tuning.Epochs = validate.TimeOrdered, 5
	model := must(nadir.Fit(t.Context(), data, o))
	latest := must(model.Evaluate(t.Context(), data.Select([]int{90, 91, 92, 93, 94, 95, 96, 97, 98, 99})))
	near(t, "error", []float64{model.Training().EarlyStop.Scores[validate.MSE].Mean}, []float64{latest.Scores[validate.MSE]}, 1e-12)
}

func TestTimeOrderHoldsOutNoRowsThatAFitWouldNot(t *testing.T) {
	for rows, solver := range map[int]linear.Solver{60: linear.Adam, 200: linear.LBFGS} {
		o := nadir.Options{Target: "y", Architecture: hidden(4), Solving: nadir.Solving{Solver: solver, MaxPasses: 5}}
		o.Scheme.Kind = validate.TimeOrdered
		if got := must(nadir.Fit(t.Context(), saddle(1, rows), o)).Training(); got.Rows != rows {
			t.Errorf("%s trained on %d of %d rows", solver, got.Rows, rows)
		}
	}
}

func TestANetworkDoesNotLearnFewRowsByHeart(t *testing.T) {
	noisyLine := func(seed uint64, n int) *table.Table { // a line explains half the variance
		a, e := noise(seed, n), noise(seed+1, n)
		columns := []table.Column{table.Numbers("y", generate(n, func(i int) float64 { return a[i] + e[i] })), table.Numbers("a", a)}
		for j, name := range []string{"b", "c", "d", "e", "f"} {
			columns = append(columns, table.Numbers(name, noise(seed+2+uint64(j), n)))
		}
		return must(table.New(columns...))
	}
	o := nadir.Options{Target: "y", Architecture: hidden(32)}
	model := must(nadir.Fit(t.Context(), noisyLine(1, 60), o))
	if r2 := must(model.Evaluate(t.Context(), noisyLine(11, 500))).Scores[validate.R2]; r2 < 0.3 || model.Training().L2 != 0.05 {
		t.Errorf("R² is %v on new rows, with l2 = %v", r2, model.Training().L2)
	}
	o.Scheme, o.Tuning.Epochs = must(validate.ParseScheme("kfold:2")), 1
	if got := must(nadir.CrossValidate(t.Context(), noisyLine(1, 120), o)).L2; got != [2]float64{0.05, 0.05} {
		t.Errorf("splits of 60 rows have l2 = %v", got)
	}
}

func TestAnAutoencoderFindsTheRowThatBreaksThePattern(t *testing.T) {
	a := generate(200, func(i int) float64 { return 2 * math.Sin(float64(i)) })
	b := slices.Clone(a)
	a[7], b[7] = 1.5, -1.5 // each is ordinary by itself
	data := must(table.New(table.Numbers("a", a), table.Numbers("b", b), table.Numbers("c", a)))
	for _, family := range []linear.Family{neural.Autoencoder, neural.ICA} {
		o := nadir.Options{Model: family, Architecture: nadir.Architecture{Sparsity: neural.NoSparsity}, Solving: nadir.Solving{Solver: linear.LBFGS}}
		model := must(nadir.Fit(t.Context(), data, o))
		predictions, _, err := model.Predict(t.Context(), data)
		errs, mean := make([]float64, len(predictions)), 0.0
		for i, p := range predictions {
			errs[i], mean = p.ReconstructionError, mean+p.ReconstructionError/200
		}
		if worst := slices.Index(errs, slices.Max(errs)); err != nil || worst != 7 || len(predictions[0].Codes) != 1 {
			t.Errorf("%s: the worst row is %d, and the first is %+v: %v", family, worst, predictions[0], err)
		}
		near(t, "error", []float64{must(model.Evaluate(t.Context(), data)).Scores[validate.MSE]}, []float64{mean}, 1e-12)
		if held := must(nadir.CrossValidate(t.Context(), data, o)).Scores[validate.MSE].Mean; held < mean/2 || held > 2*mean {
			t.Errorf("%s: the error is %v, and %v on held-out rows", family, mean, held)
		}
	}
}

func TestANetworkResumesToTheSameBytes(t *testing.T) {
	for _, o := range []nadir.Options{{Target: "species", Architecture: hidden(6)}, {Model: neural.Autoencoder}} {
		o.Tuning.Epochs = 10
		whole := new(shelf)
		want := must(whole.fit(t.Context(), penguinTable(t), o))
		rest := &shelf{from: whole.saved[4]}
		if got := must(rest.fit(t.Context(), penguinTable(t), o)); !bytes.Equal(written(got), written(want)) || len(rest.saved) != len(whole.saved)-4 {
			t.Errorf("after %d saves got %+v, want %+v", len(rest.saved), got.Training(), want.Training())
		}
	}
}

func TestANetworkStartsFromItsOwnModelWithColumnsMoved(t *testing.T) {
	for _, o := range []nadir.Options{{Target: "body_mass_g"}, {Model: neural.Autoencoder}, {Model: neural.ICA}} {
		o.Architecture, o.Tuning.Epochs = nadir.Architecture{Hidden: []int{4}, AllRows: true}, 5
		o.Features = []string{"island", "bill_depth_mm", "year"}
		o.Init = must(nadir.Fit(t.Context(), penguinTable(t), o))
		o.Features = []string{"year", "island", "bill_depth_mm"}
		f := must(nadir.Objective(t.Context(), penguinTable(t), o))
		near(t, "start", []float64{must(optimize.Evaluate(t.Context(), f.Problem, f.Start)).F}, []float64{o.Init.Training().Objective}, 1e-5)
		if names := f.Variables(); len(names) != len(f.Start) || names[0] != "year → unit 1.1" {
			t.Errorf("%d variables are named %v", len(f.Start), names)
		}
	}
}

func TestANewFeatureLeavesANetworksStartAsItWas(t *testing.T) {
	o := nadir.Options{Target: "species", Features: []string{"year", "bill_depth_mm"}, Architecture: nadir.Architecture{Hidden: []int{4}, AllRows: true}}
	o.Tuning.Epochs = 5
	o.Init, o.Features = must(nadir.Fit(t.Context(), penguinTable(t), o)), nil
	f := must(nadir.Objective(t.Context(), penguinTable(t), o))
	want := must(o.Init.Evaluate(t.Context(), penguinTable(t))).Scores[validate.LogLoss]
	if got := must(f.TrainingLoss(t.Context(), f.Start)); math.Abs(got-want) > 1e-9 {
		t.Errorf("the loss is %v and was %v", got, want)
	}
}

func TestDamagedNetworksAreRefused(t *testing.T) {
	sound := string(must(os.ReadFile("testdata/v1/network.json")))
	for says, change := range map[string][2]string{
		"layer 1 has":    {`"weights":[`, `"weights":[1,`},
		"something else": {`"bias":[`, `"bias":[null,`},
		"no activation":  {`"tanh"`, `"swish"`},
		"4 classes":      {`"classes":[`, `"classes":["0",`},
		"0 layers":       {`"layers"`, `"other"`},
	} {
		text := strings.Replace(sound, change[0], change[1], 1)
		if _, err := nadir.Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}
