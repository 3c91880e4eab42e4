package autodiff_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/optimize"
)

// Logistic regression: one positive in four at x = 0, and three in four at x = 1.
func Example() {
	rows, err := matrix.NewDense(2, 2, []float64{1, 0, 1, 1})
	if err != nil {
		log.Fatal(err)
	}
	x, y := autodiff.NewMatrix(rows), []float64{0.25, 0.75}
	loss := autodiff.Problem(func(w autodiff.Value) autodiff.Value {
		z := x.Mul(w)
		return z.Softplus().Sub(z.Mul(w.Data(y))).Mean()
	})
	result, err := optimize.Minimize(context.Background(), loss, []float64{0, 0}, optimize.NewtonCG{}, optimize.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.6f\n", result.X)
	// Output: [-1.098612 2.197225]
}

func ExampleTape() {
	var tape autodiff.Tape
	value, err := tape.Record(func(x autodiff.Value) autodiff.Value { return x.At(0).Square().Mul(x.At(1)) }, []float64{3, 2})
	if err != nil {
		log.Fatal(err)
	}
	gradient, product := make([]float64, 2), make([]float64, 2)
	tape.Gradient(gradient)
	tape.HessianProduct(product, []float64{1, 0})
	fmt.Println(value, gradient, product)
	// Output: [18] [12 9] [4 6]
}

// The length, amplitude and noise of a Gaussian process, by its marginal likelihood.
func Example_gaussianProcess() {
	times := []float64{0, 0.7, 1.1, 2, 2.4, 3.3, 4, 4.9, 5.5, 6.4}
	y := []float64{0.1, 0.5, 1.1, 0.8, 0.8, -0.3, -0.6, -1.1, -0.6, 0.1}
	var distances, identity []float64 // squared, between each two times
	for i, s := range times {
		for j, t := range times {
			distances, identity = append(distances, (s-t)*(s-t)), append(identity, 0)
			if i == j {
				identity[len(identity)-1] = 1
			}
		}
	}
	// Twice the negative log likelihood is yᵀK⁻¹y + log det K, and a constant.
	deviance := autodiff.Problem(func(logs autodiff.Value) autodiff.Value {
		squares := logs.Scale(2).Exp()
		length, amplitude, noise := squares.At(0), squares.At(1), squares.At(2)
		k := logs.Data(distances).Div(length).Scale(-0.5).Exp().Mul(amplitude).Add(logs.Data(identity).Mul(noise)).Cholesky()
		return k.Solve(logs.Data(y)).Dot(logs.Data(y)).Add(k.LogDet())
	})
	result, err := optimize.Minimize(context.Background(), deviance, []float64{0, 0, -1}, optimize.TrustRegion{}, optimize.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("length %.3f, amplitude %.3f, noise %.3f\n", math.Exp(result.X[0]), math.Exp(result.X[1]), math.Exp(result.X[2]))
	// Output: length 1.396, amplitude 0.717, noise 0.194
}

// Two factors for each of four people and four films, which fill in the ratings that are missing.
func Example_matrixFactorization() {
	const people, films, rank = 4, 4, 2
	rated := []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 13, 15} // places in the table, row after row
	ratings := []float64{5, 1, 4, 2, 1, 5, 2, 4, 3, 3, 3, 4, 2, 2.5}
	table := func(x autodiff.Value) autodiff.Value {
		return x.Slice(0, people*rank).MatMul(x.Slice(people*rank, x.Len()), rank)
	}
	loss := autodiff.Problem(func(x autodiff.Value) autodiff.Value {
		misfit := table(x).Gather(rated).Sub(x.Data(ratings))
		return misfit.Dot(misfit).Add(x.Dot(x).Scale(1e-3))
	})
	start := make([]float64, (people+films)*rank)
	for i := range start {
		start[i] = 1 + math.Sin(float64(i))/2
	}
	result, err := optimize.Minimize(context.Background(), loss, start, optimize.TrustRegion{}, optimize.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	filled, err := new(autodiff.Tape).Record(table, result.X)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f %.1f\n", filled[2*films+3], filled[3*films+2])
	// Output: 3.0 3.5
}
