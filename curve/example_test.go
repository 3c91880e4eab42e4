package curve_test

import (
	"context"
	"fmt"
	"log"

	"github.com/nadir/nadir/curve"
	"github.com/nadir/nadir/table"
)

func Example() {
	data, err := table.New(
		table.Numbers("t", []float64{0, 1, 2, 3, 4, 5}),
		table.Numbers("y", []float64{80.3, 39.6, 20.2, 10.1, 4.8, 2.6}),
	)
	if err != nil {
		log.Fatal(err)
	}
	model, err := curve.FromFormula("y = first * 0.5^(t/halflife)", data, "")
	if err != nil {
		log.Fatal(err)
	}
	fit, err := curve.Fit(context.Background(), model, nil, curve.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for j, name := range model.Parameters {
		fmt.Printf("%s = %.3f ± %.3f\n", name, fit.X[j], fit.StdErr[j])
	}
	// Output:
	// first = 80.200 ± 0.263
	// halflife = 0.995 ± 0.006
}
