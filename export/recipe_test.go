package export_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/export"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/read"
)

// The rows have every spelling of a missing cell, and levels that pandas would take for one or for a number.
func TestONNXRuntimePredictsByTheManualsRecipe(t *testing.T) {
	python, folder := python(t), t.TempDir()
	page, err := os.ReadFile("../docs/guide/predicting.md")
	must(t, err)
	_, recipe, _ := strings.Cut(string(page), "```python\n")
	recipe, _, _ = strings.Cut(recipe, "```")

	missing, rows := table.MissingSpellings(), "x,veneer,code,exposure,y\n"
	for i := range 200 {
		x, veneer := fmt.Sprint(i%7), []string{"None", "Stone", "#NA", "-nan", missing[i/5%len(missing)]}[i%5]
		if i%4 == 0 {
			x = missing[i/4%len(missing)]
		}
		rows += fmt.Sprintf("%s,%s,%s,%d,%d\n", x, veneer, []string{"007", "7", ""}[i%3], i%2, i%7+3*(i%5)+5*(i%3))
	}
	must(t, os.WriteFile(filepath.Join(folder, "new.csv"), []byte(rows), 0o600))
	data, err := read.File(t.Context(), filepath.Join(folder, "new.csv"), read.Options{})
	must(t, err)

	for _, o := range []nadir.Options{
		{Features: []string{"x", "veneer"}, Categorical: []string{"code"}},
		{Features: []string{"veneer"}},
		{Features: []string{"x"}, Offset: "exposure"}, // in float64
	} {
		o.Target, o.Model, o.L2 = "y", "linear", new(0.01)
		model, err := nadir.Fit(t.Context(), data, o)
		must(t, err)
		want, _, err := model.Predict(t.Context(), data)
		must(t, err)
		var graph bytes.Buffer
		_, err = export.ONNX(&graph, model, export.ONNXOptions{})
		must(t, err)
		must(t, os.WriteFile(filepath.Join(folder, "model.onnx"), graph.Bytes(), 0o600))

		run := exec.CommandContext(t.Context(), python, "-c", recipe+`print(outputs["prediction"].tolist())`)
		run.Dir, run.Stderr = folder, t.Output()
		printed, err := run.Output()
		must(t, err)
		var got []float64
		must(t, json.Unmarshal(printed, &got))
		for i := range want {
			if len(got) != len(want) || math.Abs(got[i]-want[i].Value) > 1e-4 {
				t.Fatalf("%v: row %d should get %v, among %v", o.Features, i+1, want[i].Value, got)
			}
		}
	}
}
