package problems_test

import (
	"context"
	"fmt"

	"github.com/nadir/nadir/bench/problems"
	"github.com/nadir/nadir/optimize"
)

func ExampleHockSchittkowski() {
	p := problems.HockSchittkowski()[3]
	got, _ := optimize.Minimize(context.Background(), p.Problem, p.Start, nil, optimize.Settings{})
	fmt.Printf("%s: %s at %.6f, and %v is published\n", p.Name, got.Status, got.F, p.Minima[0])
	// Output: HS10: converged at -1.000000, and -1 is published
}
