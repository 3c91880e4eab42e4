package main

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/nadir/nadir/table"
)

func TestParquetKeepsEveryBatchAndTheOrderOfColumns(t *testing.T) {
	const batches, rows = 3, 100
	texts := []string{"007", "NA", "1.50", "9223372036854775809", "=1+1\n", ""}
	var file bytes.Buffer
	out := newTableWriter(&file, "out.parquet")
	for batch := range batches {
		if err := out.write([]outputColumn{
			{name: "z, a", text: func(row int) string { return texts[row%len(texts)] }},
			{name: "id", stored: table.StoredInteger, text: func(row int) string { return fmt.Sprint(math.MaxInt64 - row) }},
			numberColumn("a", func(row int) float64 { return float64(batch*rows+row) / 3 }),
		}, rows); err != nil {
			t.Fatal(err)
		}
	}
	if err := out.finish(); err != nil {
		t.Fatal(err)
	}
	in := parquet.NewReader(bytes.NewReader(file.Bytes()))
	got := make([]parquet.Row, batches*rows+1)
	if n, err := in.ReadRows(got); n != batches*rows || fmt.Sprint(in.Schema().Columns()) != "[[z, a] [id] [a]]" {
		t.Fatalf("read %d rows of %v: %v", n, in.Schema().Columns(), err)
	}
	for i, row := range got[:batches*rows] {
		text := texts[i%rows%len(texts)]
		if string(row[0].ByteArray()) != text || row[0].IsNull() != (text == "") ||
			row[1].Int64() != math.MaxInt64-int64(i%rows) || row[2].Double() != float64(i)/3 {
			t.Fatalf("row %d is %v", i, row)
		}
	}
}

func TestParquetRefusesALaterFileOfAnotherType(t *testing.T) {
	out := newTableWriter(new(bytes.Buffer), "out.parquet")
	id := func(stored table.Storage, text string) []outputColumn {
		return []outputColumn{{name: "id", stored: stored, text: func(int) string { return text }}}
	}
	if err := out.write(id(table.StoredInteger, "7"), 1); err != nil {
		t.Fatal(err)
	}
	if err := out.write(id(table.StoredText, "007"), 1); err == nil || !strings.Contains(err.Error(), `"id"`) {
		t.Errorf("got %v", err)
	}
}
