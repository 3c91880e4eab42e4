package linear

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/linear/internal/proof"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/optimize"
)

// Rows of very different lengths make a step's own equation stiff.
func TestDualDescentFitsWideRowsOfAnyLength(t *testing.T) {
	each(t, smoothFamilies(), func(t *testing.T, family Family) {
		t.Helper()
		rows, y := simulate(rand.New(rand.NewPCG(1, 2)), family, 30, 90)
		for i, row := range rows {
			kernel.Scale(math.Pow(10, float64(i%3)-1), row)
		}
		d := Data{X: sparse(rows), Y: y}
		path := must(NewFitter(t.Context(), d, Options{Family: family, Solver: DualCD}))
		for _, l2 := range []float64{10, 1, 0.1} {
			want := fit(t, d, l2, Options{Family: family, Solver: LBFGS}).Objective
			for _, got := range []Result{must(path.Fit(t.Context(), l2)), fit(t, d, l2, Options{Family: family})} {
				if math.Abs(got.Objective/want-1) > 2e-9 {
					t.Errorf("at %g %s reached %v, want %v", l2, got.Solver, got.Objective, want)
				}
			}
		}
	})
}

func TestDualDescentNeedsAPenalty(t *testing.T) {
	rows, y := eight(alone)
	if _, err := Fit(t.Context(), Data{X: dense(rows), Y: y}, 0, Options{Family: Logistic, Solver: DualCD}); err == nil || !strings.Contains(err.Error(), "L2") {
		t.Errorf("got %v", err)
	}
}

// Whatever the scores, what they prove must hold, and those of the optimum must prove nearly the true gap.
func TestDualScoresBoundTheGap(t *testing.T) {
	each(t, smoothFamilies(), func(t *testing.T, family Family) {
		t.Helper()
		rng := rand.New(rand.NewPCG(5, 6))
		rows, y := simulate(rng, family, 60, 20)
		for _, noIntercept := range []bool{false, true} {
			f := must(NewFitter(t.Context(), Data{X: sparse(rows), Y: y}, Options{Family: family, NoIntercept: noIntercept, Settings: optimize.Settings{Tol: 1e-14}}))
			least, o := must(f.Fit(t.Context(), 0.01)).Objective, f.problem(Penalty{L2: 0.01}, newWorkspace(0))
			scores := kernel.NewMat[float64](len(y), o.Outputs)
			o.Design.Sweep(t.Context(), design.Pass{Outputs: o.Outputs, Coef: f.start, Visit: func(b design.Batch) {
				copy(o.StateOf(scores.Data, b).Data, b.Z.Data)
			}})
			for _, noise := range []float64{0, 1e-5, 1e-3, 1e-1} {
				p := must(o.At(t.Context(), jittered(rng, f.start, 1e-4)))
				if bound, gap := proof.ByScores(p, jittered(rng, scores.Data, noise)), p.F-least; bound < gap || noise == 0 && bound > 3*gap {
					t.Errorf("with noise %g the bound is %g, and the gap %g", noise, bound, gap)
				}
			}
		}
	})
}

func jittered(rng *rand.Rand, values []float64, size float64) []float64 {
	values = slices.Clone(values)
	for i := range values {
		values[i] += size * rng.NormFloat64()
	}
	return values
}

// Sorted rows are the worst case for visiting them in runs.
func TestAutoTakesTheDualForNearlySquareSortedData(t *testing.T) {
	const n, width, perRow = 20_000, 12_000, 20
	rng := rand.New(rand.NewPCG(7, 8))
	offsets, y := []int64{0}, make([]float64, n)
	var indices []int32
	for i := range y {
		y[i] = float64(2 * i / n)
		for band := range perRow {
			rank := int(math.Pow(width/perRow, rng.Float64())) - 1
			if rng.IntN(8) == 0 {
				rank = rank&^1 | int(y[i])
			}
			indices = append(indices, int32(band*width/perRow+rank))
		}
		offsets = append(offsets, int64(len(indices)))
	}
	d := Data{X: must(matrix.NewSparse(width, offsets, indices, slices.Repeat([]float64{1}, len(indices)))), Y: y}
	got, want := fit(t, d, 2e-4, Options{Family: Logistic}), fit(t, d, 2e-4, Options{Family: Logistic, Solver: LBFGS})
	if got.Solver != DualCD || got.Passes > want.Passes || math.Abs(got.Objective/want.Objective-1) > 2e-9 {
		t.Errorf("%s took %v passes to %v, and L-BFGS %v to %v", got.Solver, got.Passes, got.Objective, want.Passes, want.Objective)
	}
}
