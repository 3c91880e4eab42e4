package table_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/internal/store"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// file makes a table as the reader would, from columns written as "name:cell|cell|cell".
func file(columns ...string) *table.Table {
	contents := &store.Contents{Source: "data.csv"}
	for _, column := range columns {
		name, texts, _ := strings.Cut(column, ":")
		cells := &store.Cells{Name: name}
		for text := range strings.SplitSeq(texts, "|") {
			cells.Add(text)
		}
		contents.Columns, contents.Rows = append(contents.Columns, cells), len(cells.Values)
	}
	for row := range contents.Rows {
		contents.Lines = append(contents.Lines, row+2)
	}
	return store.NewTable(contents).(*table.Table)
}

func rowsOf(x matrix.Matrix) [][]float64 {
	n, cols := x.Dims()
	rows := make([][]float64, n)
	for i := range rows {
		rows[i] = make([]float64, cols)
		x.Row(i, func(j int, v float64) { rows[i][j] = v })
	}
	return rows
}

func prints(t *testing.T, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}

func fails(t *testing.T, err error, naming ...string) {
	t.Helper()
	for _, word := range naming {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got error %v, want one with %q", err, word)
		}
	}
}

func TestNewRefusesColumnsThatDoNotFit(t *testing.T) {
	a := table.Numbers("a", []float64{1, 2})
	for want, columns := range map[string][]table.Column{
		"needs a column": nil,
		"no name":        {a, {}},
		"two columns":    {a, a},
		"1 rows, not 2":  {a, table.Texts("b", []string{"x"})},
	} {
		_, err := table.New(columns...)
		fails(t, err, want)
	}
}

func TestFindPrefersANameToANumber(t *testing.T) {
	data := file("2:a", "b:b", "c:c")
	for given, want := range map[string]string{"2": "2", "1": "2", "3": "c", "b": "b"} {
		prints(t, must(data.Find(given)).Name(), want)
	}
	_, err := data.Find("4")
	fails(t, err, "data.csv", `"4"`, "2, b, c")
}

func TestViewsKeepTheirLines(t *testing.T) {
	view := file("x:1|2|oops|4").Select([]int{3, 2, 0}).Select([]int{2, 1})
	prints(t, view.Where(1), "data.csv line 4")
	_, err := view.Columns()[0].Floats()
	fails(t, err, "data.csv line 4", `"x"`, "oops")
	prints(t, view.Select(nil).Rows(), "0")
	prints(t, must(table.New(view.Columns()...)).Columns()[0].Text(1), "oops")
}

func TestFloats(t *testing.T) {
	prints(t, must(file("x:1.5|NA| -2 ").Columns()[0].Floats()), "[1.5 NaN -2]")
	_, err := table.Numbers("x", []float64{1, math.Inf(-1)}).Floats()
	fails(t, err, "row 2", "infinite")
}

func TestClasses(t *testing.T) {
	for cells, want := range map[string]string{
		"10|2|+2|2.0|NA": "[2 10] [1 0 0 0 -1]",
		"-0|0|-1":        "[-1 0] [1 1 0]",
		"yes|no||10|2":   "[10 2 no yes] [3 2 -1 0 1]",
	} {
		c := file("y:" + cells).Columns()[0]
		prints(t, fmt.Sprint(c.Classes(), c.ClassIndices(c.Classes())), want)
	}
	later := file("y:1.0|3|maybe|?").Columns()[0]
	prints(t, later.ClassIndices([]string{"0", "1"}), "[1 -2 -2 -1]")
	prints(t, file("y:007|7").Columns()[0].ClassIndices([]string{"007", "x"}), "[0 -2]")
}
