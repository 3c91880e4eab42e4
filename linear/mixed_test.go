package linear

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/nadir/nadir/optimize"
)

// clusters returns overlapping classes with nearly collinear columns, the first of which is in the given unit.
func clusters(seed uint64, unit float64) Data {
	const n, cols, classes = 3000, 48, 24
	rng := rand.New(rand.NewPCG(seed, 1))
	rows, y := make([][]float64, n), make([]float64, n)
	for i := range rows {
		class, common := rng.IntN(classes), 30*rng.NormFloat64()
		rows[i], y[i] = make([]float64, cols), float64(class)
		for j := range rows[i] {
			rows[i][j] = common + rng.NormFloat64() + math.Sin(float64(class*j))/2
		}
		rows[i][0] *= unit
	}
	return Data{X: dense(rows), Y: y}
}

func TestFloat32PassesLeaveNoTraceInTheAnswer(t *testing.T) {
	for seed, c := range []struct{ unit, l2, tol float64 }{{1, 1e-1, 1e-3}, {1, 1e-2, 1e-13}, {1, 1e-4, 1e-9}, {1e6, 1e-2, 1e-9}} {
		d := clusters(uint64(seed), c.unit)
		f := must(NewFitter(t.Context(), d, Options{Family: Softmax, Settings: optimize.Settings{Tol: c.tol}}))
		got := must(f.Fit(t.Context(), c.l2))
		o := f.under(Penalty{L2: c.l2})
		if !suitsMixedPrecision(o) || got.Solver != LBFGS {
			t.Fatalf("%v: the problem is not one for float32", c)
		}
		if own := must(o.Evaluator(nil).At(t.Context(), f.start)).F; own != got.Objective {
			t.Errorf("%v: the objective is given as %v, and is %v", c, got.Objective, own)
		}
		least := fit(t, d, c.l2, Options{Family: Softmax, Solver: LBFGS, Settings: optimize.Settings{Tol: 1e-13}}).Objective
		if got.Status != optimize.Converged || got.Gap > c.tol || got.Objective/least-1 > got.Gap+1e-14 {
			t.Errorf("%v: %s at %v with a gap of %g, and the optimum is %v", c, got.Status, got.Objective, got.Gap, least)
		}
	}
}

func TestAPointInSinglePrecisionIsWithinItsRoundingOfTheTruth(t *testing.T) {
	f := must(NewFitter(t.Context(), clusters(9, 1), Options{Family: Softmax}))
	o := f.problem(Penalty{L2: 0.1}, f.work)
	must(o.At(t.Context(), f.start))
	o.single = true
	single := must(o.describe().At(t.Context(), jittered(rand.New(rand.NewPCG(1, 1)), f.start, 0.1)))
	if single.Refine == nil {
		t.Fatal("a long step was evaluated in float64")
	}
	full := must(single.Refine())
	if miss := math.Abs(single.F - full.F); miss == 0 || miss > single.Rounding || full.Refine != nil {
		t.Errorf("f is out by %g, with a stated rounding of %g", miss, single.Rounding)
	}
	for j, g := range full.Grad {
		if math.Abs(single.Grad[j]-g) > 1e-6 {
			t.Fatalf("derivative %d is %v, want %v", j, single.Grad[j], g)
		}
	}
}

func TestProximalNewtonDoesNotStartFromAPointInSinglePrecision(t *testing.T) {
	f := must(NewFitter(t.Context(), clusters(9, 1), Options{Family: Softmax}))
	must(f.Approach(t.Context(), Penalty{L2: 0.1}, 1e-2))
	if f.work.warm == nil || !f.work.warm.Single {
		t.Fatal("the first fit did not end in float32")
	}
	p := f.problem(Penalty{L1: 1e-9, L2: 0.1}, f.work)
	got := must(p.workingSets().Problem().At(t.Context(), f.start))
	if want := must(p.Objective.Evaluator(nil).At(t.Context(), f.start)); got.F != want.F {
		t.Errorf("the proof would take f to be %v, and it is %v", got.F, want.F)
	}
}
