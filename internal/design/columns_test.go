package design

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/nadir/nadir/matrix"
)

func TestColumnsAgreeWithAPass(t *testing.T) {
	const rows, cols = 150, 4
	rng := rand.New(rand.NewPCG(1, 1))
	full, offsets, indices, stored := make([]float32, rows*cols), []int64{0}, []int32{}, []float32{}
	for at := range full {
		if draw := rng.IntN(8); draw < 4 {
			full[at] = []float32{float32(math.NaN()), 1, -2, rng.Float32()}[draw]
			indices, stored = append(indices, int32(at%cols)), append(stored, full[at])
		}
		if at%cols == cols-1 {
			offsets = append(offsets, int64(len(stored)))
		}
	}
	asDense, _ := matrix.NewDense(rows, cols, full)
	asSparse, _ := matrix.NewSparse(cols, offsets, indices, stored)
	transform := Transform{Shift: []float64{0, 3, 0, 0}, Scale: []float64{1, 2, 0, 4}, Fill: []float64{5, 6, 7, 8}, Ones: true}
	for _, x := range []matrix.Matrix{asDense, asSparse} {
		d, r := New(matrix.Select(x, rng.Perm(rows)[:100]), transform), make([]float64, 100)
		for i := range r {
			r[i] = rng.NormFloat64()
		}
		want, store := backOf(t, d, r), d.Columns()
		for _, numbers := range [][]int{{1, 3}, {0, 1, 1, 2, 3, 4}} {
			columns := store.Get(t.Context(), numbers)
			for at, j := range numbers {
				if got := columns[at].Dot(r); !(math.Abs(got-want[j]) < 1e-11) {
					t.Errorf("%T, column %d: got %v, want %v", x, j, got, want[j])
				}
			}
		}
	}
}

// backOf returns Xᵀr by a pass.
func backOf(t *testing.T, d *Design, r []float64) []float64 {
	t.Helper()
	back, _ := d.Sweep(t.Context(), Pass{Outputs: 1, Back: true, Visit: func(b Batch) { copy(b.Z.Data, r[b.First:b.End]) }})
	return back
}
