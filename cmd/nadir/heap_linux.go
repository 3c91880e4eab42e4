package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/nadir/nadir/cluster"
)

// watchedVariable marks the process that does the work, and holds the descriptor of the true standard error.
const watchedVariable = "NADIR_WATCHED"

// outOfMemory matches the first line of Go's report, however the limit was met. The collector
// does not check that it got the memory for its queue, and faults; a fault in Go code is a panic instead.
var outOfMemory = regexp.MustCompile(`^(fatal error|runtime|runtime/cgo): .*(out of memory|cannot allocate memory|create)|^SIGSEGV`)

// watchHeap runs the command in a second process if ulimit limits its room, and reports whether it did.
// Not all work can be measured beforehand, and a Go program that runs out of memory cannot print a message of its own.
func watchHeap(room int64) (status int, done bool) {
	if descriptor, err := strconv.Atoi(os.Getenv(watchedVariable)); err == nil {
		os.Stderr = os.NewFile(uintptr(descriptor), "stderr") // the runtime goes on writing to the watcher
		return 0, false
	}
	if _, size := cluster.Launched(); room == 0 || size > 1 {
		return 0, false
	}
	stderr, err := unix.Dup(unix.Stderr)
	if err != nil {
		return 0, false
	}
	runtime.LockOSThread() // the worker is killed when this thread ends
	worker := &exec.Cmd{
		Path: "/proc/self/exe", Args: os.Args, Env: append(os.Environ(), fmt.Sprint(watchedVariable, "=", stderr)),
		Stdin: os.Stdin, Stdout: os.Stdout, SysProcAttr: &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL},
	}
	signals := interruptions()
	report, err := worker.StderrPipe()
	if err != nil || worker.Start() != nil {
		return 0, false
	}
	go func() {
		for sent := range signals {
			_ = worker.Process.Signal(sent) // it fails only if the worker has ended
		}
	}()
	exhausted := relay(os.Stderr, report)
	_ = worker.Wait() // the exit status is examined below
	switch ended, _ := worker.ProcessState.Sys().(syscall.WaitStatus); {
	case exhausted:
		newConsole(os.Stdout, os.Stderr).note("out of memory: ulimit leaves %d MB. Raise it or, if the data is large, %s",
			room/1e6, convertRemedy)
		return exitRefused, true
	case ended.Signaled():
		return 128 + int(ended.Signal()), true // as a shell would report it
	default:
		return ended.ExitStatus(), true
	}
}

// relay copies lines until one says that memory ran out, and reports whether one did.
func relay(to io.Writer, from io.Reader) (exhausted bool) {
	for lines := bufio.NewReader(from); ; {
		line, err := lines.ReadBytes('\n')
		if exhausted = exhausted || outOfMemory.Match(line); !exhausted {
			_, _ = to.Write(line) // there is nowhere to report a failure
		}
		if err != nil {
			return exhausted
		}
	}
}

// ulimitRoom returns the bytes that ulimit -d and ulimit -v leave for the heap, or 0 if neither is set.
func ulimitRoom() (room int64) {
	var all, data, other int64                  // pages that are already taken
	statm, _ := os.ReadFile("/proc/self/statm") // without it, the program's own data goes uncounted
	_, _ = fmt.Sscan(string(statm), &all, &other, &other, &other, &other, &data)
	for resource, taken := range map[int]int64{unix.RLIMIT_DATA: data, unix.RLIMIT_AS: all} {
		var limit unix.Rlimit
		if unix.Getrlimit(resource, &limit) == nil && limit.Cur <= math.MaxInt64 {
			left := max(int64(limit.Cur)-taken*int64(os.Getpagesize()), 1)
			room = min(cmp.Or(room, left), left)
		}
	}
	return room
}

// physicalMemory is in bytes, and 0 if the system will not say.
func physicalMemory() int64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info)
	return int64(info.Totalram) * int64(info.Unit)
}
