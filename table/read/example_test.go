package read_test

import (
	"context"
	"fmt"
	"log"

	"github.com/nadir/nadir/table/read"
)

func ExampleFile() {
	t, err := read.File(context.Background(), "../../examples/penguins.csv", read.Options{})
	if err != nil {
		log.Fatal(err)
	}
	species, err := t.Find("species")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(t.Rows(), species.Classes())
	// Output: 344 [Adelie Chinstrap Gentoo]
}

func ExampleBatches() {
	rows := 0
	for batch, err := range read.Batches(context.Background(), "../../examples/penguins.csv", read.Options{}) {
		if err != nil {
			log.Fatal(err)
		}
		rows += batch.Rows()
	}
	fmt.Println(rows)
	// Output: 344
}
