package additive_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/nadir/nadir/additive"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/validate"
)

func ExampleSearch() {
	var x, y []float64
	for i := range 400 {
		x = append(x, float64(i)/400*2*math.Pi)
		y = append(y, math.Sin(x[i])+0.1*math.Sin(float64(7*i*i)))
	}
	features, err := matrix.NewDense(len(x), 1, x)
	if err != nil {
		log.Fatal(err)
	}
	data := linear.Data{X: features, Y: y}
	splits, err := validate.KFold(make([]int, len(y)), 5, 0)
	if err != nil {
		log.Fatal(err)
	}

	ctx := context.Background()
	choice, err := additive.Search(ctx, data, splits, additive.Options{
		Families: []linear.Family{linear.LeastSquares}, Columns: []additive.Column{{Kind: additive.Number}},
		Metric: validate.MSE, CasesPerRow: 1,
	})
	if err != nil {
		log.Fatal(err)
	}
	fit, err := choice.Fit(ctx, data, float64(len(y)), optimize.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	peak, err := fit.Model.PredictRow([]float64{math.Pi / 2}, 0)
	fmt.Printf("%v %s %.1f %v\n", choice.Stages, fit.Status, peak, err)
	// Output: [lines curves] converged [1.0] <nil>
}
