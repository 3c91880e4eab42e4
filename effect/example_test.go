package effect_test

import (
	"context"
	"fmt"
	"log"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/table"
)

// A stay costs 50 a night, and 20 more in a suite. Each effect says what a value adds to the mean price.
func Example() {
	stays, err := table.New(
		table.Numbers("nights", []float64{1, 3, 1, 3}),
		table.Texts("room", []string{"single", "single", "suite", "suite"}),
		table.Numbers("price", []float64{50, 150, 70, 170}),
	)
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	model, err := nadir.Fit(ctx, stays, nadir.Options{Target: "price", Model: nadir.Amounts, L2: new(1e-9)})
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range model.Effects() {
		axis := e.Axes[0]
		for place, value := range e.Values[0] {
			fmt.Printf("%s %s: %+.0f\n", e.Name, axis.Label(place), value)
		}
	}

	explanation, err := model.Explain(ctx, stays)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("The first stay: %.0f", explanation.Base[0])
	for _, c := range explanation.Effects {
		fmt.Printf(" %+.0f for %s", c.Values[0][0], c.Name)
	}
	// Output:
	// nights 0: -100
	// nights 4: +100
	// room single: -10
	// room suite: +10
	// The first stay: 110 -50 for nights -10 for room
}
