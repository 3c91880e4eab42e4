package neural_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/optimize"
)

func TestGradientsAndHessianProducts(t *testing.T) {
	eachKind(t, func(t *testing.T, o neural.Options) {
		t.Helper()
		all := []linear.Data{awkward(o.Family, 14, 3)}
		if o.Family == linear.Softmax || o.Family == neural.ICA {
			all = append(all, awkward(o.Family, 14, 20))
			_, all[1].X = thinned(all[1].X)
		}
		for _, data := range all {
			f := must(neural.NewFunction(t.Context(), data, o))
			x := plus(f.Start, 0.1, normal(4, len(f.Start)))
			must(f.Problem.At(t.Context(), f.Start)) // so that the sample is away from its anchor
			for name, p := range map[string]optimize.Problem{"whole": f.Problem, "sample": f.Problem.Sample([]int{7, 2, 3, 12, 11})} {
				if check := must(optimize.CheckGradient(t.Context(), p, x, 1)); !check.OK() || check.Checked == 0 {
					t.Errorf("%s: gradient: %+v", name, check)
				}
				if check := must(optimize.CheckHessian(t.Context(), p, x, 1)); !check.OK() || check.Checked == 0 {
					t.Errorf("%s: Hessian: %+v", name, check)
				}
			}
		}
	})
}

// Gauss-Newton's matrix is the Hessian of the objective once the model's outputs and codes are made
// linear in the variables. The test works that objective out from the model alone, and takes differences.
func TestGaussNewtonProducts(t *testing.T) {
	eachKind(t, func(t *testing.T, o neural.Options) {
		t.Helper()
		o.Delta, o.SparsityWeight, o.Rate = 20, 0.3, 0.2
		data := awkward(o.Family, 12, 4)
		f := must(neural.NewFunction(t.Context(), data, o))
		x := plus(f.Start, 0.1, normal(4, len(f.Start)))
		at := must(f.Problem.At(t.Context(), x))
		byHand := newByHand(data, o, f)
		near(t, "the value", []float64{at.F}, []float64{byHand.cost(byHand.outputs(x)) + byHand.decay(x, x)/2}, 1e-12)

		u, v, product := normal(5, len(x)), normal(6, len(x)), make([]float64, len(x))
		if err := at.GaussNewton(product, v); err != nil {
			t.Fatal(err)
		}
		along := func(d []float64) []float64 {
			const h = 1e-6
			change := plus(byHand.outputs(plus(x, h, d)), -1, byHand.outputs(plus(x, -h, d)))
			floats.Scale(1/(2*h), change)
			return change
		}
		const h = 1e-5
		outputs, ju, jv, want := byHand.outputs(x), along(u), along(v), byHand.decay(u, v)
		for _, s := range [][2]float64{{h, h}, {h, -h}, {-h, h}, {-h, -h}} {
			want += math.Copysign(1, s[0]*s[1]) * byHand.cost(plus(plus(outputs, s[0], ju), s[1], jv)) / (4 * h * h)
		}
		near(t, "uᵀGv", []float64{floats.Dot(u, product)}, []float64{want}, 1e-3)
	})
}

// Samples that divide the rows between them must average to the whole.
func TestSamplesHaveNoBias(t *testing.T) {
	eachKind(t, func(t *testing.T, o neural.Options) {
		t.Helper()
		f := must(neural.NewFunction(t.Context(), awkward(o.Family, 25, 6), o))
		x := plus(f.Start, 0.5, normal(4, len(f.Start)))
		mean, grad := 0.0, make([]float64, len(x))
		for first := 0; first < f.Problem.Terms; first += 2 {
			at := must(f.Problem.Sample([]int{first, first + 1}).At(t.Context(), x))
			mean, grad = mean+at.F/12, plus(grad, 1.0/12, at.Grad)
		}
		whole := must(f.Problem.At(t.Context(), x))
		near(t, "the value", []float64{mean}, []float64{whole.F}, 1e-12)
		near(t, "the gradient", grad, whole.Grad, 1e-12)
	})
}
