package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir/cluster"
)

// onRanks runs a command on goroutines in place of processes. It returns rank 0's status and output, and fails if another's status differs.
func onRanks(t *testing.T, ranks int, args func(rank int) []string) (status int, said string) {
	t.Helper()
	statuses, outputs := make([]int, ranks), make([]bytes.Buffer, ranks)
	if err := cluster.Run(ranks, func(g *cluster.Group) error {
		rank := g.Rank()
		statuses[rank] = newApp(job{ranks: g}, &outputs[rank], &outputs[rank]).execute(t.Context(), args(rank))
		return nil
	}); err != nil || len(slices.Compact(slices.Clone(statuses))) > 1 {
		t.Fatal(err, statuses, outputs[0].String())
	}
	return statuses[0], outputs[0].String()
}

func everywhere(format string, values ...any) func(int) []string {
	return func(int) []string { return strings.Fields(fmt.Sprintf(format, values...)) }
}

// inFolder makes a folder with the penguins and some other files the current one.
func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	penguins, err := os.ReadFile(filepath.Join("..", "..", "examples", "penguins.csv"))
	t.Chdir(t.TempDir())
	files["penguins.csv"] = string(penguins)
	for name, text := range files {
		if err != nil || os.WriteFile(name, []byte(text), 0o600) != nil {
			t.Fatal("cannot write", name, err)
		}
	}
}

func TestRanksFitAsOneProcess(t *testing.T) {
	inFolder(t, map[string]string{"a.svm": "0 1:1\n0 2:1\n", "b.svm": "1 1:2 7:1\n"}) // fewer rows than ranks
	for _, command := range []string{
		"fit *.svm --l2 0.1",
		"fit penguins.csv --target species --l2 0.01 --report fit.html",
		"fit penguins.csv --target species --l2 0.02 --init model.json --checkpoint progress",
	} {
		var objectives []float64
		for ranks := 1; ranks <= 4; ranks++ {
			var got struct {
				Objective float64
				Ranks     struct{ Count int }
			}
			status, said := onRanks(t, ranks, everywhere("%s --json -o model.json", command))
			if err := json.Unmarshal([]byte(said), &got); err != nil || status != 0 || max(got.Ranks.Count, 1) != ranks {
				t.Fatalf("%s on %d ranks: %s", command, ranks, said)
			}
			objectives = append(objectives, got.Objective)
		}
		if math.Abs(slices.Max(objectives)/slices.Min(objectives)-1) > 2e-9 {
			t.Errorf("%s: the objectives are %v", command, objectives)
		}
	}
}

func TestRanksRefuseTogether(t *testing.T) {
	inFolder(t, map[string]string{"bad.svm": strings.Repeat("0 1:1\n1 2:1\n", 20) + "1 3:x\n"})
	const fit = "fit penguins.csv --target sex --l2 1"
	for want, args := range map[string]func(int) []string{
		"bad.svm line 41":           everywhere("fit bad.svm"),
		"absent.csv":                everywhere("fit absent.csv"),
		"ranks cannot share":        everywhere("fit -"),
		"cannot write":              everywhere("%s -o absent/model.json", fit),
		"cannot work across ranks":  everywhere("%s --solver cd", fit),
		"0 and 2 differ in their c": func(rank int) []string { return everywhere("%s --seed %d", fit, rank/2)(rank) },
	} {
		if status, said := onRanks(t, 3, args); status == 0 || !strings.Contains(said, want) {
			t.Errorf("got status %d and %q, want %q", status, said, want)
		}
	}
	if files, _ := os.ReadDir("."); len(files) != 2 {
		t.Errorf("the files are %v", files)
	}
}
