package linear

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/nadir/nadir/optimize"
)

// genes is like a microarray: few rows, and many correlated columns in raw units from tens to thousands.
func genes(n, cols int) Data {
	rng := rand.New(rand.NewPCG(3, 3))
	rows, y := make([][]float64, n), make([]float64, n)
	for i := range rows {
		rows[i], y[i] = make([]float64, cols), float64(i%2)
		level := rng.NormFloat64() / 2
		for j := range rows[i] {
			rows[i][j] = math.Exp(3 + float64(j%6) + level + rng.NormFloat64()/2)
		}
	}
	return Data{X: dense(rows), Y: y}
}

func TestAutoConvergesOnWideDataUnderTinyPenalties(t *testing.T) {
	skipIfShort(t)
	d := genes(30, 400)
	each(t, []Family{SVM, Poisson, Huber, LeastSquares}, func(t *testing.T, family Family) {
		t.Helper()
		for _, p := range []Penalty{{L2: 1e-6}, {L1: 1e-5}, {L1: 1e-7, L2: 1e-7}} {
			exact := fitUnder(t, d, p, Options{Family: family, Settings: optimize.Settings{Tol: 1e-6, MaxPasses: 5e4}})
			loose := fitUnder(t, d, p, Options{Family: family, Settings: optimize.Settings{Tol: 1e-2, MaxPasses: 5e4}})
			if exact.Status != optimize.Converged || loose.Status != optimize.Converged {
				t.Errorf("%+v: %s and %s", p, exact.Status, loose.Status)
			}
			near(t, "the ratio of the objectives", []float64{loose.Objective / exact.Objective}, []float64{1}, 0.011)
		}
	})
}

// idle is a method that takes no step.
type idle struct{}

func (idle) Minimize(r *optimize.Run, at *optimize.Point) error {
	for r.Continue(at) {
		continue
	}
	return nil
}

func TestFallbacksContinueOneRun(t *testing.T) {
	rows, y := eight(alone)
	f := must(NewFitter(t.Context(), Data{X: dense(rows), Y: y}, Options{Family: Logistic}))
	r := f.problem(Penalty{L2: 1e-12}, f.work).route(LBFGS, Options{})
	r.method, r.fallbacks = idle{}, fallbacks(r.Planner(), LBFGS)
	traced := 0
	result, err := f.follow(t.Context(), r, f.start, optimize.Settings{Trace: func(now optimize.Result) {
		if now.Iterations != traced {
			t.Errorf("iteration %d is numbered %d", traced, now.Iterations)
		}
		traced++
	}})
	if err != nil || result.Solver != NewtonCG || result.Iterations != traced-1 {
		t.Fatalf("%d iterations were traced, and the result is %+v, %v", traced, result, err)
	}
	near(t, "the slope", result.Model.Coef[0], []float64{math.Log(9)}, 1e-3)

	if result, _ = f.follow(t.Context(), r, f.start, optimize.Settings{MaxIterations: 3}); result.Status != optimize.Limit || result.Iterations != 3 {
		t.Errorf("a limit of 3 iterations gives %+v", result)
	}
}
