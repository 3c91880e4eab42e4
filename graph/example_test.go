package graph_test

import (
	"context"
	"fmt"
	"log"

	"github.com/nadir/nadir/graph"
	"github.com/nadir/nadir/matrix"
)

// Ice cream and sunburn are correlated, but only through the sun.
func Example() {
	ctx := context.Background()
	correlations, err := matrix.NewDense(3, 3, []float64{
		1.0, 0.6, 0.5,
		0.6, 1.0, 0.25,
		0.5, 0.25, 1.0,
	})
	if err != nil {
		log.Fatal(err)
	}
	c, err := graph.FromMatrix(correlations, []string{"sun", "ice cream", "sunburn"}, 200)
	if err != nil {
		log.Fatal(err)
	}
	curve, err := graph.Choose(ctx, c, graph.EBIC{Gamma: 0.5}, graph.Options{})
	if err != nil {
		log.Fatal(err)
	}
	g, err := graph.Fit(ctx, c, curve.L1(), graph.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range g.Edges {
		fmt.Printf("%s – %s: %.1f\n", g.Names[e.From], g.Names[e.To], e.Partial)
	}
	// Output:
	// sun – ice cream: 0.5
	// sun – sunburn: 0.4
}
