package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// fitted fits a model to a text, and returns the model's path.
func fitted(t *testing.T, text string, options ...string) string {
	t.Helper()
	model := filepath.Join(t.TempDir(), "model.json")
	fit := exec.CommandContext(t.Context(), "nadir", append([]string{"fit", "-", "--model", "linear", "--l2", "0.1", "-o", model}, options...)...)
	fit.Stdin = strings.NewReader(text)
	if output, err := fit.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return model
}

const pause = "\a" // within a turn

// converse gives predict each turn only once it has answered the last. The failure is empty if there is none.
func converse(t *testing.T, model string, turns []string) (answers, failure string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute) // only so that a failure ends
	defer cancel()
	var stderr strings.Builder
	predict := exec.CommandContext(ctx, "nadir", "predict", model, "-")
	predict.Stderr = &stderr
	input, _ := predict.StdinPipe()
	output, _ := predict.StdoutPipe()
	if err := predict.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewReader(output)
	for i, turn := range turns {
		for k, part := range strings.Split(turn, pause) {
			time.Sleep(time.Duration(min(k, 1)) * 200 * time.Millisecond)
			_, _ = io.WriteString(input, part) // a failure shows in the answers
		}
		for range max(2-i, 1) { // the first answer has a header
			line, _ := lines.ReadString('\n')
			answers += line
		}
	}
	_ = input.Close()
	if rest, _ := io.ReadAll(lines); len(rest) > 0 {
		t.Errorf("%q came after the last answer", rest)
	}
	if predict.Wait() == nil {
		return answers, ""
	}
	return answers, "failed: " + stderr.String()
}

func TestPredictAnswersEachLineOfAPipeAsItWouldInAFile(t *testing.T) {
	named := fitted(t, "x,c,y\n1,a,2\n2,b,5\n3,a,5\n4,b,9\n", "--target", "y")
	units := fitted(t, "day,price,y\n13/01/2024,$10,2\n01/02/2024,$25,5\n05/03/2024,$7,4\n", "--target", "y")
	for name, c := range map[string]struct {
		model string
		turns []string
	}{
		"CSV":          {named, []string{"x,c\n1,a\n", "2.5,new\n", ",\n", "NA,b\n", "\"1,200.5\",a\n"}},
		"split lines":  {named, []string{"c,x\r\na,1\r\nb,", "2\r\n\"two\n", "lines\",3\r\n"}},
		"titles":       {named, []string{"Sales\nby shop\n" + pause + "x,c\n" + pause + "1,a\n", "2,b\n"}},
		"a quotation":  {named, []string{"x,c\n1,'new'\n", "2,\"b\"\n"}},
		"TSV":          {named, []string{"\ufeffc\tx\na\t1\n", "b\t2\n"}},
		"a late comma": {named, []string{"x;c\n1;a\n", "2,5;b\n", "1.500;a\n"}},
		"units":        {units, []string{"day,price\n02/03/2024,$5\n", "14/03/2024,\"$1,200.50\"\n", ",\n", "03/04/2024,$8\n"}},
		"no header":    {fitted(t, "1,2,3\n5,1,4\n2,7,1\n4,4,4\n", "--target", "3", "--no-header"), []string{"3,1\n", "2,2\n"}},
		"JSON Lines":   {named, []string{`{"x":1}` + "\n", `{"c":"b","x":null}` + "\n", `{"x":NaN,"c":"a","more":1}` + "\n"}},
		"LIBSVM":       {fitted(t, "1 1:1 2:3\n2 2:1\n4 1:2 3:1\n"), []string{"0 2:1\n", "0\n", "# note\n1 3:2 9:1\n"}},
		"many lines":   {named, strings.Split("x,c\n0,a\n"+strings.Repeat("|1,a\n|2,b\n", 60), "|")},
	} {
		t.Run(name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "rows")
			if err := os.WriteFile(file, []byte(strings.ReplaceAll(strings.Join(c.turns, ""), pause, "")), 0o600); err != nil {
				t.Fatal(err)
			}
			want, err := exec.CommandContext(t.Context(), "nadir", "predict", c.model, file).Output()
			if got, failure := converse(t, c.model, c.turns); err != nil || got != string(want) || failure != "" {
				t.Errorf("got %q and %s, want %q and %v", got, failure, want, err)
			}
		})
	}
	for cell, turns := range map[string][]string{
		"1.500":  {"x\tc\tother\n1.500\ta\t1\n", "2\tb\t2,5\n"},
		"$1,200": {"x\tc\tother\n$1,200\ta\t2,5\n", "2\tb\t2.5\n"},
		"$3,400": {"x\tc\tother\n$3,400\ta\t1\n", "2\tb\t2,5\n"},
		"3.200":  {"x\tc\n3.200\ta\n", "955\tb\n"},
	} {
		_, failure := converse(t, named, turns)
		if !strings.Contains(failure, `"`+cell+`" on line 2`) || !strings.Contains(failure, "--decimal") {
			t.Errorf("a later line that puts %s in doubt gives %q", cell, failure)
		}
	}
}
