package design

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nadir/nadir/matrix"
)

func TestARoughProductIsWithinItsBound(t *testing.T) {
	t.Run("float32", checkRoughProduct[float32])
	t.Run("float64", checkRoughProduct[float64])
}

func checkRoughProduct[S matrix.Float](t *testing.T) {
	t.Helper()
	const rows = 2500
	rng := rand.New(rand.NewPCG(3, 3))
	means, sizes := []float64{0, 1e4, 0, 0, -3}, []float64{1, 1, 1e-42, 1e30, 0}
	values := make([]S, rows*len(means))
	for at := range values {
		values[at] = S(means[at%len(means)] + sizes[at%len(means)]*rng.NormFloat64())
	}
	values[7*len(means)] = S(math.NaN()) // in a row that no design has
	x, _ := matrix.NewDense(rows, len(means), values)
	var (
		designs []*Design
		weights [][]float64
		r       [][][]float64
	)
	for m, unit := range []float64{1e60, 1e58} {
		kept := slices.DeleteFunc(rng.Perm(rows), func(row int) bool { return row%50 == 7 || row%3 == m })
		w, slopes := slices.Repeat([]float64{1 / float64(len(kept))}, len(kept)), make([]float64, len(kept))
		for i := range slopes {
			slopes[i] = unit * w[i] * (1 + rng.NormFloat64())
		}
		d, _, err := New(matrix.Select(x, kept), Transform{}).Standardize(t.Context(), w, m == 0, false)
		if err != nil {
			t.Fatal(err)
		}
		designs, weights, r = append(designs, d), append(weights, w), append(r, [][]float64{slopes})
	}
	products := MulTogether(t.Context(), designs, weights, r)
	for m, d := range designs {
		got := products[m]
		for j, want := range backOf(t, d, r[m][0])[:len(means)] {
			if !(math.Abs(got[j]) >= math.Abs(want)) || j == 0 && math.Abs(got[j]/want-1) > 0.05 {
				t.Errorf("design %d, column %d: got %v, want a little beyond %v", m, j, got[j], want)
			}
		}
	}
}
