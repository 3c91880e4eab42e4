package export_test

import (
	"context"
	"fmt"
	"io"
	"log"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/export"
)

func ExampleONNX() {
	hours := [][]float64{{0.5}, {1}, {2}, {2.5}, {3.5}, {4}}
	passed := []string{"no", "no", "yes", "no", "yes", "yes"}
	model, err := nadir.FitRows(context.Background(), hours, passed, nadir.Options{L2: new(0.1)})
	if err != nil {
		log.Fatal(err)
	}
	signature, err := export.ONNX(io.Discard, model, export.ONNXOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, tensor := range append(signature.Inputs, signature.Outputs...) {
		fmt.Println(tensor.Name, tensor.Type)
	}
	// Output:
	// features float32
	// label string
	// probabilities float32
}
