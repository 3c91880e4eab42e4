package nadir_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/read"
)

func ExampleFit() {
	ctx := context.Background()
	penguins, err := read.File(ctx, "examples/penguins.csv", read.Options{})
	if err != nil {
		log.Fatal(err)
	}
	model, err := nadir.Fit(ctx, penguins, nadir.Options{Target: "species"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Family(), model.Classes(), model.Training().Status)
	// Output: softmax [Adelie Chinstrap Gentoo] converged
}

func ExampleFitRows() {
	hours := [][]float64{{0.5}, {1}, {1.5}, {2}, {2.5}, {3}, {3.5}, {4}, {4.5}, {5}}
	passed := []string{"no", "no", "no", "yes", "no", "no", "yes", "yes", "yes", "yes"}
	model, err := nadir.FitRows(context.Background(), hours, passed, nadir.Options{})
	if err != nil {
		log.Fatal(err)
	}
	p, err := model.PredictRow([]float64{4.2})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(p.Class)
	// Output: yes
}

func ExampleFitMatrix() {
	x := mat.NewDense(4, 2, []float64{1, 0, 2, 1, 3, 0, 4, 2})
	y := []float64{2.5, 3.5, 6.5, 6.5}
	model, err := nadir.FitMatrix(context.Background(), x, y, nadir.Options{L2: new(0.0)})
	if err != nil {
		log.Fatal(err)
	}
	coef, intercept := model.Coefficients()
	fmt.Printf("%.2f %.2f\n", coef[0], intercept[0])
	// Output: [2.00 -1.00] 0.50
}

func ExampleLoad() {
	model, err := nadir.Load("testdata/v1/penguins.json")
	if err != nil {
		log.Fatal(err)
	}
	p, err := model.PredictRecord(map[string]any{
		"island": "Biscoe", "bill_length_mm": 48.2, "bill_depth_mm": 15.1,
		"flipper_length_mm": 221, "body_mass_g": 5100, "sex": nil, "year": 2008,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %.2f\n", p.Class, p.Probabilities)
	// Output: Gentoo [0.00 0.00 1.00]
}

func ExampleModel_PredictStruct() {
	type Trip struct {
		Km      float64
		Vehicle string
		Minutes float64 `nadir:"time_taken"`
	}
	trips, err := table.FromStructs([]Trip{{2, "bike", 11}, {5, "bike", 20}, {9, "bike", 32}, {4, "van", 12}, {8, "van", 24}})
	if err != nil {
		log.Fatal(err)
	}
	model, err := nadir.Fit(context.Background(), trips, nadir.Options{Target: "time_taken", Model: "linear", L2: new(0.0)})
	if err != nil {
		log.Fatal(err)
	}
	p, err := model.PredictStruct(&Trip{Km: 6, Vehicle: "van"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f minutes\n", p.Value)
	// Output: 18 minutes
}

func ExampleOptions_Validate() {
	err := nadir.Options{L2: new(-1.0)}.Validate()
	fmt.Println(err)
	fmt.Println(option.TextOf(err).WithFlags())
	// Output:
	// Options.L2 must be a finite number, 0 or more
	// --l2 must be a finite number, 0 or more
}
