package read

import (
	"bufio"
	"bytes"
	"testing"

	"github.com/nadir/nadir/table"
)

// FuzzParse checks that no input panics, and that whatever can be learned from can be encoded.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"x,c\n1.5,a\nNA,\"b\"\n", "Title\n\nx;y\r1,5;1.200\r;\r", "sep=|\n1|2\n", "\xff\xfex\x00\n\x001\x00",
		"# c\n1 qid:1 3:1 0:2\n-1\n", npyFile("<f4", "F", "1, 2", []float32{1, 2}),
	} {
		f.Add([]byte(seed), uint8(0))
	}
	f.Fuzz(func(t *testing.T, content []byte, header uint8) {
		in := &input{Reader: bufio.NewReader(bytes.NewReader(content)), ctx: t.Context()}
		contents, err := parse(in, Options{Header: Header(header % 3)})
		if err != nil {
			return
		}
		data := table.FromStore(contents)
		for _, c := range data.Columns() {
			c.ClassIndices(c.Classes())
		}
		e, _, err := table.Learn(data, table.Options{})
		if err != nil {
			return
		}
		if err := e.Validate(); err != nil {
			t.Fatal(err)
		}
		x, notes, err := e.Apply(data)
		if err != nil || len(notes) > 0 {
			t.Fatal(err, notes)
		}
		if rows, cols := x.Dims(); rows != data.Rows() || cols != len(e.Names()) {
			t.Fatalf("%d by %d features for %d rows and %d names", rows, cols, data.Rows(), len(e.Names()))
		}
	})
}
