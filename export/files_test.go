package export_test

import (
	"encoding/csv"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/table"
)

func csvText(rows []row) string {
	records := [][]string{slices.Sorted(maps.Keys(rows[0]))}
	for _, r := range rows {
		records = append(records, r.cells(records[0]))
	}
	var text strings.Builder
	_ = csv.NewWriter(&text).WriteAll(records) // a Builder never fails
	return text.String()
}

func libsvmText(rows []row) string {
	var text strings.Builder
	for _, r := range rows {
		text.WriteString(r[table.Label])
		for _, index := range r.indices() {
			fmt.Fprintf(&text, " %d:%s", index, r[strconv.Itoa(index)])
		}
		text.WriteByte('\n')
	}
	return text.String()
}

func denseTable(t *testing.T, rows []row) *table.Table {
	t.Helper()
	var values []float64
	var labels []string
	for _, r := range rows {
		for _, index := range r.indices() {
			values = append(values, value(r[strconv.Itoa(index)]))
		}
		labels = append(labels, r[table.Label])
	}
	x, err := matrix.NewDense(len(rows), denseWidth, values)
	must(t, err)
	data, err := table.FromMatrix(x, table.Texts(table.Label, labels))
	must(t, err)
	return data
}

func (r row) cells(names []string) (cells []string) {
	for _, name := range names {
		cells = append(cells, r[name])
	}
	return cells
}

func (r row) indices() (indices []int) {
	for name := range r {
		if index, err := strconv.Atoi(name); err == nil {
			indices = append(indices, index)
		}
	}
	slices.Sort(indices)
	return indices
}
