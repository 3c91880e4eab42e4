package read

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/nadir/nadir/table"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func saved(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "data")
	must(0, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func open(t *testing.T, content string, o Options) (*table.Table, error) {
	t.Helper()
	data, err := File(t.Context(), saved(t, content), o)
	if err == nil {
		t.Cleanup(func() { must(0, data.Close()) })
	}
	return data, err
}

// dump writes a table on one line: columns as numbers where they are, then the matrix's rows.
func dump(data *table.Table) string {
	var parts []string
	for _, c := range data.Columns() {
		var cells any
		cells, err := c.Floats()
		if err != nil {
			texts := make([]string, data.Rows())
			for row := range texts {
				texts[row] = c.Text(row)
			}
			cells = "[" + strings.Join(texts, "|") + "]"
		}
		parts = append(parts, fmt.Sprint(c.Name(), "", cells))
	}
	if e, _, err := table.Learn(data, table.Options{}); err == nil && data.Matrix() != nil {
		names := e.Names()
		for row := range data.Rows() {
			parts = append(parts, ";")
			data.Matrix().Row(row, func(j int, v float64) { parts = append(parts, fmt.Sprint(names[j], ":", v)) })
		}
	}
	return strings.Join(parts, " ")
}

func reads(t *testing.T, content string, o Options, want string) {
	t.Helper()
	if data, err := open(t, content, o); err != nil {
		t.Errorf("%.200q: %v", content, err)
	} else if got := dump(data); got != want {
		t.Errorf("%.200q\ngot  %.400s\nwant %.400s", content, got, want)
	}
}

func refuses(t *testing.T, content string, o Options, naming string) {
	t.Helper()
	if _, err := open(t, content, o); err == nil || !strings.Contains(err.Error(), naming) {
		t.Errorf("%.200q: got error %v, want one with %q", content, err, naming)
	}
}

func gzipped(content string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	must(w.Write([]byte(content)))
	must(0, w.Close())
	return b.String()
}

func TestCompression(t *testing.T) {
	const content = "x,y\n1,2\n"
	for _, packed := range []string{
		gzipped(content),
		string(must(zstd.NewWriter(nil)).EncodeAll([]byte(content), nil)),
		string(must(hex.DecodeString("425a6839314159265359df0b503f00000358800010000430000060200030c00869b28823278bb9229c28486f85a81f80"))), // Go has no bzip2 writer
	} {
		reads(t, packed, Options{}, "x[1] y[2]")
		for n := 4; n < len(packed); n++ {
			refuses(t, packed[:n], Options{}, "the compressed data is")
		}
	}
	for _, long := range []string{strings.Repeat("1 1:2\n", 100_000), strings.Repeat("10,200\n", 100_000)} {
		packed := gzipped(long)
		refuses(t, packed[:len(packed)-20], Options{}, "truncated")
	}
}

func TestWhatIsNoTable(t *testing.T) {
	for content, naming := range map[string]string{
		"": "empty", "\n \n": "empty", gzipped(""): "empty", "x,y\n": "empty", ",,\n": "empty",
		"PK\x03\x04": "workbook", "PAR1\x15": "Parquet", "\x00\x00\x08\x03": "IDX", "\x7fELF\x00": "binary", "\xd0\xcf\x11\xe0" + "\x00": ".xlsx",
	} {
		refuses(t, content, Options{}, naming)
	}
	if _, err := File(t.Context(), t.TempDir(), Options{}); err == nil {
		t.Error("read a directory")
	}
}

// pipeToStdin returns the other end of standard input.
func pipeToStdin(t *testing.T) *os.File {
	t.Helper()
	r, w, err := os.Pipe()
	must(0, err)
	stdin := os.Stdin
	os.Stdin = r
	t.Cleanup(func() { os.Stdin, _, _ = stdin, w.Close(), r.Close() })
	return w
}

func TestStandardInput(t *testing.T) {
	w := pipeToStdin(t)
	must(w.WriteString(gzipped("x,y\n1,2\n")))
	must(0, w.Close())
	data := must(File(t.Context(), "-", Options{}))
	if got := data.Where(0); got != "standard input line 2" {
		t.Error(got)
	}
}

func TestAStalledPipeCanBeCancelled(t *testing.T) {
	must(pipeToStdin(t).WriteString("x,y\n"))
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := File(ctx, "-", Options{Progress: func(_, _ int64) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestProgressReachesTheEnd(t *testing.T) {
	var last [2]int64
	must(open(t, strings.Repeat("1 1:2\n", 100_000), Options{Progress: func(done, total int64) { last = [2]int64{done, total} }}))
	if last != [2]int64{600_000, 600_000} {
		t.Error(last)
	}
}
