package linear

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nadir/nadir/internal/lasso"
	"github.com/nadir/nadir/matrix"
)

// tallAndSparse has too many features for a factor. Each has a twin, which differs from it by about so much.
func tallAndSparse(family Family, difference float64) Data {
	const pairs, rows, perRow = lasso.MaxFactor * 2 / 3, 11 * lasso.MaxFactor, 2
	rng := rand.New(rand.NewPCG(21, 21))
	offsets, indices, values, y := []int64{0}, []int32{}, []float64{}, make([]float64, rows)
	for i := range y {
		z := 0.0
		for part := range perRow {
			j, value := 2*(part*pairs/perRow+rng.IntN(pairs/perRow)), rng.NormFloat64()
			twin := math.Sqrt(1-difference*difference)*value + difference*rng.NormFloat64()
			indices, values = append(indices, int32(j), int32(j+1)), append(values, value, twin)
			z += 0.4*math.Sin(float64(j))*value + 0.4*math.Cos(float64(j))*twin
		}
		offsets, y[i] = append(offsets, int64(len(values))), drawTarget(rng, family, []float64{z, 0}, i)
	}
	return Data{X: must(matrix.NewSparse(2*pairs, offsets, indices, values)), Y: y}
}

func TestGoingByRowsReachesTheSameOptimum(t *testing.T) {
	bounds := func(bound float64) []float64 { return slices.Repeat([]float64{bound}, 4*lasso.MaxFactor/3) }
	for penalty, o := range map[Penalty]Options{
		{L1: 2e-5}:           {Family: Logistic},
		{L1: 1e-5, L2: 1e-4}: {Family: LeastSquares, NoIntercept: true, Lower: bounds(-0.3), Upper: bounds(math.Inf(1))},
	} {
		d := tallAndSparse(o.Family, 1)
		byRows, byColumns := must(NewFitter(t.Context(), d, o)), must(NewFitter(t.Context(), d, o))
		byColumns.elasticUnder(penalty).crawled = true
		got, want := must(byRows.FitPenalty(t.Context(), penalty)), must(byColumns.FitPenalty(t.Context(), penalty))
		near(t, "objective", []float64{got.Objective, plainElastic(got.Model, d, penalty, o)}, []float64{want.Objective, want.Objective}, 1e-9)
		if set := byRows.elastic.set; set.narrow == nil || set.variables != nil {
			t.Errorf("%s went by columns", o.Family)
		}
	}
}

func TestAnIllConditionedSetGoesBackToColumns(t *testing.T) {
	f := must(NewFitter(t.Context(), tallAndSparse(LeastSquares, 0.03), Options{Family: LeastSquares}))
	e, x := f.elasticUnder(Penalty{L1: 1e-7}), f.start
	for round := 0; e.set.mayGoByRows(); round++ {
		if round == 5 {
			t.Fatal("it still goes by rows")
		}
		x = must(e.set.improve(t.Context(), x, must(e.at(t.Context(), x)).Grad, 1e-9))
	}
	if loss := must(e.at(t.Context(), x)).F; !(loss < e.base.Loss) || e.set.variables != nil {
		t.Errorf("the loss went from %v to %v, with %d columns copied", e.base.Loss, loss, len(e.set.variables))
	}
}
