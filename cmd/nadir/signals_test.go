//go:build unix

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nadir/nadir/internal/atomicfile"
)

// converting starts a conversion, behind any wrapper, and returns once it has a temporary file and waits for its input.
func converting(t *testing.T, wrapper ...string) (command *exec.Cmd, input *os.File) {
	t.Helper()
	t.Chdir(t.TempDir())
	args := append(wrapper, "nadir", "convert", "pipe", "-o", "data.nadir") //nolint:gocritic // the wrapper is not used again
	command = exec.CommandContext(t.Context(), args[0], args[1:]...)
	if err := errors.Join(syscall.Mkfifo("pipe", 0o600), command.Start()); err != nil {
		t.Fatal(err)
	}
	input, err := os.OpenFile("pipe", os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	return command, input
}

func checkEnd(t *testing.T, command *exec.Cmd, status int, files string) {
	t.Helper()
	left, _ := filepath.Glob("*")
	if command.ProcessState.ExitCode() != status || strings.Join(left, " ") != files {
		t.Errorf("got %v and the files %q, want status %d and %s", command.ProcessState, left, status, files)
	}
}

func TestASignalLeavesNoTemporaryFile(t *testing.T) {
	// A program that is started from one with a handler gets the default, even if the tests run under nohup.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	defer signal.Reset(syscall.SIGHUP)
	for _, sent := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		command, input := converting(t)
		t.Log(sent, command.Process.Signal(sent), command.Wait(), input.Close())
		checkEnd(t, command, exitInterrupted, "pipe")
	}
}

func TestNohupIsRespected(t *testing.T) {
	command, input := converting(t, "sh", "-c", `trap '' HUP; exec "$@"`, "-")
	err := command.Process.Signal(syscall.SIGHUP)
	_, failure := input.WriteString("x,y\n1,2\n3,4\n")
	t.Log(err, failure, input.Close(), command.Wait())
	checkEnd(t, command, 0, "data.nadir pipe")
}

// stuckWriting is a program whose write never ends, and heeds no context.
func stuckWriting() {
	handleSignals()
	_ = atomicfile.Write("output", func(io.Writer) error {
		fmt.Println("writing")
		time.Sleep(time.Hour)
		return nil
	})
}

func init() { programs["stuck-writing"] = stuckWriting }

func TestASecondCtrlCLeavesNoTemporaryFile(t *testing.T) {
	t.Chdir(t.TempDir())
	command := exec.CommandContext(t.Context(), "stuck-writing")
	said, err := command.StdoutPipe()
	if err != nil || command.Start() != nil {
		t.Fatal("cannot start", err)
	}
	if _, err := said.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	go func() {
		for command.Process.Signal(os.Interrupt) == nil {
			time.Sleep(20 * time.Millisecond)
		}
	}()
	t.Log(command.Wait())
	checkEnd(t, command, exitInterrupted, "")
}

func TestAReaderThatHasGoneCostsNoFile(t *testing.T) {
	inFolder(t, map[string]string{"model.json": "a note about this comes before the model is saved"})
	reader, unread, err := os.Pipe()
	if err != nil || reader.Close() != nil {
		t.Fatal("no pipe", err)
	}
	defer unread.Close() //nolint:errcheck // nothing reads it
	for _, step := range []struct {
		args   string
		status int
	}{{"fit penguins.csv --target sex --l2 1 --report fit.html", 0}, {"predict model.json penguins.csv", exitUnread}} {
		command := exec.CommandContext(t.Context(), "nadir", strings.Fields(step.args)...)
		command.Stdout, command.Stderr = unread, unread
		t.Log(command.Run())
		checkEnd(t, command, step.status, "fit.html model.1.json model.json penguins.csv")
	}
}
