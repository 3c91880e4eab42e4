package read

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/internal/codec"
)

func lines(n int, line func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(line(i) + "\n")
	}
	return text.String()
}

// streamed returns each row's place and first feature, read in batches.
func streamed(t *testing.T, content string, e *table.Encoding) (rows []string, err error) {
	t.Helper()
	for batch, err := range Batches(t.Context(), saved(t, content), Options{Like: e}) {
		if err != nil {
			return rows, err
		}
		x, _, err := e.Apply(batch)
		if err != nil {
			return rows, err
		}
		if batch.Rows() > batchRows {
			t.Errorf("a batch of %d rows", batch.Rows())
		}
		for row := range batch.Rows() {
			first := 0.0
			x.Row(row, func(j int, v float64) {
				if j == 0 {
					first = v
				}
			})
			rows = append(rows, fmt.Sprint(strings.TrimPrefix(batch.Where(row), batch.Source()+" "), ": ", first))
		}
	}
	return rows, nil
}

func encodingOf(t *testing.T, content string) *table.Encoding {
	t.Helper()
	e, _, err := table.Learn(must(open(t, content, Options{})), table.Options{})
	return must(e, err)
}

func TestBatchesKeepEveryRowInOrder(t *testing.T) {
	const n = 2*batchRows + 1
	counts := make([]float64, n)
	for i := range counts {
		counts[i] = float64(i)
	}
	for place, c := range map[string]struct {
		content string
		first   int
	}{
		"line csv":    {"x,c\n" + lines(n, func(i int) string { return fmt.Sprint(i, ",a") }) + ",\n", 2},
		"line json":   {lines(n, func(i int) string { return fmt.Sprintf(`{"x":%d}`, i) }), 1},
		"line libsvm": {lines(n, func(i int) string { return fmt.Sprintf("1 1:%d #%100s", i, "") }), 1},
		"row npy":     {npyFile("<f8", "C", fmt.Sprint(n, ", 1"), counts), 1},
	} {
		rows := must(streamed(t, c.content, encodingOf(t, c.content)))
		for i := range max(n, len(rows)) {
			if want := fmt.Sprint(strings.Fields(place)[0], " ", i+c.first, ": ", i); rows[i] != want {
				t.Fatalf("%s: got %s, want %s", place, rows[i], want)
			}
		}
	}
}

func TestBatchesReadAColumnInOneWay(t *testing.T) {
	many := func(line string) string { return strings.Repeat(line+"\n", batchRows+5) }
	dates, numbers := encodingOf(t, "x\n13/01/1970\n"), encodingOf(t, "x\n1\n")
	for _, c := range []struct {
		*table.Encoding
		content, wantLast string
	}{
		{dates, "x\n01/13/1970\n" + many("01/02/1970"), "line 8199: 1"},
		{dates, "x\n" + many("01/02/1970") + "01/13/1970\n", "read.Options.Dates"},
		{numbers, many(`{"y":1}`) + `{"x":7}`, "line 8198: 7"},
		{numbers, `{"x":"2,5"}` + many(`{"x":1}`) + `{"x":1.234}`, "line 8198: 1.234"},
		{numbers, `{"x":"3.200"}` + many(`{"x":1}`) + `{"x":"2,5"}`, "read.Options.Decimal"},
		{numbers, many(`{"y":1}`), `no record has the column "x"`},
		{numbers, "c,x\n" + many("a,1") + "Total,8197\n", "totals"},
		{encodingOf(t, "1 1:1\n"), "1 0:5\n", "read.Options.Shift"},
	} {
		rows, err := streamed(t, c.content, c.Encoding)
		if err != nil {
			rows = append(rows, err.Error())
		}
		if got := rows[len(rows)-1]; !strings.Contains(got, c.wantLast) {
			t.Errorf("%.40q: got %s, want %s", c.content, got, c.wantLast)
		}
	}
	reads(t, "x\n1\n\n3\n\n", Options{Like: numbers}, "x[1 NaN 3]")
	reads(t, "1 0:5\n", Options{Shift: new(1)}, "label[1] ; 1:5")
}

func TestNoRowOfABombIsParsed(t *testing.T) {
	rows := func(n int) string { return gzipped("x,y\n" + strings.Repeat("1,2\n", n)) }
	for _, err := range Batches(t.Context(), saved(t, rows(int(codec.UsualExpansion.Small)/4+1)), Options{}) {
		if err == nil || !strings.Contains(err.Error(), "limit") {
			t.Fatalf("got %v", err)
		}
	}
	if n := must(open(t, rows(100_000), Options{})).Rows(); n != 100_000 {
		t.Errorf("a small file that packs as well has %d rows", n)
	}
}
