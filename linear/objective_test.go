package linear

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/linear/internal/hessian"
	"github.com/nadir/nadir/linear/internal/proof"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/optimize"
)

// randomProblem varies the storage, the weights, the offsets and the intercept.
func randomProblem(rng *rand.Rand, family Family, n int) (Data, Options) {
	rows, y := simulate(rng, family, n, 1+rng.IntN(5))
	d := Data{X: []func([][]float64) matrix.Matrix{dense, sparse}[rng.IntN(2)](rows), Y: y}
	if rng.IntN(2) == 0 {
		d.Weights = randomVector(rng, n, 1)
		kernel.Exp(d.Weights, d.Weights)
	}
	if rng.IntN(2) == 0 && family != Softmax {
		d.Offsets = randomVector(rng, n, 0.5)
	}
	return d, Options{Family: family, NoIntercept: rng.IntN(4) == 0}
}

func randomVector(rng *rand.Rand, n int, size float64) []float64 {
	v := make([]float64, n)
	for j := range v {
		v[j] = size * rng.NormFloat64()
	}
	return v
}

func moved(x []float64, step float64, d []float64) []float64 {
	x = slices.Clone(x)
	kernel.Axpy(step, d, x)
	return x
}

func problemOf(t *testing.T, d Data, l2 float64, o Options) *problem {
	t.Helper()
	f := must(NewFitter(t.Context(), d, o))
	return f.problem(Penalty{L2: l2}, f.work)
}

func TestDerivativesAgreeWithFiniteDifferences(t *testing.T) {
	each(t, families, func(t *testing.T, family Family) {
		t.Helper()
		rng := rand.New(rand.NewPCG(1, 1))
		for range 30 {
			d, options := randomProblem(rng, family, 300)
			o := problemOf(t, d, 0.1, options)
			n, h := o.Variables(), 1e-5
			x, v := randomVector(rng, n, 0.3), randomVector(rng, n, 1)
			kernel.RemoveMean(v, o.Outputs) // the dense Hessian is made invertible along the mean
			here, ahead, behind := must(o.At(t.Context(), x)), must(o.At(t.Context(), moved(x, h, v))), must(o.At(t.Context(), moved(x, -h, v)))
			near(t, "slope", []float64{kernel.Dot(here.Grad, v)}, []float64{(ahead.F - behind.F) / (2 * h)}, 1e-6)

			product, change := make([]float64, n), moved(ahead.Grad, -1, behind.Grad)
			kernel.Scale(1/(2*h), change)
			if err := here.HessianTimes(product, v); err != nil {
				t.Fatal(err)
			}
			near(t, "Hessian product", product, change, 1e-6)

			upper, byMatrix := must(o.hessians.Dense(here)), make([]float64, n)
			for i := range n {
				for j := range n {
					byMatrix[i] += upper[min(i, j)*n+max(i, j)] * v[j]
				}
			}
			near(t, "dense Hessian", byMatrix, product, 1e-12)
		}
	})
}

func TestEverySolverMinimisesTheDocumentedObjective(t *testing.T) {
	each(t, families, func(t *testing.T, family Family) {
		t.Helper()
		rng := rand.New(rand.NewPCG(2, 2))
		for trial := range 24 {
			d, o := randomProblem(rng, family, 200)
			l2 := []float64{0, 1e-8, 1e-2}[trial%3]
			for _, o.Solver = range solvers {
				result := fit(t, d, l2, o)
				value := plainObjective(result.Model, d, l2)
				near(t, "objective", []float64{result.Objective}, []float64{value}, 1e-13)
				if gain := 1 - bestNearby(result.Model, d, l2)/value; gain > result.Gap+1e-14 {
					t.Errorf("%s: a step gains %g, and the gap is %g", o.Solver, gain, result.Gap)
				}
			}
		}
	})
}

// bestNearby is the least objective that a small move of one coefficient gives.
func bestNearby(m *Model, d Data, l2 float64) float64 {
	best := math.Inf(1)
	for _, list := range m.Coef {
		for j, w := range list {
			for _, list[j] = range []float64{w - 1e-4, w + 1e-4} {
				best = min(best, plainObjective(m, d, l2))
			}
			list[j] = w
		}
	}
	return best
}

func TestTheGapIsNeverLessThanTheTruth(t *testing.T) {
	each(t, families, func(t *testing.T, family Family) {
		t.Helper()
		rng, proven := rand.New(rand.NewPCG(3, 3)), 0
		for trial := range 60 {
			d, options := randomProblem(rng, family, 150)
			o := problemOf(t, d, []float64{0, 1e-6, 1}[trial%3], options)
			best := must(optimize.Minimize(t.Context(), o.describe(), o.InterceptOnly(), optimize.Newton{}, optimize.Settings{Tol: 1e-15}))
			for _, distance := range []float64{1, 0.1, 1e-2, 1e-4} {
				x := moved(best.X, 1, randomVector(rng, len(best.X), distance))
				kernel.RemoveMean(x, o.Outputs)
				p := must(o.At(t.Context(), x))
				byNewton := must(proof.ByNewton(p, o.hessians, math.Inf(1)))
				byGradient := proof.ByIntercepts(p)
				if truth := p.F - best.F; min(byNewton, byGradient) < truth-1e-14 || distance == 1e-4 && byNewton > 2.1*truth+1e-14 {
					t.Errorf("at distance %g the gap is %g, and the bounds are %g and %g", distance, truth, byNewton, byGradient)
				}
				if byNewton < math.Inf(1) {
					proven++
				}
			}
		}
		if proven < 120 {
			t.Errorf("only %d of 240 points had a bound", proven)
		}
	})
}

// A good preconditioner M has Mv close to H⁻¹v, so (Hv)ᵀM(Hv) is close to vᵀHv.
func TestEveryPreconditionerApproximatesTheInverse(t *testing.T) {
	each(t, families, func(t *testing.T, family Family) {
		t.Helper()
		rng := rand.New(rand.NewPCG(4, 4))
		for range 6 {
			d, options := randomProblem(rng, family, 5000)
			o := problemOf(t, d, 1e-4, options)
			p := must(o.At(t.Context(), randomVector(rng, o.Variables(), 0.2)))
			single := hessian.Effort{Rows: 1000, Single: true}
			for name, c := range map[string]struct {
				plan   hessian.Plan
				factor float64
			}{
				"sampled":         {hessian.Plan{Shape: hessian.Whole, Effort: hessian.Effort{Rows: 1000}}, 1.25},
				"sampled, single": {hessian.Plan{Shape: hessian.Whole, Effort: single}, 1.25},
				"blocks":          {hessian.Plan{Shape: hessian.Blocks, Effort: single}, 2},
				"diagonal":        {hessian.Plan{Shape: hessian.Diagonal}, 4},
			} {
				v, hv := randomVector(rand.New(rand.NewPCG(5, 5)), o.Variables(), 1), make([]float64, o.Variables())
				kernel.RemoveMean(v, o.Outputs)
				if err := p.HessianTimes(hv, v); err != nil {
					t.Fatal(err)
				}
				back := slices.Clone(hv)
				must(o.hessians.Solver(p, c.plan))(back)
				if ratio := kernel.Dot(hv, back) / kernel.Dot(hv, v); !(ratio < c.factor && ratio > 1/c.factor) {
					t.Errorf("%s is off by a factor of %g", name, ratio)
				}
			}
		}
	})
}
