package design

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/matrix"
)

// backOf returns Xᵀr by a pass.
func backOf(t *testing.T, d *Design, r []float64) []float64 {
	t.Helper()
	back, _, err := d.Sweep(t.Context(), Pass{Outputs: 1, Back: true, Visit: func(b Batch) { copy(b.Z.Data, r[b.First:b.End]) }})
	if err != nil {
		t.Fatal(err)
	}
	return back
}

func TestASubsetAgreesWithItsColumns(t *testing.T) {
	const rows, cols = 300, 5
	rng := rand.New(rand.NewPCG(2, 2))
	offsets, indices, stored, r := []int64{0}, []int32{}, []float32{}, make([]float64, 200)
	for i := range rows {
		for j := range int32(cols) {
			if draw := rng.IntN(8); draw < 3 {
				indices, stored = append(indices, j), append(stored, []float32{float32(math.NaN()), -2, rng.Float32()}[draw])
			}
		}
		offsets, r[i%len(r)] = append(offsets, int64(len(stored))), rng.NormFloat64()
	}
	x, _ := matrix.NewSparse(cols, offsets, indices, stored)
	d := New(matrix.Select(x, rng.Perm(rows)[:len(r)]), Transform{
		Shift: []float64{0, 3, 0, 0, 0}, Scale: []float64{1, 2, 0, 4, 5}, Fill: []float64{5, 6, 7, 8, 9}, Ones: true,
	})
	whole := backOf(t, d, r)
	var subset *Design
	for _, numbers := range [][]int{{3}, {0, 1, 2, 4}, {1, 3}, {}} {
		var err error
		if subset, err = d.Subset(t.Context(), numbers, subset); err != nil {
			t.Fatal(err)
		}
		got, want := backOf(t, subset, r), kernel.Pick(whole, append(numbers, cols))
		if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-11 }) {
			t.Errorf("columns %v give %v, not %v", numbers, got, want)
		}
	}
}
