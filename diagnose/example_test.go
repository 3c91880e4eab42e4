package diagnose_test

import (
	"context"
	"fmt"
	"log"

	"github.com/nadir/nadir/diagnose"
	"github.com/nadir/nadir/formula"
)

func Example() {
	bowl, err := formula.Parse("x^2 + 9*y^2")
	if err != nil {
		log.Fatal(err)
	}
	report, err := diagnose.Formula(context.Background(), bowl, []float64{1, 1}, nil, nil, diagnose.Options{})
	if err != nil {
		log.Fatal(err)
	}
	c := report.Conditioning
	fmt.Printf("convexity %s, κ = %.0f, rate %.1f, or %.1f with momentum\n", report.Convexity.Verdict, c.Kappa, c.Rate, c.MomentumRate)
	// Output: convexity proved, κ = 9, rate 0.8, or 0.5 with momentum
}
