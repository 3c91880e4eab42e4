package main

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nadir/nadir"
)

func TestAKilledFitResumes(t *testing.T) {
	for name, options := range map[string][]string{
		"at penalty number": {"--solver", "gd-linesearch", "--path-length", "4", "--path-ratio", "1e-3"},
		"after iteration":   {"--hidden", "4", "--early-stopping", "0", "--epochs", "1000", "--batch-size", "200"},
	} {
		folder := t.TempDir()
		checkpoint, whole, resumed := filepath.Join(folder, "progress"), filepath.Join(folder, "whole.json"), filepath.Join(folder, "resumed.json")
		fit := func(more ...string) *exec.Cmd {
			return exec.CommandContext(t.Context(), "nadir", slices.Concat([]string{"fit", "../../examples/penguins.csv", "--target", "species"}, options, more)...)
		}
		killAfterSaves(t, fit("-o", resumed, "--checkpoint", checkpoint, "--checkpoint-every", "1ns"), checkpoint)

		output, err := fit("-o", resumed, "--checkpoint", checkpoint).CombinedOutput()
		if err := errors.Join(err, fit("-o", whole).Run()); err != nil || !strings.Contains(string(output), name) {
			t.Fatalf("%s: %v: %s", name, err, output)
		}
		got, _ := nadir.Load(resumed)
		want, _ := nadir.Load(whole)
		if g, w := got.Training(), want.Training(); g.L2 != w.L2 || max(g.Objective/w.Objective, w.Objective/g.Objective) > 1+1e-8 {
			t.Errorf("%s: got %+v, want %+v", name, g, w)
		}
		if _, err := os.Stat(checkpoint); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: the checkpoint of a finished fit is still there", name)
		}
	}
}

// killAfterSaves kills a fit that has replaced its checkpoint a few times. Each
// save waits for the disk, so thousands of them leave ample time.
func killAfterSaves(t *testing.T, fit *exec.Cmd, checkpoint string) {
	t.Helper()
	if err := fit.Start(); err != nil {
		t.Fatal(err)
	}
	ended, seen := make(chan error, 1), map[string]bool{}
	go func() { ended <- fit.Wait() }()
	for len(seen) < 3 {
		select {
		case err := <-ended:
			t.Fatalf("the fit ended before it could be killed: %v", err)
		case <-time.After(time.Millisecond):
		}
		if text, err := os.ReadFile(checkpoint); err == nil {
			seen[string(text)] = true
		}
	}
	if err := fit.Process.Kill(); err != nil || <-ended == nil {
		t.Fatalf("the fit was not killed: %v", err)
	}
}
