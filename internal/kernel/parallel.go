package kernel

import (
	"context"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

type limitKey struct{}

// WithThreads returns a context under which all calls of [Parallel] together, however they nest, keep at most
// so many goroutines busy. Zero sets no limit.
func WithThreads(ctx context.Context, threads int) context.Context {
	if threads <= 0 || threads >= runtime.GOMAXPROCS(0) {
		return ctx
	}
	return context.WithValue(ctx, limitKey{}, make(chan struct{}, threads-1))
}

// Parallel runs task(0) to task(n-1) on up to GOMAXPROCS goroutines, the
// caller's among them, each taking the next task as it becomes free. Calls may
// be nested. If a task panics, the tasks not yet begun are dropped, and the
// caller panics with the same value once the running ones have ended. A fault
// on another goroutine, as when a mapped file is cut short, is such a panic.
//
// The context gives only the limit of [WithThreads]. A task that should end early looks at it itself.
func Parallel(ctx context.Context, n int, task func(i int)) {
	if n <= 1 || runtime.GOMAXPROCS(0) == 1 {
		for i := range n {
			task(i)
		}
		return
	}
	j := &job{size: int64(n), task: task}
	j.unfinished.Add(n)
	j.busy, _ = ctx.Value(limitKey{}).(chan struct{})
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		if j.busy != nil && !reserve(j.busy) {
			break
		}
		if claimHelper() {
			offers <- j
		} else {
			go help(j)
		}
	}
	j.work()
	poll(func() bool { return j.finished.Load() == j.size })
	j.unfinished.Wait()
	if failure := j.failure.Load(); failure != nil {
		panic(*failure)
	}
}

// Waking a thread can take as long as a short job, so a helper that has done one stays awake a moment for the next.
var (
	idleHelpers atomic.Int64 // those awake that no job has claimed
	offers      = make(chan *job, 1024)
)

// help works on a job, and then on any that follow soon.
func help(j *job) {
	debug.SetPanicOnFault(true)
	for {
		j.work()
		if j.busy != nil {
			<-j.busy
		}
		if j = nextOffer(); j == nil {
			return
		}
	}
}

// nextOffer waits a moment for a job, and returns nil if none comes.
func nextOffer() (j *job) {
	if idleHelpers.Load() >= int64(runtime.GOMAXPROCS(0))-1 {
		return nil
	}
	idleHelpers.Add(1)
	offered := func() bool {
		select {
		case j = <-offers:
			return true
		default:
			return false
		}
	}
	if poll(offered) || claimHelper() { // a helper leaves by claiming itself
		return j
	}
	return <-offers // it has just been claimed
}

// claimHelper takes one from the idle helpers, if there are any.
func claimHelper() bool {
	for n := idleHelpers.Load(); n > 0; n = idleHelpers.Load() {
		if idleHelpers.CompareAndSwap(n, n-1) {
			return true
		}
	}
	return false
}

// poll waits for a condition, for about as long as it takes to sleep and be woken. It reports whether the condition held.
func poll(holds func() bool) bool {
	const patience, turn = 200 * time.Microsecond, 20 * time.Microsecond
	for start, yielded := time.Now(), time.Duration(0); !holds(); {
		switch waited := time.Since(start); {
		case waited > patience:
			return false
		case waited > yielded+turn: // other goroutines may need the thread, but yielding too often would move this one off it
			runtime.Gosched()
			yielded = waited
		}
	}
	return true
}

// reserve takes a place among the busy goroutines, if one is free.
func reserve(busy chan<- struct{}) bool {
	select {
	case busy <- struct{}{}:
		return true
	default:
		return false
	}
}

// ParallelChunks cuts [0, n) into ranges of the given size for [Parallel]. Once ctx has ended it begins no more.
func ParallelChunks(ctx context.Context, n, size int, task func(from, to int)) {
	Parallel(ctx, ceilDiv(n, size), func(i int) {
		if ctx.Err() == nil {
			task(i*size, min(n, (i+1)*size))
		}
	})
}

// Divide cuts [0, n) into ranges for [Parallel], as many as so many values in all are worth. Each thread begins
// with a stretch of its own, so that in one call after another it finds the same values in its cache.
func Divide(ctx context.Context, n, values int, work func(from, to int)) {
	const perTask = 1 << 14
	parts := min(n, 1+values/perTask)
	if parts == 1 {
		work(0, n)
		return
	}
	threads, taken := min(parts, runtime.GOMAXPROCS(0)), make([]atomic.Bool, parts)
	try := func(i int) {
		if !taken[i].Load() && !taken[i].Swap(true) {
			work(i*n/parts, (i+1)*n/parts)
		}
	}
	Parallel(ctx, threads, func(thread int) {
		for i := thread * parts / threads; i < (thread+1)*parts/threads; i++ {
			try(i)
		}
		for i := parts - 1; i >= 0; i-- { // it then helps the others, from their far ends
			try(i)
		}
	})
}

// A job waits for its tasks rather than its goroutines, so that a short one
// ends without waiting for a sleeping thread to wake and find nothing to do.
type job struct {
	size       int64
	task       func(i int)
	busy       chan struct{} // of [WithThreads], or nil
	next       atomic.Int64
	finished   atomic.Int64
	unfinished sync.WaitGroup
	failure    atomic.Pointer[any]
}

func (j *job) work() {
	for i := j.next.Add(1) - 1; i < j.size; i = j.next.Add(1) - 1 {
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
		j.finished.Add(1)
	}()
	if j.failure.Load() == nil {
		j.task(i)
	}
}
