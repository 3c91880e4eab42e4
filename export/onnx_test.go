package export_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir/export"
)

func TestONNXTakesFloat32UnlessItIsTooCoarse(t *testing.T) {
	for _, c := range withoutWords(trials(t)) {
		var first, again bytes.Buffer
		signature, err := export.ONNX(&first, c.model, export.ONNXOptions{})
		must(t, err)
		for _, output := range signature.Outputs {
			if signature.NeedsFloat64 != c.needsFloat64 || output.Type == map[bool]string{true: "float32", false: "float64"}[c.needsFloat64] {
				t.Errorf("%s has the signature %+v", c.name, signature)
			}
		}
		if _, err = export.ONNX(&again, c.model, export.ONNXOptions{}); err != nil || !bytes.Equal(first.Bytes(), again.Bytes()) {
			t.Errorf("%s gave other bytes the second time: %v", c.name, err)
		}
	}
}

func withoutWords(trials []*trial) []*trial {
	return slices.DeleteFunc(slices.Clone(trials), func(c *trial) bool { return c.options.Text != nil })
}

func TestONNXRefusesWords(t *testing.T) {
	all := trials(t)
	c := all[slices.IndexFunc(all, func(c *trial) bool { return c.options.Text != nil })]
	var graph bytes.Buffer
	_, err := export.ONNX(&graph, c.model, export.ONNXOptions{})
	if err == nil || !strings.Contains(err.Error(), `column "note" as words`) || graph.Len() > 0 {
		t.Errorf("it wrote %d bytes, with the error %v", graph.Len(), err)
	}
}

// A job is a graph and rows for it, as testdata/run.py reads them.
type job struct {
	Graph []byte              `json:"graph"`
	Rows  []map[string]string `json:"rows"`
}

func python(t *testing.T) string {
	t.Helper()
	path := os.Getenv("NADIR_ONNX_PYTHON")
	if path == "" {
		t.Skip("needs a Python with onnx, onnxruntime and pandas in NADIR_ONNX_PYTHON; .ci/onnx sets one up")
	}
	return path
}

func TestONNXRuntimePredictsAsTheModelDoes(t *testing.T) { checkONNX(t, withoutWords(trials(t))) }

// checkONNX runs a script that finds the columns by the graph's own metadata, as a user's would.
func checkONNX(t *testing.T, trials []*trial) {
	t.Helper()
	python := python(t)
	jobs := map[string]job{}
	for _, c := range trials {
		for _, wide := range []bool{false, true} {
			var graph bytes.Buffer
			_, err := export.ONNX(&graph, c.model, export.ONNXOptions{Float64: wide})
			must(t, err)
			jobs[fmt.Sprint(c.name, "/float64=", wide)] = job{graph.Bytes(), c.plainRows()}
		}
	}
	request, err := json.Marshal(jobs)
	must(t, err)
	run := exec.CommandContext(t.Context(), python, "testdata/run.py")
	run.Stdin, run.Stderr = bytes.NewReader(request), t.Output()
	printed, err := run.Output()
	must(t, err)
	var answers map[string][]answer
	must(t, json.Unmarshal(printed, &answers))
	for _, c := range trials {
		for _, wide := range []bool{false, true} {
			name, tolerance := fmt.Sprint(c.name, "/float64=", wide), 1e-4
			if wide || c.needsFloat64 {
				tolerance = 1e-11
			}
			t.Run(name, func(t *testing.T) { c.check(t, answers[name], tolerance) })
		}
	}
}

// plainRows has the model's columns, with dates and percentages as numbers.
func (c *trial) plainRows() (rows []map[string]string) {
	numbers, categories := c.columns()
	for _, r := range c.withBadRow() {
		plain := map[string]string{}
		for _, index := range r.indices() {
			plain[fmt.Sprint(index)] = r[fmt.Sprint(index)]
		}
		for _, name := range append(numbers, c.model.Offset()+c.model.Exposure()) {
			plain[name] = fmt.Sprint(value(r[name]))
		}
		for j, name := range categories {
			plain[name] = r[name] + strings.Repeat(" ", j%2)
		}
		rows = append(rows, plain)
	}
	return rows
}
