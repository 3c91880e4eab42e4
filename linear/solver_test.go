package linear

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir/linear/internal/glm"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/optimize"
)

func TestEightThroughEveryNamedSolver(t *testing.T) {
	rows, y := eight(alone)
	each(t, Solvers(), func(t *testing.T, solver Solver) {
		t.Helper()
		if solver != DualCD { // which needs a penalty
			m := fit(t, Data{X: dense(rows), Y: y}, 0, Options{Family: Logistic, Solver: solver}).Model
			near(t, "intercept and slope", append(m.InterceptAtZero(), m.Coef[0]...), []float64{-math.Log(3), math.Log(9)}, 1e-7)
		}
		none := must(matrix.NewDense[float64](7, 0, nil))
		result := fit(t, Data{X: none, Y: y[1:]}, 0.1, Options{Family: Logistic, Solver: solver})
		near(t, "intercept alone", result.Model.Intercept, []float64{math.Log(3.0 / 4)}, 1e-7)
	})
}

func TestEverySolverFitsEveryFamily(t *testing.T) {
	eachStorage(t, func(t *testing.T, family Family, store func([][]float64) matrix.Matrix) {
		t.Helper()
		const l2 = 0.05
		d := weighted(rand.New(rand.NewPCG(5, 6)), family, store, 120)
		lowest := fit(t, d, l2, Options{Family: family}).Objective
		each(t, Solvers(), func(t *testing.T, solver Solver) {
			t.Helper()
			o := Options{Family: family, Solver: solver, Settings: optimize.Settings{Tol: 1e-7}}
			want, within := optimize.Converged, 1e-7
			if solver == SGD || solver == Adam {
				want, within, o.Tuning.Epochs = optimize.Stopped, 1e-2, 100
			}
			if slices.Contains([]Solver{"subsampled-newton", "subsampled-lbfgs", "dynamic-newton"}, solver) {
				o.Tuning.Share = 0.5
			}
			result := fit(t, d, l2, o)
			excess := 1 - lowest/result.Objective
			if result.Status != want || excess > min(result.Gap+1e-14, within) || math.IsInf(result.Gap, 1) {
				t.Errorf("%s with a gap of %g, and truly %g above the minimum", result.Status, result.Gap, excess)
			}
		})
	})
}

func TestSolversThatTakeKinksAgree(t *testing.T) {
	eachStorage(t, func(t *testing.T, family Family, store func([][]float64) matrix.Matrix) {
		t.Helper()
		d := weighted(rand.New(rand.NewPCG(5, 6)), family, store, 120)
		_, cols := d.X.Dims()
		under := func(t *testing.T, solver Solver) float64 {
			t.Helper()
			o := Options{Family: family, Solver: solver, Upper: slices.Repeat([]float64{0.2}, cols), Settings: optimize.Settings{Tol: 1e-7}}
			result, err := must(NewFitter(t.Context(), d, o)).FitPenalty(t.Context(), Penalty{L1: 0.02, L2: 0.01})
			if err != nil {
				t.Fatal(err)
			}
			return result.Objective
		}
		lowest := under(t, Auto)
		each(t, []Solver{CD, "fista", "owlqn", "orthant-newton"}, func(t *testing.T, solver Solver) {
			t.Helper()
			near(t, "objective", []float64{under(t, solver)}, []float64{lowest}, 2e-7)
		})
	})
}

// With uncorrelated columns the axes are conjugate, so one cycle is enough.
func TestCoordinateDescentSolvesOrthogonalColumnsInOneCycle(t *testing.T) {
	d := Data{X: dense([][]float64{{1, 5}, {1, -5}, {-1, 5}, {-1, -5}}), Y: []float64{1, 2, 4, 9}}
	if result := fit(t, d, 0.1, Options{Family: LeastSquares, Solver: CD}); result.Iterations != 1 {
		t.Errorf("it took %d cycles", result.Iterations)
	}
}

func TestSGDDivergesOnLargeTargetsWithALongStep(t *testing.T) {
	for _, n := range []int{8, 500} {
		rows, y := simulate(rand.New(rand.NewPCG(7, 8)), LeastSquares, n, 3)
		for i := range y {
			y[i] += 1e6
		}
		o := Options{Family: LeastSquares, Solver: SGD}
		o.Tuning.Step = 10
		result, err := Fit(t.Context(), Data{X: dense(rows), Y: y}, 1e-3, o)
		if result.Status != optimize.Diverged || !errors.Is(err, optimize.ErrNotConverged) || !strings.Contains(result.Reason, "in epoch") {
			t.Errorf("%d rows: %s: %v", n, result.Status, err)
		}
	}
}

// wideRows have three values each, among so many columns.
func wideRows(n, cols int) Data {
	rng := rand.New(rand.NewPCG(9, 10))
	offsets, indices, values, y := []int64{0}, []int32{}, []float64{}, []float64{}
	for i := range n {
		for third := range 3 {
			indices, values = append(indices, int32(third*(cols/3)+rng.IntN(cols/3))), append(values, rng.NormFloat64())
		}
		offsets, y = append(offsets, int64(len(values))), append(y, float64(i%2))
	}
	return Data{X: must(matrix.NewSparse(cols, offsets, indices, values)), Y: y}
}

func TestAMiniBatchTouchesOnlyItsNonZeros(t *testing.T) {
	f := functionOf(t, wideRows(200, 3000), 0.01, Options{Family: Logistic})
	terms, rows := must(f.problem.SparseTerms(glm.ByDistance)(t.Context())), []int{7, 150, 3, 4}
	coordinates := terms.Load(rows)
	if len(coordinates) > 3*len(rows)+1 {
		t.Fatalf("%d rows of 3 values have %d coordinates", len(rows), len(coordinates))
	}
	dense := randomVector(rand.New(rand.NewPCG(1, 1)), len(f.Start), 0.01)
	want := must(f.Problem.Sample(rows).At(t.Context(), dense)).Grad

	// NaN would spread from any other coordinate that is read, and vanish from any that is set.
	x, grad := slices.Repeat([]float64{math.NaN()}, len(dense)), slices.Repeat([]float64{math.NaN()}, len(dense))
	for _, j := range coordinates {
		x[j] = dense[j]
	}
	if err := terms.Gradient(grad, x); err != nil {
		t.Fatal(err)
	}
	for j, g := range grad {
		if slices.Contains(coordinates, j) {
			near(t, "gradient", []float64{g + terms.Ridge[j]*x[j]}, want[j:j+1], 1e-12)
		} else if !math.IsNaN(g) {
			t.Fatalf("coordinate %d was set", j)
		}
	}
}

// Each epoch has 100,000 steps, so a step that cost the width would make the second a hundred times the slower.
func BenchmarkSparseEpoch(b *testing.B) {
	for _, solver := range []Solver{SGD, Adam, SVRG} {
		for i, cols := range []int{1000, 100_000} {
			d := wideRows(100_000, cols)
			b.Run(string(solver)+[]string{"/narrow", "/wide"}[i], func(b *testing.B) {
				o := Options{Family: Logistic, Solver: solver}
				o.Tuning.Batching = optimize.Batching{Step: 1e-5, BatchSize: 1, Epochs: 1}
				for b.Loop() {
					must(Fit(b.Context(), d, 1e-3, o))
				}
			})
		}
	}
}
