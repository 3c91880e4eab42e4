package linear

import (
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
