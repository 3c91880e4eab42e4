package nadir_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/table/read"
)

// Each version's folder holds models as that version saved them, rows for each,
// and what it predicted. They are never regenerated.
func TestStoredModelsOpenWholeAndPredictAsTheyDid(t *testing.T) {
	paths := must(filepath.Glob("testdata/v*/*.json"))
	if len(paths) < 3 {
		t.Fatalf("found only %v", paths)
	}
	for _, path := range paths {
		model, stem := must(nadir.Load(path)), strings.TrimSuffix(path, ".json")
		rows := must(read.File(t.Context(), stem+".rows", read.Options{Like: model.Encoding()}))
		got, _, err := model.Predict(t.Context(), rows)
		want := must(csv.NewReader(bytes.NewReader(must(os.ReadFile(stem + ".predictions")))).ReadAll())[1:]
		if err != nil || len(got) != len(want) {
			t.Fatalf("%s: %d predictions for %d rows: %v", path, len(got), len(want), err)
		}
		for i, p := range got {
			values, cells := []float64{p.Value}, want[i]
			if p.Codes != nil {
				values = slices.Concat(p.Codes, []float64{p.ReconstructionError})
			}
			if p.Probabilities != nil {
				if values, cells = p.Probabilities, cells[1:]; p.Class != want[i][0] {
					t.Errorf("%s: row %d is %s and was %s", path, i, p.Class, want[i][0])
				}
			}
			near(t, path, values, generate(len(cells), func(k int) float64 { return must(strconv.ParseFloat(cells[k], 64)) }), 1e-12)
		}

		var again bytes.Buffer
		if err := model.Write(&again); err != nil || !bytes.Equal(again.Bytes(), must(os.ReadFile(path))) {
			t.Errorf("%s is not the same once loaded and written: %v", path, err)
		}
	}
}

func TestAModelIsItsFileInJSON(t *testing.T) {
	type holder struct {
		Pointer, Absent *nadir.Model
		Value           nadir.Model
	}
	file := bytes.TrimSpace(must(os.ReadFile("testdata/v1/penguins.json")))
	model := must(nadir.Read(bytes.NewReader(file)))
	if text := must(json.Marshal(model)); !bytes.Equal(text, file) {
		t.Errorf("got %s", text)
	}
	var again holder
	must(0, json.Unmarshal(must(json.Marshal(holder{Pointer: model, Value: *model})), &again))
	row := noise(1, len(model.Features()))
	for _, m := range []*nadir.Model{again.Pointer, &again.Value} {
		near(t, "prediction", must(m.PredictRow(row)).Probabilities, must(model.PredictRow(row)).Probabilities, 0)
	}
	if _, err := json.Marshal(nadir.Model{}); err == nil || json.Unmarshal([]byte("{}"), new(nadir.Model)) == nil {
		t.Error("an empty model passed")
	}
}

func TestDamagedModelsAreRefused(t *testing.T) {
	sound := string(must(os.ReadFile("testdata/v1/sparse.json")))
	change := func(from, to string) string { return strings.Replace(sound, from, to, 1) }
	for says, text := range map[string]string{
		"empty":               "",
		"cut short":           sound[:len(sound)/2],
		"not a Nadir model":   `{"layers": []}`,
		"invalid character":   "species,island",
		"upgrade":             `{"format":"nadir-model","version":99,"coef":"elsewhere"}`,
		"2000000000 features": change(`"count":2`, `"count":2000000000`),
		"something else":      change(`"center":[`, `"center":[null,`),
		"3 features and 2":    change(`"center":[`, `"center":[0,`),
		"3 classes":           change(`"classes":[`, `"classes":["0",`),
		`no model "tree"`:     change(`"model":"logistic"`, `"model":"tree"`),
		"no encoding":         change(`"encoding"`, `"other"`),
	} {
		if _, err := nadir.Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestDamagedSparseCoefficientsAreRefused(t *testing.T) {
	sound := string(must(os.ReadFile("testdata/v1/lasso.json")))
	for says, change := range map[string][2]string{
		"one place for each value": {`"at":[`, `"at":[0,`},
		"not among the":            {`"at":[`, `"at":[99999],"values":[1]},{"at":[`},
		"class weights":            {`"class_weights":[`, `"class_weights":[1,`},
	} {
		if _, err := nadir.Read(strings.NewReader(strings.Replace(sound, change[0], change[1], 1))); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, path := range must(filepath.Glob("testdata/v*/*.json")) {
		f.Add(must(os.ReadFile(path)))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		model, err := nadir.Read(bytes.NewReader(text))
		if err != nil {
			return
		}
		coef := model.Layers()[0].Weights
		if len(coef[0]) != len(model.Features()) {
			t.Errorf("%d coefficients for %d features", len(coef[0]), len(model.Features()))
		}
		for _, e := range model.Effects() {
			if places := e.Axes[0].Len(); len(e.Axes) == 1 && len(e.Values[0]) != places {
				t.Errorf("%s has %d values for %d places", e.Name, len(e.Values[0]), places)
			}
		}
		if p, err := model.PredictRow(coef[0]); err == nil && p.Probabilities != nil && len(p.Probabilities) != len(model.Classes()) {
			t.Errorf("%d probabilities for %d classes", len(p.Probabilities), len(model.Classes()))
		}
	})
}
