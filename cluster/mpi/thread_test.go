//go:build mpi && linux

package mpi

import (
	"runtime"
	"syscall"
	"testing"
)

func TestAThreadIsTheSameWhoeverCalls(t *testing.T) {
	main, used := newThread(), map[int]bool{}
	for range 20 {
		done := make(chan struct{})
		go func() {
			runtime.LockOSThread() // the caller's thread ends with it, so each has a new one
			main.call(func() { used[syscall.Gettid()] = true })
			close(done)
		}()
		<-done
	}
	if len(used) != 1 {
		t.Errorf("the calls ran on the threads %v", used)
	}
}
