package nadir_test

import (
	"context"
	"fmt"
	"log"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/table/read"
)

func ExampleModel_Effects() {
	ctx := context.Background()
	concrete, err := read.File(ctx, "examples/concrete.csv", read.Options{})
	if err != nil {
		log.Fatal(err)
	}
	model, err := nadir.Fit(ctx, concrete, nadir.Options{Target: "compressive_strength", Features: []string{"cement", "age"}})
	if err != nil {
		log.Fatal(err)
	}
	largest := model.Effects()[0]
	fmt.Println(model.Training().Status, largest.Name, largest.Kind)
	// Output: converged age curve
}
