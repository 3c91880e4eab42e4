//go:build !race

package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// limited is a prefix for a command, which leaves it about 200 MB. It has few threads, since under cgo each one's stack counts.
var limited = []string{"sh", "-c", `ulimit -s 1024 && ulimit -d 300000 && GOMAXPROCS=2 exec "$@"`, "-"}

// greedy is a program that runs out of memory with no warning.
func greedy() {
	if status, done := watchHeap(ulimitRoom()); done {
		os.Exit(status)
	}
	// Linux may let one large request past the limit, but not the next.
	var held [][]byte
	for range 64 {
		held = append(held, make([]byte, 1<<26))
	}
	fmt.Println(len(held))
}

func init() { programs["greedy"] = greedy }

func TestALimitGetsAResultOrOneLine(t *testing.T) {
	var classes, wide strings.Builder
	for row := range 30_000 {
		fmt.Fprintf(&classes, "%d 1:%d\n", row%2000, row%7)
	}
	for row := range 3 {
		for j := range 6000 {
			fmt.Fprint(&wide, " ", row*(j+1)%5+row)
		}
		fmt.Fprintln(&wide)
	}
	inFolder(t, map[string]string{"classes.svm": classes.String(), "wide.txt": wide.String()})
	for args, want := range map[string]string{
		"nadir fit penguins.csv --target species":                    "",
		"nadir fit classes.svm --model softmax":                      "2000 classes needs at least",
		"nadir fit penguins.csv --target species --hidden 3000,3000": "training the network needs at least",
		"nadir graph wide.txt --l1 0.5":                              "6000 variables needs at least",
		"greedy":                                                     "out of memory: ulimit leaves",
	} {
		var said strings.Builder
		command := exec.CommandContext(t.Context(), limited[0], append(limited[1:], strings.Fields(args)...)...)
		command.Stderr = &said
		err := command.Run()
		refused := command.ProcessState.ExitCode() == exitRefused && strings.Count(said.String(), "\n") == 1
		if refused != (want != "") || !refused && err != nil || !strings.Contains(said.String(), want) {
			t.Errorf("%s: %v\n%.500s", args, err, &said)
		}
	}
}

func TestASignalReachesTheWorkUnderALimit(t *testing.T) {
	command, input := converting(t, limited...)
	t.Log(command.Process.Signal(syscall.SIGTERM), command.Wait(), input.Close())
	checkEnd(t, command, exitInterrupted, "pipe")
}
