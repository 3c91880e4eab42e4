package linear_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
)

func TestLeaveOneOutGivesTheResidualsOfRefitting(t *testing.T) {
	for seed := range uint64(24) {
		rng := rand.New(rand.NewPCG(seed, 1))
		rows, cols, l2 := 12+rng.IntN(10), 1+rng.IntN(5), []float64{0, 0.01, 3}[seed%3]
		values, data := make([]float64, rows*cols), linear.Data{Y: make([]float64, rows), Weights: make([]float64, rows)}
		for at := range values {
			values[at], data.Y[at/cols], data.Weights[at/cols] = 5+rng.NormFloat64()*float64(1+at%cols), rng.NormFloat64(), 1+rng.Float64()*float64(seed%2)
		}
		o := linear.Options{Family: linear.LeastSquares, NoIntercept: seed%5 == 0, Standardize: make([]bool, cols)}
		for j := range o.Standardize {
			o.Standardize[j] = rng.IntN(2) == 0
		}
		var err error
		if data.X, err = matrix.NewDense(rows, cols, values); err != nil {
			t.Fatal(err)
		}
		fitter, err := linear.NewFitter(t.Context(), data, o)
		if err != nil {
			t.Fatal(err)
		}
		residuals, err := fitter.LeaveOneOut(t.Context(), l2)
		if err != nil {
			t.Fatal(err)
		}
		for out, got := range residuals {
			if want := data.Y[out] - refitted(t, data, out, values[out*cols:][:cols], l2, o); !(math.Abs(got-want) < 1e-8) {
				t.Fatalf("seed %d, row %d: got %v, want %v", seed, out, got, want)
			}
		}
	}
}

// refitted predicts a row from the fit that gives it no weight.
func refitted(t *testing.T, data linear.Data, out int, row []float64, l2 float64, o linear.Options) float64 {
	t.Helper()
	defer func(weight float64) { data.Weights[out] = weight }(data.Weights[out])
	data.Weights[out] = 0
	fit, err := linear.Fit(t.Context(), data, l2, o)
	if err != nil {
		t.Fatal(err)
	}
	prediction, err := fit.Model.PredictRow(row, 0)
	if err != nil {
		t.Fatal(err)
	}
	return prediction[0]
}
