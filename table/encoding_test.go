package table_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"

	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/internal/store"
)

func learn(data *table.Table, o table.Options) *table.Encoding {
	e, _, err := table.Learn(data, o)
	return must(e, err)
}

func apply(e *table.Encoding, data *table.Table) matrix.Matrix {
	x, _, err := e.Apply(data)
	return must(x, err)
}

func TestApplyToNewRows(t *testing.T) {
	e := learn(file("n:1||3|4", "c:007|7|V1|V1", "d:V1|V2|V3|V4"), table.Options{Categorical: []string{"c"}, Drop: []string{"d"}})
	prints(t, e.Numeric(), "[true false false false false]")

	x, notes, err := e.Apply(file("c:7|007|07|", "extra:a|b|c|d", "n:5|NA|0|1"))
	prints(t, rowsOf(must(x, err)), "[[5 0 0 1 0] [NaN 1 1 0 0] [0 0 0.25 0.25 0.5] [1 0 0.25 0.25 0.5]]")
	prints(t, notes, `[data.csv line 3: column "n" has a missing cell (1 in all)`+
		` data.csv line 4: "07" in column "c" was not seen in training and gets the levels' mean effect (1 in all)`+
		` data.csv line 5: column "c" has a missing cell (1 in all)]`)

	_, _, err = e.Apply(file("c:7"))
	fails(t, err, `no column "n"`)
	_, _, err = e.Apply(file("c:7|7", "n:1|two"))
	fails(t, err, "line 3", `"n"`, "two")
	prints(t, must(e.Complete(file("c:7||7|7", "n:1|1||1", "d:|||"))), "[0 3]")
}

func TestOnlyAPenaltyLetsManyLevelsGoWithoutShares(t *testing.T) {
	data := file("c:" + series("L%d", 303, 101))
	for o, want := range map[*table.Options]int{{}: 0, {Unpenalised: true}: 100, {NoIntercept: true}: 101} {
		stored := 0
		apply(learn(data, *o), file("c:new")).Row(0, func(int, float64) { stored++ })
		prints(t, stored, fmt.Sprint(want))
	}
}

func TestNumericLevelsMatchByValue(t *testing.T) {
	e := learn(file("c:1|2"), table.Options{Categorical: []string{"c"}})
	prints(t, rowsOf(apply(e, file("c:2.0|1.0"))), "[[0 1] [1 0]]")
}

func TestAModelKeepsItsSpellingsOfMissing(t *testing.T) {
	e := &table.Encoding{Fields: []table.Field{{Name: "x", Indicator: true}}, Missing: []string{"-200", "none"}}
	data := file("x:-200.0|none|1")
	prints(t, rowsOf(apply(e, data)), "[[NaN 1] [NaN 1] [1 0]]")
	prints(t, data.Columns()[0].Text(0), "-200.0")
	prints(t, must(record(e, map[string]any{"x": -200})), "[NaN 1]")
}

func TestASparseResultStoresEveryNumber(t *testing.T) {
	data := file("x:"+series("0.%d", 59, 9)+"|0", "c:"+series("L%d", 60, 20))
	x := apply(learn(data, table.Options{}), data)
	stored := 0
	x.Row(59, func(int, float64) { stored++ })
	prints(t, fmt.Sprintf("%T %d", x, stored), "*matrix.Sparse[float64] 2")
}

func record(e *table.Encoding, cells map[string]any) ([]float64, error) {
	row := make([]float64, e.Len())
	return row, e.Record(cells, func(j int, v float64) { row[j] = v })
}

func TestRecordAgreesWithApplyAfterSaving(t *testing.T) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		const rows = 80
		numbers, texts, levels := make([]float64, rows), make([]string, rows), 1+r.IntN(20)
		for i := range rows {
			numbers[i], texts[i] = r.NormFloat64(), "L"+strconv.Itoa(r.IntN(levels))
			if r.IntN(10) == 0 {
				numbers[i] = math.NaN()
			}
			if r.IntN(10) == 0 {
				texts[i] = ""
			}
		}
		data := must(table.New(table.Texts("c", texts), table.Numbers("x", numbers)))
		learned := learn(data.Select(r.Perm(rows)[:rows/2]), table.Options{Unpenalised: seed%2 == 0})
		var loaded table.Encoding
		must(0, json.Unmarshal(must(json.Marshal(learned)), &loaded))
		must(0, loaded.Validate())

		var all sync.WaitGroup
		for i, want := range rowsOf(apply(learned, data)) {
			all.Go(func() {
				prints(t, must(record(&loaded, map[string]any{"x": numbers[i], "c": texts[i]})), fmt.Sprint(want))
			})
		}
		all.Wait()
	}
}

