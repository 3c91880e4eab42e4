package export_test

import (
	"encoding/csv"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/read"
)

const (
	denseWidth  = 5
	stampIndex  = 3
	unseenColor = "mauve"
)

// draw makes a row. A fresh one may have what training never did.
func (d dataset) draw(random *rand.Rand, fresh bool) row {
	pick := func(texts ...string) string { return texts[random.IntN(len(texts))] }
	x, noise := random.NormFloat64(), random.NormFloat64()
	class := []string{"low", oddLevel, "high"}[int(min(max(1.5+x+noise/2, 0), 2))]
	switch d {
	case denseMatrix:
		r := row{"1": fmt.Sprint(x), table.Label: class}
		for j := 2; j <= denseWidth; j++ {
			r[strconv.Itoa(j)] = fmt.Sprint(float64(j) + random.NormFloat64())
		}
		return r
	case narrowFile:
		r := row{"1": fmt.Sprint(noise), "5": "1", table.Label: fmt.Sprint(noise / 10)}
		if x > -1 {
			r["3"], r[table.Label] = fmt.Sprint(x), fmt.Sprint(math.Sin(3*x)+noise/10)
		}
		return r
	case libsvmFile:
		r := row{strconv.Itoa(stampIndex): fmt.Sprint(1.7e12 + x), table.Label: pick("1", "-1", fmt.Sprint(math.Copysign(1, x)), fmt.Sprint(math.Copysign(1, x)))}
		for range 80 { // enough for the weights to be packed
			r[strconv.Itoa(4+2*random.IntN(30_000))] = fmt.Sprint(random.Float64())
		}
		return r
	default:
	}
	start := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	r := row{
		"x": fmt.Sprint(x), "2 x": fmt.Sprint(50 + 3*noise), "X": fmt.Sprint(random.NormFloat64()),
		"coded": pick("-99.9", "", fmt.Sprint(noise), fmt.Sprint(x*noise)), "share": fmt.Sprint(random.IntN(100), "%"),
		"color": pick("Red", "Green", "Blue", "NA"), "size": pick("1", "2", "30"), oddName: pick(oddLevel, "plain"),
		"day":    start.AddDate(0, 0, int(200*x)).Format(time.DateOnly),
		"moment": start.Add(time.Duration(x * float64(time.Hour))).Format(time.RFC3339),
		"stamp":  fmt.Sprint(1.7e12 + x + noise/4), "one": "1", "vast": fmt.Sprint(1e60 * x), "exposure": fmt.Sprint(0.8 + random.Float64()/2),
		"yes": fmt.Sprint(x+noise > 0), "class": class, "amount": fmt.Sprint(3*x + noise), "count": fmt.Sprint(int(math.Exp(x/2 + noise/3))),
		"cost": fmt.Sprint(math.Exp(x/2 + noise/3)), "part": fmt.Sprint(1 / (1 + math.Exp(noise/2-x))),
	}
	if fresh {
		r["color"], r["size"] = pick("Red", "GREEN", "blue.", "", "NULL", "-99.9", unseenColor), pick("1", "2.0", "30", "")
		r[pick("x", "day", "stamp", "class")] = ""
	}
	return r
}

// table writes the rows to a file and reads them as the command would.
func (d dataset) table(t *testing.T, rows []row, like *table.Encoding) *table.Table {
	t.Helper()
	if d == denseMatrix {
		return denseTable(t, rows)
	}
	name, text := "rows.csv", csvText(rows)
	if d != csvFile {
		name, text = "rows.svm", libsvmText(rows)
	}
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	options := read.Options{Like: like}
	if d == csvFile {
		options.Missing = []string{"-99.9"}
	}
	data, err := read.File(t.Context(), path, options)
	must(t, err)
	return data
}

// value reads a numeric cell as an export takes it.
func value(cell string) float64 {
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if moment, err := time.Parse(layout, cell); err == nil {
			return float64(moment.Unix()) / (24 * 60 * 60)
		}
	}
	if points, ok := strings.CutSuffix(cell, "%"); ok {
		return value(points) / 100
	}
	if v, err := strconv.ParseFloat(cell, 64); err == nil {
		return v
	}
	return math.NaN()
}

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
