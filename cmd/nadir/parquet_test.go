package main

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/table/read"
)

func TestParquetKeepsEveryBatchAndTheOrderOfColumns(t *testing.T) {
	const batches, rows = 3, 100
	texts := []string{"007", "NA", "1.50", "9223372036854775809", "=1+1\n", ""}
	var file bytes.Buffer
	out := newTableWriter(&file, "out.parquet")
	for batch := range batches {
		if err := out.write([]outputColumn{
			{name: "z, a", text: func(row int) string { return texts[row%len(texts)] }},
			{name: "id", stored: "int64", text: func(row int) string { return fmt.Sprint(math.MaxInt64 - row) }},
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

func TestKeptColumnsOfParquetKeepTheirTypes(t *testing.T) {
	type record struct {
		ID    *int64    `parquet:"id,optional"`
		Hash  uint64    `parquet:"hash"`
		Small float32   `parquet:"small"`
		X     float64   `parquet:"x"`
		Paid  bool      `parquet:"paid"`
		Code  string    `parquet:"code"`
		Day   int32     `parquet:"day,date"`
		At    time.Time `parquet:"at,timestamp(nanosecond)"`
	}
	want := []record{
		{new(int64(math.MaxInt64)), math.MaxUint64, 0.1, 1.0 / 3, true, " 007 ", -3, time.Unix(1e9, 1).UTC()},
		{nil, 0, -2, 1e-300, false, "NA", 20_000, time.Unix(0, 0).UTC()},
	}
	path := filepath.Join(t.TempDir(), "in.parquet")
	if err := parquet.WriteFile(path, want); err != nil {
		t.Fatal(err)
	}
	data, err := read.File(t.Context(), path, read.Options{Verbatim: true})
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	out := predictionWriter{out: newTableWriter(&file, "out.parquet"), keep: strings.Fields("id hash small x paid code day at")}
	if err := errors.Join(out.write(t.Context(), data, make([]nadir.Prediction, 2)), out.out.finish()); err != nil {
		t.Fatal(err)
	}
	got, err := parquet.Read[record](bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, and %v", got, err)
	}
	written := parquet.NewReader(bytes.NewReader(file.Bytes())).Schema().Fields()
	for j, field := range parquet.SchemaOf(record{}).Fields() {
		if got := written[j].Type(); got.String() != field.Type().String() {
			t.Errorf("%s was %v and is %v", field.Name(), field.Type(), got)
		}
	}
}

func TestParquetRefusesALaterFileOfAnotherType(t *testing.T) {
	out := newTableWriter(new(bytes.Buffer), "out.parquet")
	id := func(stored string, text string) []outputColumn {
		return []outputColumn{{name: "id", stored: stored, text: func(int) string { return text }}}
	}
	if err := out.write(id("int64", "7"), 1); err != nil {
		t.Fatal(err)
	}
	if err := out.write(id("", "007"), 1); err == nil || !strings.Contains(err.Error(), `"id"`) {
		t.Errorf("got %v", err)
	}
}
