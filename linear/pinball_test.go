package linear

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nadir/nadir/optimize"
)

// The problem is a linear program, so with one feature some best line goes through two rows, or is level through one.
func bestLine(family Family, d Data, x []float64, p Penalty) float64 {
	best := math.Inf(1)
	for i := range x {
		for j := range i + 1 {
			slope := 0.0
			if x[i] != x[j] {
				slope = (d.Y[i] - d.Y[j]) / (x[i] - x[j])
			}
			m := &Model{Family: family, Coef: [][]float64{{slope}}, Center: x[i : i+1], Intercept: d.Y[i : i+1]}
			best = min(best, plainElastic(m, d, p, Options{}))
		}
	}
	return best
}

func TestAQuantilesGapIsOfThePinballLoss(t *testing.T) {
	rng := rand.New(rand.NewPCG(21, 22))
	for trial := range 60 {
		family, unit := Quantile.With([]float64{0.5, 0.9, 0.02}[trial%3]), math.Pow(1e6, float64(trial%5-2))
		var rows [][]float64
		var d Data
		for range 30 {
			x := rng.NormFloat64()
			y := x + math.Tan(3*rng.Float64()) // with wild outliers
			if trial%2 == 0 {                  // or with many ties
				x, y = math.Round(x), max(math.Round(y), 0)
			}
			rows, d.Y, d.Weights = append(rows, alone(x)), append(d.Y, unit*y), append(d.Weights, 0.1+rng.Float64())
		}
		d.X = dense(rows)
		p := Penalty{L1: 0.01 * float64(trial/2%2)}
		best := bestLine(family, d, slices.Concat(rows...), p)
		for _, tol := range []float64{0.05, 1e-3, 1e-9} {
			got := fitUnder(t, d, p, Options{Family: family, Settings: optimize.Settings{Tol: tol}})
			reached := plainElastic(got.Model, d, p, Options{})
			if math.Abs(got.Objective/reached-1) > 1e-12 || 1-best/reached > got.Gap+1e-13 || got.Gap > tol {
				t.Errorf("trial %d: it reached %v and says %v with the gap %g, and the best is %v", trial, reached, got.Objective, got.Gap, best)
			}
		}
	}
}

func TestAQuantileOfRowsThatFitExactly(t *testing.T) {
	for _, slope := range []float64{0, 0.3} {
		rows, y := simulate(rand.New(rand.NewPCG(23, 24)), LeastSquares, 50, 2)
		for i, row := range rows {
			y[i] = 5 + slope*row[0]
		}
		near(t, "coefficients", fit(t, Data{X: dense(rows), Y: y}, 0, Options{Family: Quantile.With(0.8)}).Model.Coef[0], []float64{slope, 0}, 1e-9)
	}
}

func TestAQuantileThatIsCutShortIsNotConverged(t *testing.T) {
	rows, y := simulate(rand.New(rand.NewPCG(25, 26)), LeastSquares, 200, 3)
	for want, s := range map[optimize.Status]optimize.Settings{optimize.Limit: {MaxIterations: 2}, optimize.Stopped: {MaxPasses: 3}} {
		if got, _ := Fit(t.Context(), Data{X: dense(rows), Y: y}, 0.01, Options{Family: Quantile, Settings: s}); got.Status != want || got.Model == nil {
			t.Errorf("%+v ended as %s", s, got.Status)
		}
	}
}
