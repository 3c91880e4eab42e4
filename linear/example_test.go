package linear_test

import (
	"context"
	"fmt"
	"log"

	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
)

func ExampleFit() {
	dose, err := matrix.NewDense(8, 1, []float64{0, 0, 0, 0, 1, 1, 1, 1})
	if err != nil {
		log.Fatal(err)
	}
	data := linear.Data{X: dose, Y: []float64{1, 0, 0, 0, 1, 1, 1, 0}}
	result, err := linear.Fit(context.Background(), data, 0, linear.Options{Family: linear.Logistic})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: slope %.4f, intercept %.4f\n", result.Status, result.Model.Coef[0][0], result.Model.InterceptAtZero()[0])
	// Output: converged: slope 2.1972, intercept -1.0986
}
