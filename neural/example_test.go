package neural_test

import (
	"context"
	"fmt"
	"log"

	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/neural"
)

// No line divides exclusive or, but a hidden layer does.
func Example() {
	x, _ := matrix.NewDense(4, 2, []float64{0, 0, 0, 1, 1, 0, 1, 1})
	result, err := neural.Fit(context.Background(), linear.Data{X: x, Y: []float64{0, 1, 1, 0}}, neural.Options{
		Family: linear.Logistic, Hidden: []int{8}, Activation: neural.Tanh, L2: 1e-3, Solver: "trust-region",
	})
	if err != nil {
		log.Fatal(err)
	}
	same, _ := result.Model.PredictRow([]float64{1, 1}, 0)
	different, _ := result.Model.PredictRow([]float64{0, 1}, 0)
	fmt.Printf("%s: %.1f %.1f\n", result.Status, same[1], different[1])
	// Output: converged: 0.0 1.0
}
