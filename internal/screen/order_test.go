package screen

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nadir/nadir/internal/lists"
)

func TestInOrderOfIsAStableSort(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	odd := []float64{math.NaN(), 0, math.Copysign(0, -1), -1, 1, 2, math.Inf(1), math.Inf(-1), 5e-324, -1e300}
	for _, draw := range []func() float64{
		rng.NormFloat64, func() float64 { return float64(rng.IntN(7) - 2) }, func() float64 { return odd[rng.IntN(len(odd))] },
	} {
		x := lists.Map(lists.UpTo(500), func(int) float64 { return draw() })
		want := lists.Map(lists.UpTo(len(x)), func(row int) float64 { return float64(row) })
		got := inOrderOf(x, want)
		slices.SortStableFunc(want, func(a, b float64) int { return cmp.Compare(x[int(a)], x[int(b)]) })
		if !slices.Equal(got, want) {
			t.Errorf("the order of %v is %v, want %v", x, got, want)
		}
	}
}
