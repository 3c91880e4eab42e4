package neural_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/neural"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func normal(seed uint64, n int) []float64 {
	random, values := rand.New(rand.NewPCG(seed, 7)), make([]float64, n)
	for i := range values {
		values[i] = random.NormFloat64()
	}
	return values
}

// curved returns rows whose targets depend on the product of the first two features, which no linear model sees.
func curved(name linear.Family, rows, cols int, seed uint64) linear.Data {
	values, y := normal(seed, rows*cols), make([]float64, rows)
	for i := range y {
		switch product := values[i*cols] * values[i*cols+1]; family.Of(name).Link {
		case family.Logit, family.Margin:
			y[i] = math.Max(0, math.Copysign(1, product))
		case family.Multinomial:
			y[i] = math.Round(math.Tanh(2*product)) + 1
		case family.Log:
			y[i] = math.Round(5 * math.Exp(math.Tanh(product)))
		case family.Share:
			y[i] = 0.5 + 0.4*math.Tanh(product)
		default:
			y[i] = 1000 + 30*product
		}
	}
	return linear.Data{X: must(matrix.NewDense(rows, cols, values)), Y: y}
}

// thinned keeps the first two features and a few others in each row, stored both ways.
func thinned(x matrix.Matrix) (dense, sparse matrix.Matrix) {
	rows, cols := x.Dims()
	all, offsets := make([]float64, rows*cols), []int64{0}
	var (
		indices []int32
		values  []float64
	)
	for i := range rows {
		x.Row(i, func(j int, value float64) {
			if j < 2 || (i+j)%(cols/2) == 0 {
				all[i*cols+j], indices, values = value, append(indices, int32(j)), append(values, value)
			}
		})
		offsets = append(offsets, int64(len(values)))
	}
	return must(matrix.NewDense(rows, cols, all)), must(matrix.NewSparse(cols, offsets, indices, values))
}

// eachKind runs a test for every loss, activation and penalty.
func eachKind(t *testing.T, test func(t *testing.T, o neural.Options)) {
	t.Helper()
	var kinds []neural.Options
	for _, family := range linear.Families() {
		if family == linear.NegativeBinomial {
			family = family.With(0.5)
		}
		for _, activation := range neural.Activations() {
			kinds = append(kinds, neural.Options{Family: family, Activation: activation, Hidden: []int{5, 4}})
		}
	}
	for _, sparsity := range neural.Sparsities() {
		kinds = append(kinds, neural.Options{Family: neural.Autoencoder, Sparsity: sparsity, Hidden: []int{5}})
		if sparsity != neural.KL {
			kinds = append(kinds, neural.Options{Family: neural.ICA, Sparsity: sparsity, Hidden: []int{5}})
		}
	}
	for _, o := range kinds {
		o.L2, o.AllRows = 0.01, true
		t.Run(string(o.Family)+"/"+string(o.Activation)+string(o.Sparsity), func(t *testing.T) { test(t, o) })
	}
}

// awkward has uneven weights, one of them zero, and offsets if the family takes them.
func awkward(family linear.Family, rows, cols int) linear.Data {
	data := curved(family, rows, cols, 1)
	data.Weights = normal(2, rows)
	for i, v := range data.Weights {
		data.Weights[i] = math.Exp(v / 2)
	}
	data.Weights[3] = 0
	if family != linear.Softmax && !neural.Reconstructs(family) {
		data.Offsets = normal(3, rows)
	}
	return data
}

func plus(x []float64, step float64, v []float64) []float64 {
	moved := make([]float64, len(x))
	for j := range x {
		moved[j] = x[j] + step*v[j]
	}
	return moved
}

// near fails unless got is within tol of want, relative to want's largest value.
func near(t *testing.T, what string, got, want []float64, tol float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: %d values, want %d", what, len(got), len(want))
	}
	size, worst := 0.0, 0.0
	for j := range want {
		size, worst = max(size, math.Abs(want[j])), max(worst, math.Abs(got[j]-want[j]))
	}
	if !(worst <= tol*size) {
		t.Errorf("%s: off by %g in values of size %g", what, worst, size)
	}
}
