package export_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/read"
)

// A trial is a model, new rows for it, and what it predicts of them.
type trial struct {
	name         string
	options      nadir.Options
	data         dataset
	needsFloat64 bool

	model *nadir.Model
	rows  []row
	want  []nadir.Prediction
}

// A row has its cells by column name, or by index.
type row map[string]string

type dataset int

const (
	csvFile dataset = iota
	libsvmFile
	denseMatrix
)

// Names and levels that would break a careless generator.
const (
	oddName  = "a\"b`c */ \u202e\n//go:generate x"
	oddLevel = "\", os.Exit(1), \"\\ `{{.}}` %s é"
)

func allTrials() []*trial {
	mixed := []string{"x", "2 x", "X", "coded", "share", "color", "size", oddName}
	ridge := func(target string, family linear.Family, features ...string) nadir.Options {
		return nadir.Options{Target: target, Model: family, Features: features, L2: new(0.01), Categorical: among(features, "size")}
	}
	withOffset := func(o nadir.Options) nadir.Options { o.Offset = "exposure"; return o }
	return []*trial{
		{name: "logistic", options: ridge("yes", linear.Logistic, mixed...)},
		{name: "softmax", options: ridge("class", linear.Softmax, mixed...)},
		{name: "svm", options: ridge("yes", linear.SVM, mixed...)},
		{name: "linear", options: ridge("amount", linear.LeastSquares, mixed...)},
		{name: "huber", options: ridge("amount", linear.Huber, "x", "X")},
		{name: "poisson", options: withOffset(ridge("count", linear.Poisson, mixed...))},
		{name: "offset", options: withOffset(ridge("amount", linear.LeastSquares, "x")), needsFloat64: true},
		{name: "words", options: ridge("class", linear.Softmax, "color", oddName)},
		{name: "dates", options: ridge("yes", linear.Logistic, "day", "x")},
		{name: "minutes", options: ridge("yes", linear.Logistic, "moment", "x"), needsFloat64: true},
		{name: "timestamp", options: ridge("yes", linear.Logistic, "stamp", "color"), needsFloat64: true},
		{name: "fartarget", options: ridge("stamp", linear.LeastSquares, "x"), needsFloat64: true},
		{name: "vast", options: ridge("yes", linear.Logistic, "vast"), needsFloat64: true},
		{name: "unpenalised", options: nadir.Options{Target: "amount", Features: []string{"x", "coded", "color"}, L2: new(0.0)}},
		{name: "lasso", options: nadir.Options{Target: "class", Features: mixed, Categorical: []string{"size"}, L1: new(0.02)}},
		{name: "dense", data: denseMatrix, options: nadir.Options{L2: new(0.01)}},
		{name: "sparse", data: libsvmFile, options: nadir.Options{L2: new(0.01), Standardize: new(true)}, needsFloat64: true},
		{name: "sparselasso", data: libsvmFile, options: nadir.Options{L1: new(0.01), Standardize: new(true)}, needsFloat64: true},
		{name: "sparsezero", data: libsvmFile, options: nadir.Options{L1: new(10.0)}},
	}
}

func among(names []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(other string) bool { return other != name })
}

var fitted struct {
	sync.Once
	trials []*trial
}

func trials(t *testing.T) []*trial {
	t.Helper()
	fitted.Do(func() {
		for _, c := range allTrials() {
			c.fit(t)
			fitted.trials = append(fitted.trials, c)
		}
	})
	return fitted.trials
}

func (c *trial) fit(t *testing.T) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(n int, fresh bool) (rows []row) {
		for range n {
			rows = append(rows, c.data.draw(random, fresh))
		}
		return rows
	}
	var err error
	if c.model, err = nadir.Fit(t.Context(), c.data.table(t, draw(200, false), nil), c.options); err != nil {
		t.Fatalf("%s: %v", c.name, err)
	}
	c.rows = draw(40, true)
	if c.want, _, err = c.model.Predict(t.Context(), c.data.table(t, c.rows, c.model.Encoding())); err != nil {
		t.Fatalf("%s: %v", c.name, err)
	}
}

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
		"stamp":  fmt.Sprint(1.7e12 + x + noise/4), "vast": fmt.Sprint(1e60 * x), "exposure": fmt.Sprint(random.Float64()),
		"yes": fmt.Sprint(x+noise > 0), "class": class, "amount": fmt.Sprint(3*x + noise), "count": fmt.Sprint(int(math.Exp(x/2 + noise/3))),
	}
	if fresh {
		r["color"], r["size"] = pick("Red", "GREEN", "blue", "", "NULL", "-99.9", unseenColor), pick("1", "2.0", "30", "")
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
	if d == libsvmFile {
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

// columns returns the names of the model's numeric and text columns.
func (c *trial) columns() (numbers, categories []string) {
	if c.data == denseMatrix {
		return c.model.Features(), nil
	}
	for _, field := range c.model.Encoding().Fields {
		if field.Levels == nil {
			numbers = append(numbers, field.Name)
		} else {
			categories = append(categories, field.Name)
		}
	}
	return numbers, categories
}

// withBadRow adds a row that has no prediction, if the model takes any numbers.
func (c *trial) withBadRow() []row {
	numbers, _ := c.columns()
	switch {
	case c.data != csvFile:
		return append(slices.Clip(c.rows), row{"1": "0", "2": "0", strconv.Itoa(stampIndex): "NaN", "4": "0", "5": "0"})
	case c.model.Offset() != "":
		return append(slices.Clip(c.rows), row{})
	case numbers != nil:
		return append(slices.Clip(c.rows), row{numbers[len(numbers)-1]: "-Inf"})
	default:
		return c.rows
	}
}

// An answer is what an export said of a row.
type answer struct {
	nadir.Prediction
	Unseen  int
	Refused bool
}

// check compares an export's answers on [trial.withBadRow] with the model's.
func (c *trial) check(t *testing.T, got []answer, tolerance float64) {
	t.Helper()
	if len(got) != len(c.withBadRow()) {
		t.Fatalf("%d answers for %d rows", len(got), len(c.withBadRow()))
	}
	near := func(a, b float64) bool { return math.Abs(a-b) <= tolerance+1e-15*math.Abs(b) }
	_, categories := c.columns()
	for i, want := range c.want {
		unseen := 0
		if c.rows[i]["color"] == unseenColor && slices.Contains(categories, "color") {
			unseen = 1
		}
		a := got[i]
		if a.Refused || a.Class != want.Class || a.Unseen != unseen || !near(a.Value, want.Value) || !slices.EqualFunc(a.Probabilities, want.Probabilities, near) {
			t.Fatalf("row %d: got %+v, want %+v and %d unseen", i, a, want, unseen)
		}
	}
	for _, a := range got[len(c.want):] {
		if !a.Refused {
			t.Errorf("a bad row got %+v", a)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
