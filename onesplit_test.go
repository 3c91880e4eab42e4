package nadir_test

import (
	"math/rand/v2"
	"testing"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
)

func TestOneSplitChoosesThePenaltyOfManyClasses(t *testing.T) {
	const rows, classes = 5000, 201
	rng := rand.New(rand.NewPCG(1, 2))
	x, y := make([][]float64, rows), make([]float64, rows)
	for i := range x {
		y[i] = float64(i % classes)
		x[i] = []float64{y[i]/classes + rng.NormFloat64()}
	}
	for _, c := range []struct {
		rows, folds, want int
		oneStandardError  bool
	}{{rows: rows, want: 1}, {rows: rows - 1, want: 3}, {rows: rows, folds: 2, want: 2}, {rows: rows, oneStandardError: true, want: 3}} {
		o := nadir.Options{Model: linear.Softmax}
		o.Folds, o.OneStandardError, o.PathLength, o.PathRatio = c.folds, c.oneStandardError, 2, 0.1
		m, err := nadir.FitRows(t.Context(), x[:c.rows], y[:c.rows], o)
		if err != nil {
			t.Fatal(err)
		}
		if got := m.Training().Validation.Folds; got != c.want {
			t.Errorf("%+v: got %d splits", c, got)
		}
	}
}
