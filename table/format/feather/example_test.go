package feather_test

import (
	"context"
	"fmt"
	"log"

	_ "github.com/nadir/nadir/table/format/feather"
	"github.com/nadir/nadir/table/lean/read"
)

func Example() {
	t, err := read.File(context.Background(), "../../lean/read/testdata/pandas.feather", read.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(t.Rows(), t.Columns()[0].Name())
	// Output: 3 half
}
