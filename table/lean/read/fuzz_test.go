package read

import (
	"bufio"
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/internal/store"
)

var (
	tableSeeds = []string{
		"x,c\n1.5,a\nNA,\"b\"\n", "Title\n\nx;y\r1,5;1.200\r;\r", "sep=|\n1|2\n", "\xff\xfex\x00\n\x001\x00", "# a b\n1  2 \n",
		"d\tt\n13/01/24\t1:30 pm\n2 Jan 2024 10:00Z\t18.00.00\n", "p;q\n($1,200.50);12 %\n$ -;0\n", "c,d\nyes,1\nYES.,1.0\né,x\n",
		`{"a":{"b":[1,NaN]},"c":"x"}` + "\n" + `{"C":null}`, `[{"a":1},{"b":true}]`,
	}
	libsvmSeeds = []string{"# c\n1 qid:1 3:1 0:2\n-1\n", "+1 1:1e-3 2000000000:.5 # note\r\n2\t7:-1\r\n"}
)

func binarySeeds() []string {
	return []string{
		npyFile("<f4", "C", "1, 2", []float32{1, 2}), npyFile(">i2", "F", "1, 2, 1", []int16{1, 2}),
		"\x00\x00\x08\x02\x00\x00\x00\x01\x00\x00\x00\x02ab", parquetFile(), workbook(func(*excelize.File) {}),
		written("nested.parquet"), written("nested.feather"),
		sparseFile("csr", 3, "indptr", []int32{0, 2, 3}, "indices", []int32{2, 0, 1}),
	}
}

func FuzzTables(f *testing.F) { fuzz(f, tableSeeds) }
func FuzzLIBSVM(f *testing.F) { fuzz(f, libsvmSeeds) }
func FuzzBinary(f *testing.F) { fuzz(f, binarySeeds()) }

func fuzz(f *testing.F, seeds []string) {
	f.Helper()
	for _, seed := range seeds {
		f.Add([]byte(seed), uint8(0))
	}
	f.Fuzz(survives)
}

func TestSplicedFilesAreReadOrRefused(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 0))
	texts := slices.Concat(tableSeeds, libsvmSeeds)
	for range 1500 {
		content := []byte(texts[r.IntN(len(texts))])
		for range 1 + r.IntN(4) {
			donor := texts[r.IntN(len(texts))]
			at, from := r.IntN(len(content)+1), r.IntN(len(donor))
			content = slices.Replace(content, at, min(at+r.IntN(4), len(content)), []byte(donor[from:min(from+r.IntN(8), len(donor))])...)
		}
		survives(t, content, uint8(r.IntN(3)))
	}
}

// survives checks that an input causes no panic, and that whatever can be learned from can be encoded.
func survives(t *testing.T, content []byte, header uint8) {
	t.Helper()
	if data, err := parsed(t, content, Options{Header: Header(header % 3)}); err == nil {
		encodes(t, data)
	}
}

// parsed is open without the cost of a file.
func parsed(t *testing.T, content []byte, o Options) (data *table.Table, err error) {
	t.Helper()
	j := job{Options: o, emit: func(c *store.Contents) error {
		data = must(newTable(c, nil))
		t.Cleanup(func() { must(0, data.Close()) })
		return nil
	}}
	err = j.parse(&input{Reader: bufio.NewReader(bytes.NewReader(content)), ctx: t.Context()})
	return data, err
}

func encodes(t *testing.T, data *table.Table) {
	t.Helper()
	for _, c := range data.Columns() {
		for row, class := range c.ClassIndices(c.Classes()) {
			if class < 0 && !c.Missing(row) {
				t.Fatalf("%q is not among its own column's classes, %q", c.Text(row), c.Classes())
			}
		}
	}
	e, _, err := table.Learn(data, table.Options{})
	if err != nil {
		return
	}
	if err := e.Validate(); err != nil {
		t.Fatal(err)
	}
	e.Remarks(data)
	x, notes, err := e.Apply(data)
	if err != nil {
		t.Fatal(err)
	}
	for _, note := range notes {
		if note.TakenFor == "" && !note.Missing && note.Column != "" {
			t.Fatal(note)
		}
	}
	if rows, cols := x.Dims(); rows != data.Rows() || cols != len(e.Names()) {
		t.Fatalf("%d by %d features for %d rows and %d names", rows, cols, data.Rows(), len(e.Names()))
	}
}
