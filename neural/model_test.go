package neural_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/neural"
)

func TestPredictions(t *testing.T) {
	eachKind(t, func(t *testing.T, o neural.Options) {
		t.Helper()
		data := awkward(o.Family, 150, 20)
		dense, sparse := thinned(data.X)
		data.X = sparse
		f := must(neural.NewFunction(t.Context(), data, o))
		x := plus(f.Start, 0.1, normal(4, len(f.Start)))
		m, b := f.Model(x), newByHand(data, o, f)
		var want []float64
		outputs := b.outputs(x)
		for i, row := range slices.Collect(slices.Chunk(outputs, len(outputs)/150)) {
			if data.Offsets != nil {
				row[0] += data.Offsets[i]
			}
			switch z := row[0]; o.Family.Base() {
			case linear.Logistic:
				row = []float64{1 / (1 + math.Exp(z)), 1 / (1 + math.Exp(-z))}
			case linear.SVM:
				row = []float64{-z, z}
			case linear.Shares:
				row[0] = 1 / (1 + math.Exp(-z))
			case linear.Poisson, linear.LogLinear, linear.NegativeBinomial, linear.Gamma, linear.Tweedie:
				row[0] = math.Exp(z)
			case linear.Softmax:
				total := floats.LogSumExp(row)
				row = []float64{math.Exp(z - total), math.Exp(row[1] - total), math.Exp(row[2] - total)}
			case neural.Autoencoder, neural.ICA:
				row = append(row[:5], math.Pow(floats.Distance(row[5:], b.scaled[i], 2), 2)/20)
			default:
			}
			want = append(want, row...)
		}
		near(t, "dense rows", must(m.Predict(t.Context(), dense, data.Offsets)), want, 1e-12)
		near(t, "sparse rows", must(m.Predict(t.Context(), sparse, data.Offsets)), want, 1e-12)
	})
}

func TestBadCells(t *testing.T) {
	eachKind(t, func(t *testing.T, o neural.Options) {
		t.Helper()
		data := curved(o.Family, 20, 2, 1)
		data.X.(*matrix.Dense[float64]).Values()[5] = math.NaN()
		if _, err := neural.NewFunction(t.Context(), data, o); err == nil {
			t.Error("NaN was trained on")
		}
		o.Impute = true
		f := must(neural.NewFunction(t.Context(), data, o))
		m := f.Model(f.Start)
		near(t, "a missing value", must(m.PredictRow([]float64{1, math.NaN()}, 0)), must(m.PredictRow([]float64{1, m.Fill[1]}, 0)), 0)
		_, err := m.PredictRow([]float64{1, math.Inf(-1)}, 0)
		if cell, ok := errors.AsType[*linear.CellError](err); !ok || cell.Col != 1 {
			t.Errorf("an infinite value gave %v", err)
		}
	})
}

func TestAnOddRowReconstructsWorst(t *testing.T) {
	along, values := normal(1, 200), []float64{}
	for _, v := range along {
		values = append(values, v, -v, v)
	}
	copy(values[3*17:], []float64{2, 2, -2}) // ordinary values, in a pattern of their own
	x := must(matrix.NewDense(200, 3, values))
	for _, family := range []linear.Family{neural.Autoencoder, neural.ICA} {
		o := neural.Options{Family: family, Hidden: []int{1}, Rate: 0.5, Solver: linear.LBFGS}
		o.Settings.MaxPasses = 100
		var misses []float64
		for row := range slices.Chunk(must(must(neural.Fit(t.Context(), linear.Data{X: x}, o)).Model.Predict(t.Context(), x, nil)), 2) {
			misses = append(misses, row[1])
		}
		if worst := floats.MaxIdx(misses); worst != 17 {
			t.Errorf("%s: row %d is the worst", family, worst)
		}
	}
}

func TestValidateAndFilters(t *testing.T) {
	sound := func() *neural.Model {
		return &neural.Model{
			Family: neural.ICA, Activation: neural.Identity, Center: make([]float64, 4), Scale: []float64{1, 1, 1, 1},
			Layers: []neural.Layer{{Weights: []float64{2, 0, -2, 0, 0, 0, 1, 0}, Bias: []float64{0, 0}}}, DecoderBias: make([]float64, 4),
		}
	}
	if err := sound().Validate(); err != nil {
		t.Error(err)
	}
	for i, spoil := range []func(m *neural.Model){
		func(m *neural.Model) { m.Scale = nil },
		func(m *neural.Model) { m.Layers = nil },
		func(m *neural.Model) { m.DecoderBias = nil },
		func(m *neural.Model) { m.Activation = neural.ReLU },
		func(m *neural.Model) { m.Layers[0].Bias = []float64{0} },
		func(m *neural.Model) { m.Layers[0].Weights[1] = math.NaN() },
	} {
		m := sound()
		if spoil(m); m.Validate() == nil {
			t.Errorf("fault %d passed", i)
		}
	}
	want := []uint8{
		0, 0, 0, 0, 0, 0, 0,
		0, 255, 0, 0, 128, 128, 0,
		0, 128, 191, 0, 128, 128, 0,
		0, 0, 0, 0, 0, 0, 0,
	}
	if got := must(sound().Filters(0)).Pix; !slices.Equal(got, want) {
		t.Errorf("the filters are %v", got)
	}
}
