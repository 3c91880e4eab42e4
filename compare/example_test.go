package compare_test

import (
	"context"
	"fmt"

	"github.com/nadir/nadir/compare"
	"github.com/nadir/nadir/optimize"
)

// valley is a quadratic whose condition number is 100.
var valley = optimize.Func(func(x, grad []float64) (float64, error) {
	grad[0], grad[1] = x[0], 100*x[1]
	return (x[0]*grad[0] + x[1]*grad[1]) / 2, nil
})

func Example() {
	course := compare.Course{Problem: valley, Start: []float64{1, 1}, Finish: new(1e-6)}
	methods := []optimize.Method{optimize.GradientDescent{Step: 2.0 / 101}, optimize.Momentum{Step: 4.0 / 121, Momentum: 81.0 / 121}}
	for i, name := range []string{"gd", "momentum"} {
		trace, err := course.Run(context.Background(), name, methods[i])
		if err != nil {
			panic(err)
		}
		step, _ := trace.Reach(1e-6)
		fmt.Println(name, step.Passes)
	}
	// Output:
	// gd 445
	// momentum 70
}
