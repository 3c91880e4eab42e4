package leastsq_test

import (
	"context"
	"fmt"
	"log"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/leastsq"
)

// Place the corners of a field from the distances between them. Corner i is parameters 2i and 2i + 1.
func Example() {
	distance := &leastsq.Residual{Func: func(x, measured []autodiff.Value) []autodiff.Value {
		dx, dy := x[2].Sub(x[0]), x[3].Sub(x[1])
		return []autodiff.Value{dx.Square().Add(dy.Square()).Sqrt().Sub(measured[0])}
	}}
	problem := leastsq.Problem{Fixed: []int{0, 1, 3}} // the first corner is the origin, and the second is due east
	for _, m := range []struct {
		from, to int
		metres   float64
	}{{0, 1, 40}, {1, 2, 30}, {2, 3, 40}, {3, 0, 30}, {0, 2, 50}, {1, 3, 50}} {
		problem.Add(distance, []int{2 * m.from, 2*m.from + 1, 2 * m.to, 2*m.to + 1}, m.metres)
	}
	result, err := leastsq.Solve(context.Background(), &problem, []float64{0, 0, 30, 0, 35, 35, 5, 25}, leastsq.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: the third corner is at %.3f\n", result.Status, result.X[4:6])
	// Output: converged: the third corner is at [40.000 30.000]
}
