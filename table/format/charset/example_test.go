package charset_test

import (
	"context"
	"fmt"
	"log"

	_ "github.com/nadir/nadir/table/format/charset"
	"github.com/nadir/nadir/table/lean/read"
)

func Example() {
	t, err := read.Bytes(context.Background(), "upload", []byte("caf\xe9\n1\n2\n"), read.Options{Encoding: "windows-1252"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(t.Rows(), t.Columns()[0].Name())
	// Output: 2 café
}
