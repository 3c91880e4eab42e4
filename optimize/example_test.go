package optimize_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/nadir/nadir/optimize"
)

func ExampleMinimize() {
	valley := optimize.Func(func(x, grad []float64) (float64, error) {
		a, b := 1-x[0], x[1]-x[0]*x[0]
		grad[0], grad[1] = -2*a-400*x[0]*b, 200*b
		return a*a + 100*b*b, nil
	})
	result, err := optimize.Minimize(context.Background(), valley, []float64{-1.2, 1}, optimize.LBFGS{}, optimize.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s at %.6f\n", result.Status, result.X)
	// Output: converged at [1.000000 1.000000]
}

func ExampleAtMost() {
	cost := optimize.Func(func(x, grad []float64) (float64, error) {
		grad[0], grad[1] = 1, 1
		return x[0] + x[1], nil
	})
	squaredLength := optimize.Func(func(x, grad []float64) (float64, error) {
		grad[0], grad[1] = 2*x[0], 2*x[1]
		return x[0]*x[0] + x[1]*x[1], nil
	})
	cost.Constraints = []optimize.Constraint{optimize.AtMost(squaredLength, 2)}
	result, err := optimize.Minimize(context.Background(), cost, []float64{0, 0}, nil, optimize.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s at %.6f, with multipliers %.6f\n", result.Status, result.X, result.Multipliers)
	// Output: converged at [-1.000000 -1.000000], with multipliers [-0.500000]
}

func ExampleValueFunc() {
	corner := optimize.ValueFunc(func(x []float64) float64 {
		return math.Abs(1-x[0]) + 10*math.Abs(x[1]-x[0]*x[0])
	})
	result, err := optimize.Minimize(context.Background(), corner, []float64{-1.2, 1}, nil, optimize.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s at %.6f\n", result.Status, result.X)
	// Output: stopped at [1.000000 1.000000]
}

func ExampleCG() {
	a := func(dst, v []float64) error {
		dst[0], dst[1] = 4*v[0]+v[1], v[0]+3*v[1]
		return nil
	}
	solved, err := optimize.CG{}.Solve(a, []float64{6, 7})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.6f in %d iterations\n", solved.X, solved.Iterations)
	// Output: [1.000000 2.000000] in 2 iterations
}

// diagonalNewton takes Newton's step in every coordinate as if it were the only one.
type diagonalNewton struct{}

func (diagonalNewton) Minimize(r *optimize.Run, at *optimize.Point) error {
	for r.Continue(at) {
		n := len(at.X)
		d, axis, column := make([]float64, n), make([]float64, n), make([]float64, n)
		for j := range n {
			axis[j] = 1
			if err := r.Hessian(at)(column, axis); err != nil {
				return err
			}
			axis[j], d[j] = 0, -at.Grad[j]/math.Abs(column[j])
		}
		var err error
		if at, err = r.Armijo(at, d); err != nil {
			return err
		}
	}
	return nil
}

func ExampleMethod() {
	bowl := optimize.Func(func(x, grad []float64) (float64, error) {
		grad[0], grad[1] = 2*x[0]+x[1], x[0]+20*x[1]+39
		return x[0]*x[0] + x[0]*x[1] + 10*x[1]*x[1] + 39*x[1], nil
	})
	result, err := optimize.Minimize(context.Background(), bowl, []float64{0, 0}, diagonalNewton{}, optimize.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s at %.6f\n", result.Status, result.X)
	// Output: converged at [1.000000 -2.000000]
}
