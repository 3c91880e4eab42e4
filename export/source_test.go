package export_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/format"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/nadir/nadir/export"
)

// caller prints, for each package, its answers as JSON.
const caller = `package main

import (
	"encoding/json"
	"os"
	"strconv"
	"time"
%s
)

func number(text string) float64 { v, _ := strconv.ParseFloat(text, 64); return v }

func date(text string) time.Time {
	if len(text) == len("2006-01-02") {
		text += "T00:00:00Z"
	}
	t, _ := time.Parse(time.RFC3339, text)
	return t
}

func answer(prediction any, err error) (fields map[string]any) {
	text, _ := json.Marshal(prediction)
	json.Unmarshal(text, &fields)
	unseen, _ := fields["Unseen"].([]any)
	fields["Unseen"], fields["Refused"] = len(unseen), err != nil
	return fields
}

func main() {
	json.NewEncoder(os.Stdout).Encode(map[string][]any{
%s
	})
}
`

func TestGoCompilesAndPredictsAsTheModelDoes(t *testing.T) { checkGo(t, trials(t)) }

func checkGo(t *testing.T, trials []*trial) {
	t.Helper()
	if testing.Short() {
		t.Skip("compiles a package for every kind of model")
	}
	module := t.TempDir()
	write := func(name, text string) {
		path := filepath.Join(module, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(text), 0o600))
	}
	var imports, calls strings.Builder
	for _, c := range trials {
		var text bytes.Buffer
		must(t, export.Go(&text, c.model, export.GoOptions{Package: c.name}))
		if formatted, err := format.Source(text.Bytes()); err != nil || !bytes.Equal(formatted, text.Bytes()) {
			t.Errorf("%s is not formatted: %v", c.name, err)
		}
		if strings.Contains(text.String(), "\n//go:") || strings.ContainsRune(text.String(), '\u202e') {
			t.Errorf("%s lets a column's name out of its quotes", c.name)
		}
		write(c.name+"/model.go", text.String())
		fmt.Fprintf(&imports, "%q\n", "user/"+c.name)
		fmt.Fprintf(&calls, "%q: {\n", c.name)
		for _, r := range c.withBadRow() {
			fmt.Fprintf(&calls, "answer(%s.Predict(%s)),\n", c.name, c.argument(r))
		}
		calls.WriteString("},\n")
	}
	write("go.mod", "module user\n\ngo 1.18\n")
	write("main.go", fmt.Sprintf(caller, &imports, &calls))

	run := exec.CommandContext(t.Context(), "go", "run", "-trimpath", ".") // -trimpath lets the build cache serve
	run.Dir, run.Env, run.Stderr = module, append(os.Environ(), "GOWORK=off"), t.Output()
	printed, err := run.Output()
	must(t, err)
	var answers map[string][]answer
	must(t, json.Unmarshal(printed, &answers))
	for _, c := range trials {
		t.Run(c.name, func(t *testing.T) { c.check(t, answers[c.name], 1e-11) })
	}
}

// argument writes a row as Go.
func (c *trial) argument(r row) string {
	var parts []string
	number := func(name string) string { return fmt.Sprintf(`number("%v")`, value(r[name])) }
	if c.data == libsvmFile || c.data == narrowFile {
		for _, index := range r.indices() {
			cell := r[strconv.Itoa(index)]
			if cell == "NaN" {
				cell = number(strconv.Itoa(index))
			}
			parts = append(parts, fmt.Sprint(index, ": ", cell))
		}
		return "map[int]float64{" + strings.Join(parts, ", ") + "}"
	}
	numbers, categories := c.columns()
	for _, name := range numbers {
		if name == "day" || name == "moment" {
			parts = append(parts, fmt.Sprintf("date(%q)", r[name]))
		} else {
			parts = append(parts, number(name))
		}
	}
	if c.data == denseMatrix {
		return "[]float64{" + strings.Join(parts, ", ") + "}"
	}
	for _, cell := range r.cells(append(categories, c.texts()...)) {
		parts = append(parts, strconv.Quote(" "+cell))
	}
	if offset := c.model.Offset() + c.model.Exposure(); offset != "" {
		parts = append(parts, number(offset))
	}
	return c.name + ".Row{" + strings.Join(parts, ", ") + "}"
}

func TestGoRefusesABadPackageName(t *testing.T) {
	for _, name := range []string{"func", "_", "a-b", "a\nimport \"os\""} {
		if err := export.Go(io.Discard, trials(t)[0].model, export.GoOptions{Package: name}); err == nil {
			t.Errorf("%q was taken", name)
		}
	}
}