func TestRecordTakesGoValues(t *testing.T) {
	e := learn(file("x:1|2", "ok:TRUE|FALSE"), table.Options{})
	prints(t, must(record(e, map[string]any{"x": uint8(3), "ok": true})), "[3 0 1]")
	prints(t, must(record(e, map[string]any{"x": json.Number("2.5"), "ok": nil})), "[2.5 0.5 0.5]")
	prints(t, must(record(e, map[string]any{"x": (*float64)(nil), "ok": " FALSE"})), "[NaN 1 0]")
	for want, x := range map[string]any{"two": "two", "Inf": math.Inf(1), "[]int": []int{1}} {
		_, err := record(e, map[string]any{"x": x, "ok": true})
		fails(t, err, `"x"`, want)
	}
	_, err := record(e, map[string]any{"x": 1})
	fails(t, err, `no column "ok"`)
}

// libsvm returns a table of one row, in which each feature's value is its index plus a half.
func libsvm(indices ...int) *table.Table {
	var values []float64
	for _, index := range indices {
		values = append(values, float64(index)+0.5)
	}
	contents := &store.Contents{Rows: 1, Indices: indices, Matrix: must(matrix.NewDense(1, len(values), values))}
	return store.NewTable(contents).(*table.Table)
}

func TestNumberedFeaturesMatchByIndex(t *testing.T) {
	data := libsvm(1, 2, 900)
	e := learn(data, table.Options{})
	prints(t, e.Names(), "[1 2 900]")
	if apply(e, data) != data.Matrix() {
		t.Error("a matrix that agrees was copied")
	}
	x, notes, err := e.Apply(libsvm(0, 1, 2))
	prints(t, rowsOf(must(x, err)), "[[1.5 2.5 0]]")
	prints(t, notes, "[row 1: index 0 was not seen in training and contributes nothing (1 in all)]")
	prints(t, must(record(e, map[string]any{"900": 4, "5": 1})), "[0 0 4]")
	prints(t, learn(libsvm(0, 1), table.Options{}).Names(), "[0 1]")
}

func TestMismatchedKindsAreRefused(t *testing.T) {
	wide := func(cols int) *table.Table {
		return must(table.FromMatrix(must(matrix.NewDense(1, cols, make([]float32, cols)))))
	}
	e := learn(wide(2), table.Options{})
	for want, data := range map[string]*table.Table{
		"3 features, but the model takes 2": wide(3), "named columns": file("x:1"), "from 0": libsvm(0, 1),
	} {
		_, _, err := e.Apply(data)
		fails(t, err, want)
	}
	_, _, err := learn(file("x:1"), table.Options{}).Apply(wide(1))
	fails(t, err, "numbered features")
	_, err = record(e, map[string]any{"1": 1})
	fails(t, err, "1 to 2")
}

func TestValidateRefusesDamage(t *testing.T) {
	for _, text := range []string{
		`{"fields":[{"name":"a","levels":["x","y"],"shares":[1]}]}`,
		`{"fields":[{"name":"a","levels":["x","y"],"shares":[2,-1]}]}`,
		`{"fields":[{"name":"a"}],"numbered":{"count":1}}`,
		`{"fields":[{"name":"a"},{"name":"a"}]}`,
		`{"fields":[{"name":"a","reference":true}]}`,
		`{"fields":[{"name":"a","levels":["x","x"]}]}`,
		`{"fields":[{"name":"a"}],"headerless":{"columns":-1}}`,
		`{"numbered":{"count":-1}}`,
		`{"numbered":{"count":2,"first":2147483647}}`,
		`{"numbered":{"count":2,"indices":[]}}`,
		`{"numbered":{"count":2,"indices":[2,1]}}`,
	} {
		var e table.Encoding
		if must(0, json.Unmarshal([]byte(text), &e)); e.Validate() == nil {
			t.Errorf("%s passed", text)
		}
	}
}
