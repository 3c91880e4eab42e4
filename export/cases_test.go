package export_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/neural"
)

// A trial is a model, new rows for it, and what it predicts of them.
type trial struct {
	name         string
	options      nadir.Options
	data         dataset
	needsFloat64 bool
	has          []string // kinds of term
	bad          row      // that has no prediction, if the usual one will not do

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
	narrowFile // LIBSVM too
	denseMatrix
)

// Names and levels that would break a careless generator.
const (
	oddName  = "a\"b`c */ \u202e\n//go:generate x"
	oddLevel = "\", os.Exit(1), \"\\ `{{.}}` %s é"
)

func allTrials() []*trial {
	mixed := []string{"x", "2 x", "X", "coded", "share", "color", "size", oddName}
	everyColumn := slices.Collect(maps.Keys(csvFile.draw(rand.New(rand.NewPCG(1, 2)), false)))
	ridge := func(target string, family linear.Family, features ...string) nadir.Options {
		return nadir.Options{Target: target, Model: family, Features: features, L2: new(0.01), Categorical: among(features, "size")}
	}
	withOffset := func(o nadir.Options) nadir.Options { o.Offset = "exposure"; return o }
	deciding := func(o nadir.Options) nadir.Options { o.Positive, o.Threshold = "false", 0.15; return o }
	throughOrigin := func(o nadir.Options) nadir.Options { o.NoIntercept = true; return o }
	network := func(o nadir.Options, activation neural.Activation, hidden ...int) nadir.Options {
		o.Hidden, o.Activation, o.Tuning.Epochs = hidden, activation, 5
		return o
	}
	return []*trial{
		{name: "logistic", options: ridge("yes", linear.Logistic, mixed...)},
		{name: "threshold", options: deciding(ridge("yes", linear.Logistic, mixed...))},
		{name: "softthreshold", options: deciding(ridge("yes", linear.Softmax, "x"))},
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
		{name: "origin", options: throughOrigin(ridge("yes", linear.Logistic, "x", "color"))},
		{name: "farorigin", options: throughOrigin(ridge("yes", linear.Logistic, "moment", "one")), needsFloat64: true},
		{name: "denseorigin", data: denseMatrix, options: throughOrigin(nadir.Options{L2: new(0.01)}), needsFloat64: true},
		{name: "fartarget", options: ridge("stamp", linear.LeastSquares, "x"), needsFloat64: true},
		{name: "vast", options: ridge("yes", linear.Logistic, "vast"), needsFloat64: true},
		{name: "unpenalised", options: nadir.Options{Target: "amount", Features: []string{"x", "coded", "color"}, L2: new(0.0)}},
		{name: "alllevels", options: throughOrigin(nadir.Options{Target: "amount", Features: []string{"color", oddName}, L2: new(0.0)})},
		{name: "intercept", options: nadir.Options{Target: "class", Drop: everyColumn}},
		{name: "exposed", options: withOffset(nadir.Options{Target: "count", Model: linear.Poisson, Drop: everyColumn, L2: new(0.0)})},
		{name: "lasso", options: nadir.Options{Target: "class", Features: mixed, Categorical: []string{"size"}, L1: new(0.02)}},
		{name: "dense", data: denseMatrix, options: nadir.Options{L2: new(0.01)}},
		{name: "sparse", data: libsvmFile, options: nadir.Options{L2: new(0.01), Standardize: new(true)}, needsFloat64: true},
		{name: "sparselasso", data: libsvmFile, options: nadir.Options{L1: new(0.01), Standardize: new(true)}, needsFloat64: true},
		{name: "sparsezero", data: libsvmFile, options: nadir.Options{L1: new(10.0)}},
		{name: "relu", options: network(ridge("class", linear.Softmax, mixed...), neural.ReLU, 8, 5)},
		{name: "tanh", options: network(ridge("yes", linear.Logistic, "stamp", "color"), neural.Tanh, 4), needsFloat64: true},
		{name: "sigmoid", options: network(withOffset(ridge("count", linear.Poisson, mixed...)), neural.Sigmoid, 4)},
		{name: "amounts", options: network(ridge("amount", linear.LeastSquares, mixed...), neural.Tanh, 150, 70)},
		{name: "faramounts", options: network(ridge("stamp", linear.LeastSquares, "x"), neural.ReLU, 4), needsFloat64: true},
		{name: "sparsenetwork", data: libsvmFile, options: network(nadir.Options{Standardize: new(true)}, neural.ReLU, 2), needsFloat64: true},
		{name: "autoencoder", options: network(ridge("", neural.Autoencoder, mixed...), "", 3)},
		{name: "wordcodes", options: network(ridge("", neural.Autoencoder, "color", oddName), "", 2)},
		{name: "rica", options: network(ridge("", neural.ICA, "stamp", "coded", "color"), "", 2), needsFloat64: true},
		{name: "densecodes", data: denseMatrix, options: network(ridge("", neural.ICA), "", 2)},
		{name: "sparsecodes", data: libsvmFile, options: network(nadir.Options{Model: neural.Autoencoder, Standardize: new(true)}, "", 2), needsFloat64: true},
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
		for _, c := range slices.Concat(allTrials(), termTrials(), derivedTrials()) {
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
			r := c.data.draw(random, fresh)
			if c.has != nil && c.data == csvFile {
				addShapes(r, random, fresh)
			}
			if c.options.Text != nil {
				addTexts(r, random, fresh)
			}
			rows = append(rows, r)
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

// columns returns the names of the model's numeric and categorical columns.
func (c *trial) columns() (numbers, categories []string) {
	if c.data == denseMatrix {
		return c.model.Features(), nil
	}
	for _, field := range c.model.Encoding().Inputs() {
		if field.Numeric() {
			numbers = append(numbers, field.Name)
		} else if field.Levels != nil {
			categories = append(categories, field.Name)
		}
	}
	return numbers, categories
}

// texts returns the names of the columns that the model reads as words.
func (c *trial) texts() (names []string) {
	for _, field := range c.model.Encoding().Fields {
		if field.Vocabulary != nil {
			names = append(names, field.Name)
		}
	}
	return names
}

// withBadRow adds a row that has no prediction, if the model takes any numbers.
func (c *trial) withBadRow() []row {
	numbers, _ := c.columns()
	switch {
	case c.data != csvFile:
		return append(slices.Clip(c.rows), row{"1": "0", "2": "0", strconv.Itoa(stampIndex): "NaN", "4": "0", "5": "0"})
	case c.bad != nil:
		return append(slices.Clip(c.rows), c.bad)
	case c.model.Offset()+c.model.Exposure() != "":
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
		if a.Refused || a.Class != want.Class || a.Unseen != unseen || !slices.EqualFunc(numbersOf(a.Prediction), numbersOf(want), near) {
			t.Fatalf("row %d: got %+v, want %+v and %d unseen", i, a, want, unseen)
		}
	}
	for _, a := range got[len(c.want):] {
		if !a.Refused {
			t.Errorf("a bad row got %+v", a)
		}
	}
}

func numbersOf(p nadir.Prediction) []float64 {
	return slices.Concat([]float64{p.Value, p.ReconstructionError}, p.Probabilities, p.Codes)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
