package autodiff_test

import (
	"context"
	"fmt"
	"log"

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
