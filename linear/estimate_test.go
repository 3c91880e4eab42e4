package linear

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/matrix"
)

// weighted simulates rows with unequal weights, and offsets if the family takes them.
func weighted(rng *rand.Rand, family Family, store func([][]float64) matrix.Matrix, n int) Data {
	rows, y := simulate(rng, family, n, 6)
	d := Data{X: store(rows), Y: y}
	for range n {
		d.Weights = append(d.Weights, 0.5+rng.Float64())
	}
	if family != Softmax {
		d.Offsets = randomVector(rng, n, 0.25)
	}
	return d
}

func eachStorage(t *testing.T, test func(t *testing.T, family Family, store func([][]float64) matrix.Matrix)) {
	t.Helper()
	some := smoothFamilies()
	if testing.Short() {
		some = []Family{Softmax, Poisson}
	}
	each(t, some, func(t *testing.T, family Family) {
		t.Helper()
		t.Run("dense", func(t *testing.T) { test(t, family, dense) })
		t.Run("sparse", func(t *testing.T) { test(t, family, sparse) })
	})
}

func functionOf(t *testing.T, d Data, l2 float64, o Options) *Function {
	t.Helper()
	return must(must(NewFitter(t.Context(), d, o)).Function(l2))
}

// Each batch of a shuffled epoch has the same distribution, so if they average
// to the whole then each is unbiased.
func TestMiniBatchesAreUnbiased(t *testing.T) {
	eachStorage(t, func(t *testing.T, family Family, store func([][]float64) matrix.Matrix) {
		t.Helper()
		const n, size = 60, 5
		rng := rand.New(rand.NewPCG(1, 2))
		f := functionOf(t, weighted(rng, family, store, n), 0.1, Options{Family: family})
		x, v := randomVector(rng, len(f.Start), 0.25), randomVector(rng, len(f.Start), 0.25)
		value, grad, mean, product := 0.0, make([]float64, len(x)), make([]float64, len(x)), make([]float64, len(x))
		before, order := f.Passes(), rng.Perm(n)
		for first := 0; first < n; first += size {
			at := must(f.Problem.Sample(order[first:first+size]).At(t.Context(), x))
			if err := at.Hessian(product, v); err != nil {
				t.Fatal(err)
			}
			value += at.F * size / n
			kernel.Axpy(float64(size)/n, at.Grad, grad)
			kernel.Axpy(float64(size)/n, product, mean)
		}
		near(t, "passes", []float64{f.Passes() - before}, []float64{2}, 1e-12)

		whole := must(f.Problem.At(t.Context(), x))
		if err := whole.Hessian(product, v); err != nil {
			t.Fatal(err)
		}
		near(t, "value", []float64{value}, []float64{whole.F}, 1e-12)
		near(t, "gradient", grad, whole.Grad, 1e-12)
		near(t, "Hessian product", mean, product, 1e-12)
	})
}

func TestVariancesAreThoseOfTheRowsTerms(t *testing.T) {
	eachStorage(t, func(t *testing.T, family Family, store func([][]float64) matrix.Matrix) {
		t.Helper()
		const n = 30
		rng := rand.New(rand.NewPCG(3, 4))
		f := functionOf(t, weighted(rng, family, store, n), 0.1, Options{Family: family})
		x, v := randomVector(rng, len(f.Start), 0.25), randomVector(rng, len(f.Start), 0.25)
		for _, rows := range [][]int{{3, 4, 5, 20, 11, 29}, rng.Perm(n)} {
			gradients, products := make([][]float64, len(x)), make([][]float64, len(x))
			for _, row := range rows {
				term, product := must(f.Problem.Sample([]int{row}).At(t.Context(), x)), make([]float64, len(x))
				if err := term.Hessian(product, v); err != nil {
					t.Fatal(err)
				}
				for j := range x {
					gradients[j], products[j] = append(gradients[j], term.Grad[j]), append(products[j], product[j])
				}
			}
			want := make([]float64, 2)
			for j := range x {
				want[0] += stat.Variance(gradients[j], nil)
				want[1] += stat.Variance(products[j], nil)
			}
			problem := f.Problem
			if len(rows) < n {
				problem = problem.Sample(rows)
			}
			at := must(problem.At(t.Context(), x))
			near(t, "variances", []float64{must(at.GradVariance()), must(at.HessianVariance(v))}, want, 1e-10)
		}
	})
}
