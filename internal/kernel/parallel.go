package kernel

import (
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Parallel runs task(0) to task(n-1) on up to GOMAXPROCS goroutines, the
// caller's among them, each taking the next task as it becomes free. Calls may
// be nested. If a task panics, the tasks not yet begun are dropped, and the
// caller panics with the same value once the running ones have ended. A fault
// on another goroutine, as when a mapped file is cut short, is such a panic.
func Parallel(n int, task func(i int)) {
	workers := 1
	if n > 1 {
		workers = min(n, runtime.GOMAXPROCS(0))
	}
	if workers == 1 {
		for i := range n {
			task(i)
		}
		return
	}
	j := &job{size: int64(n), task: task}
	j.unfinished.Add(n)
	for range workers - 1 {
		go func() {
			debug.SetPanicOnFault(true)
			j.work()
		}()
	}
	j.work()
	j.unfinished.Wait()
	if failure := j.failure.Load(); failure != nil {
		panic(*failure)
	}
}

// A job waits for its tasks rather than its goroutines, so that a short one
// ends without waiting for a sleeping thread to wake and find nothing to do.
type job struct {
	size       int64
	task       func(i int)
	next       atomic.Int64
	unfinished sync.WaitGroup
	failure    atomic.Pointer[any]
}

func (j *job) work() {
	for {
		i := j.next.Add(1) - 1
		if i >= j.size {
			return
		}
		j.run(int(i))
	}
}

func (j *job) run(i int) {
	defer func() {
		if value := recover(); value != nil {
			failure := value // a copy, so that only a panic allocates
			j.failure.CompareAndSwap(nil, &failure)
		}
		j.unfinished.Done()
	}()
	if j.failure.Load() == nil {
		j.task(i)
	}
}
