//go:build unix

package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

func TestCtrlCEndsAReadThatWouldWaitForEver(t *testing.T) {
	folder := t.TempDir()
	pipe, model := filepath.Join(folder, "pipe"), filepath.Join(folder, "model.json")
	if err := errors.Join(syscall.Mkfifo(pipe, 0o600), os.WriteFile(model, []byte("old"), 0o600)); err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), "nadir", "fit", pipe, "--target", "y", "-o", model)
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	writer, err := os.OpenFile(pipe, os.O_WRONLY, 0) // returns once the command is reading
	if err != nil {
		t.Fatal(err)
	}
	if err := command.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	outcome := errors.Join(command.Wait(), writer.Close())
	if contents, _ := os.ReadFile(model); command.ProcessState.ExitCode() != exitInterrupted || string(contents) != "old" {
		t.Errorf("got %v, and the model is %q", outcome, contents)
	}
}
