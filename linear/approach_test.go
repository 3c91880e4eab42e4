package linear

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nadir/nadir/optimize"
)

// followPath holds each of a path's approaches to a proven fit that starts afresh, and returns the passes that they took.
func followPath(t *testing.T, d Data, o Options, mix float64, steps int) (passes float64) {
	t.Helper()
	path := must(NewFitter(t.Context(), d, o))
	largest, _, err := must(NewFitter(t.Context(), d, o)).LargestL1(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for step := range steps {
		size := largest * math.Pow(0.5, float64(step))
		p := Penalty{L1: mix * size, L2: (1 - mix) * size}
		near := must(path.Approach(t.Context(), p, 1e-7))
		proven := must(must(NewFitter(t.Context(), d, o)).FitPenalty(t.Context(), p))
		if !(math.Abs(near.Objective/proven.Objective-1) <= 1e-4) {
			t.Errorf("under %v the objective is %v, and the optimum is %v", p, near.Objective, proven.Objective)
		}
		if near.Status == optimize.Converged && !(near.Gap <= 1e-6) {
			t.Errorf("under %v it claims to have converged, with a gap of %v", p, near.Gap)
		}
		passes += near.Passes
	}
	return passes
}

func TestAPathApproachesEachOptimum(t *testing.T) {
	each(t, families, func(t *testing.T, family Family) {
		t.Helper()
		for _, shape := range [][2]int{{300, 8}, {20, 60}} { // by the Gram matrix, and by columns
			t.Run(fmt.Sprint(shape), func(t *testing.T) {
				rng := rand.New(rand.NewPCG(5, 5))
				rows, y := simulate(rng, family, shape[0], shape[1])
				weights := make([]float64, len(y))
				for i, row := range rows {
					weights[i], row[1] = 0.1+rng.Float64(), row[0] // a column twice over makes the Hessian singular
				}
				x := sparse(rows)
				_, width := x.Dims()
				lower := slices.Repeat([]float64{-0.2}, width)
				followPath(t, Data{X: dense(rows), Y: y}, Options{Family: family}, 1, 6)
				followPath(t, Data{X: x, Y: y, Weights: weights}, Options{Family: family, Lower: lower}, 0.5, 4)
			})
		}
	})
}

func TestARidgePathApproachesEachOptimum(t *testing.T) {
	each(t, families, func(t *testing.T, family Family) {
		t.Helper()
		rows, y := simulate(rand.New(rand.NewPCG(7, 7)), family, 2000, 6)
		for _, row := range rows {
			row[1] = row[0]
		}
		followPath(t, Data{X: dense(rows), Y: y}, Options{Family: family}, 0, 8)
	})
}

func TestAPathOfLeastSquaresReadsTheRowsOnce(t *testing.T) {
	rows, y := simulate(rand.New(rand.NewPCG(6, 6)), LeastSquares, 200, 10)
	if passes := followPath(t, Data{X: dense(rows), Y: y}, Options{Family: LeastSquares}, 1, 12); passes > 1 {
		t.Errorf("it took %v passes", passes)
	}
}

// The Gram matrix alone would lose a loss that is so small beside the targets.
func TestAPathOfLeastSquaresFollowsDataWithNoNoise(t *testing.T) {
	rows, y := simulate(rand.New(rand.NewPCG(7, 7)), LeastSquares, 100, 5)
	for i, row := range rows {
		y[i] = row[0] - 2*row[1] + 1e-7*math.Sin(float64(7*i*i))
	}
	followPath(t, Data{X: dense(rows), Y: y}, Options{Family: LeastSquares, Settings: optimize.Settings{Tol: 1e-6}}, 1, 40)
}

// likeColumns are all one variable but for small differences, of which the first two's decides the target.
func likeColumns(family Family, n, cols int, difference float64) Data {
	rng := rand.New(rand.NewPCG(8, 8))
	rows, y := make([][]float64, n), make([]float64, n)
	for i := range rows {
		common := rng.NormFloat64()
		for range cols {
			rows[i] = append(rows[i], common+difference*rng.NormFloat64())
		}
		y[i] = drawTarget(rng, family, []float64{(rows[i][0] - rows[i][1]) / difference, 0}, i)
	}
	return Data{X: dense(rows), Y: y}
}

func TestAPathFindsTheDifferenceOfLikeColumns(t *testing.T) {
	for name, c := range map[string]struct {
		family     Family
		rows, cols int
		difference float64
		penalty    Penalty
	}{
		"by the Gram matrix, under L2": {Logistic, 2000, 3, 1e-5, Penalty{L2: 1e-12}},
		"by the Gram matrix, under L1": {Logistic, 2000, 3, 1e-4, Penalty{L1: 1e-6}},
		"by columns":                   {LeastSquares, 40, 50, 1e-3, Penalty{L1: 1e-4}},
	} {
		t.Run(name, func(t *testing.T) {
			d, o := likeColumns(c.family, c.rows, c.cols, c.difference), Options{Family: c.family}
			path := must(NewFitter(t.Context(), d, o))
			var near Result
			for multiple := 1024.0; multiple >= 1; multiple /= 2 {
				near = must(path.Approach(t.Context(), Penalty{L1: multiple * c.penalty.L1, L2: multiple * c.penalty.L2}, 2e-6))
			}
			o.Settings.Tol = 1e-5
			if want := must(must(NewFitter(t.Context(), d, o)).FitPenalty(t.Context(), c.penalty)); near.Objective > 1.001*want.Objective {
				t.Errorf("the objective is %v, and the optimum is %v", near.Objective, want.Objective)
			}
		})
	}
}

func TestAPathOutlastsAnInterruptionAndTheLossOfItsMatrix(t *testing.T) {
	each(t, families, func(t *testing.T, family Family) {
		t.Helper()
		rows, y := simulate(rand.New(rand.NewPCG(9, 9)), family, 300, 8)
		d, o, last := Data{X: dense(rows), Y: y}, Options{Family: family}, Penalty{L1: 1e-3}
		path := must(NewFitter(t.Context(), d, o))
		must(path.Approach(t.Context(), Penalty{L1: 0.1}, 1e-7))
		path.Trim(0)
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := path.Approach(ended, Penalty{L1: 1e-2}, 1e-7); !errors.Is(err, context.Canceled) {
			t.Errorf("an interrupted fit ends with %v", err)
		}
		near, want := must(path.Approach(t.Context(), last, 1e-7)), must(must(NewFitter(t.Context(), d, o)).FitPenalty(t.Context(), last))
		if !(math.Abs(near.Objective/want.Objective-1) <= 1e-4) {
			t.Errorf("the objective is %v, and the optimum is %v", near.Objective, want.Objective)
		}
	})
}
