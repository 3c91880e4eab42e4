package compressed_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"log"

	_ "github.com/nadir/nadir/table/format/compressed"
	"github.com/nadir/nadir/table/lean/read"
)

func Example() {
	var upload bytes.Buffer
	w := gzip.NewWriter(&upload)
	_, _ = w.Write([]byte("x,y\n1,2\n3,4\n"))
	_ = w.Close()
	t, err := read.Bytes(context.Background(), "upload", upload.Bytes(), read.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(t.Rows(), t.Columns()[0].Name())
	// Output: 2 x
}
