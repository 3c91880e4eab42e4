package read_test

import (
	"context"
	"fmt"
	"log"

	"github.com/nadir/nadir/table/lean/read"
)

func ExampleFile() {
	t, err := read.File(context.Background(), "../../../examples/penguins.csv", read.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(t.Rows())
	// Output: 344
}
