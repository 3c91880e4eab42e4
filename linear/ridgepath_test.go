package linear

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/optimize"
)

// salesTable has a year, an amount that is sometimes missing, and a category, some of whose levels have one row or none.
func salesTable(t *testing.T, change func(values []float64)) Data {
	t.Helper()
	const rows, levels = 240, 90
	rng, data := rand.New(rand.NewPCG(5, 6)), Data{}
	offsets, indices, values := []int64{0}, []int32(nil), []float64(nil)
	for range rows {
		year, amount, level := float64(2000+rng.IntN(20)), 50*rng.NormFloat64(), rng.IntN(1+rng.IntN(levels))
		data.Y = append(data.Y, year/4+amount/30+math.Sin(float64(level))+rng.NormFloat64())
		if rng.IntN(8) == 0 {
			amount = math.NaN()
		}
		indices, values = append(indices, 0, 1, int32(2+level)), append(values, year, amount, 1)
		offsets = append(offsets, int64(len(values)))
	}
	change(values)
	var err error
	if data.X, err = matrix.NewSparse(2+levels, offsets, indices, values); err != nil {
		t.Fatal(err)
	}
	return data
}

var ridgeMethods = map[string]func(context.Context, []*Fitter) ridgeMethod{
	"normal equations": byNormalEquations,
	"Lanczos":          func(ctx context.Context, fitters []*Fitter) ridgeMethod { return byLanczos(ctx, fitters, 1<<30) },
}

// foldFitters returns a fitter without each of so many folds, and then one with all the rows. A tenth of the rows count twice.
func foldFitters(t *testing.T, data Data, o Options, folds int) []*Fitter {
	t.Helper()
	return lists.Map(lists.UpTo(folds+1), func(fold int) *Fitter {
		rows := slices.Concat(lists.UpTo(len(data.Y)), lists.UpTo(len(data.Y)/10))
		f, err := NewFitter(t.Context(), data.Select(lists.Filter(rows, func(row int) bool { return row%folds != fold })), o)
		if err != nil {
			t.Fatal(err)
		}
		return f
	})
}

func TestRidgePathAgreesWithProvenFits(t *testing.T) {
	plain := salesTable(t, func([]float64) {})
	_, features := plain.X.Dims()
	weighted := plain
	weighted.Weights = lists.Map(lists.UpTo(len(plain.Y)), func(row int) float64 { return float64(row % 7) })
	weighted.Offsets = lists.Map(plain.Y, math.Cos)
	numeric := append([]bool{true, true}, make([]bool, features-2)...)
	factors := lists.Map(lists.UpTo(features), func(j int) float64 { return 0.5 + float64(j%3) })
	for name, c := range map[string]struct {
		data  Data
		o     Options
		folds int
	}{
		"standardised":              {plain, Options{Standardize: numeric}, 3},
		"weights, offsets, factors": {weighted, Options{Standardize: numeric, Factors: factors}, 2},
		"no intercept":              {plain, Options{Standardize: numeric, NoIntercept: true}, 2},
		"more folds than one pass":  {plain, Options{}, 17},
	} {
		for method, newMethod := range ridgeMethods {
			t.Run(name+"/"+method, func(t *testing.T) { checkRidgePath(t, c.data, c.o, c.folds, newMethod) })
		}
	}
}

func checkRidgePath(t *testing.T, data Data, o Options, folds int, newMethod func(context.Context, []*Fitter) ridgeMethod) {
	t.Helper()
	const tol = 1e-7
	ctx := t.Context()
	o.Family, o.Impute, o.Settings.Tol = LeastSquares, true, 1e-11
	fitters, proven := foldFitters(t, data, o, folds), foldFitters(t, data, o, folds)
	path := &RidgePath{fitters, newMethod(ctx, fitters)}
	for _, l2 := range []float64{10, 3e-3, 0.1} {
		for fold, got := range path.Advance(ctx, l2, tol) {
			want, err := proven[fold].Fit(ctx, l2)
			if err != nil || got.Model == nil {
				t.Fatalf("fold %d under %v: %v, and the path's model is %v", fold, l2, err, got.Model)
			}
			at, _ := fitters[fold].under(Penalty{L2: l2}).Evaluator(nil).At(ctx, fitters[fold].fitted)
			if math.Abs(at.F/want.Objective-1) > tol || math.Abs(got.Objective/at.F-1) > tol {
				t.Errorf("fold %d under %v: the objective is %v and said to be %v, want %v", fold, l2, at.F, got.Objective, want.Objective)
			}
		}
	}
	whole := fitters[folds]
	whole.options.Settings.Tol = 0
	path.Finish(ctx, 0.1)
	if final, err := whole.Fit(ctx, 0.1); err != nil || final.Status != optimize.Converged || final.Iterations > 0 {
		t.Errorf("the final fit is %s after %d iterations: %v", final.Status, final.Iterations, err)
	}
}

func TestRidgePathOwesNothingToHeldOutRowsOrEarlierPenalties(t *testing.T) {
	for method, newMethod := range ridgeMethods {
		firstFold := func(change func(values []float64), penalties ...float64) (m *Model) {
			fitters := foldFitters(t, salesTable(t, change), Options{Family: LeastSquares, Impute: true}, 3)
			path := &RidgePath{fitters, newMethod(t.Context(), fitters)}
			for _, l2 := range penalties {
				m = path.Advance(t.Context(), l2, 1e-6)[0].Model
			}
			return m
		}
		want := firstFold(func([]float64) {}, 0.1)
		for _, cell := range []float64{1e6, math.NaN()} {
			got := firstFold(func(values []float64) { values[0] = cell }, 1e-3, 0.1)
			if !slices.Equal(got.Coef[0], want.Coef[0]) || got.Intercept[0] != want.Intercept[0] {
				t.Errorf("by %s, a held-out cell of %v changes the model to %v from %v", method, cell, got.Coef, want.Coef)
			}
		}
	}
}

func TestRidgePathLeavesToTheSolversWhatRoundingWouldHide(t *testing.T) {
	for method, newMethod := range ridgeMethods {
		fitters := foldFitters(t, salesTable(t, func([]float64) {}), Options{Family: LeastSquares, Impute: true}, 2)
		path := &RidgePath{fitters, newMethod(t.Context(), fitters)}
		if got := path.Advance(t.Context(), 1e-16, 1e-6)[0]; got.Model != nil { // the levels add up to the intercept
			t.Errorf("by %s, a singular problem is said to be solved", method)
		}
	}
}
