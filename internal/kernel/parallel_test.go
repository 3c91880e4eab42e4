package kernel

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"
)

func TestParallelRunsEachTaskOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	for _, n := range upTo(5, 30) {
		runs := make([]atomic.Int32, n*n)
		Parallel(t.Context(), n, func(i int) {
			Parallel(t.Context(), n, func(j int) { runs[i*n+j].Add(1) })
		})
		for i := range runs {
			if count := runs[i].Load(); count != 1 {
				t.Fatalf("nested task %d of %d ran %d times", i, n*n, count)
			}
		}
	}
}

func TestParallelPanicsOnTheCaller(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	var begun atomic.Int32
	value := recovered(func() {
		Parallel(t.Context(), 2, func(i int) {
			for begun.Add(1); begun.Load() < 2; { // so that two goroutines take part
				runtime.Gosched()
			}
			if i == 1 {
				panic("task failed")
			}
		})
	})
	if value != "task failed" {
		t.Errorf("recovered %v", value)
	}
}

func TestNestedLoopsShareOneLimitOnThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	for _, threads := range []int{1, 3} {
		ctx := WithThreads(t.Context(), threads)
		var busy, done, tooMany atomic.Int64
		Parallel(ctx, 16, func(int) {
			Parallel(ctx, 16, func(int) {
				if busy.Add(1) > int64(threads) {
					tooMany.Add(1)
				}
				runtime.Gosched()
				busy.Add(-1)
				done.Add(1)
			})
		})
		if tooMany.Load() > 0 || done.Load() != 16*16 {
			t.Errorf("with %d threads, %d tasks ran, %d of them past the limit", threads, done.Load(), tooMany.Load())
		}
	}
}

func TestEveryJobGetsAHelperWhetherOrNotOneIsWaiting(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	for pause := range 100 { // on either side of a helper's patience
		var begun atomic.Int32
		Parallel(t.Context(), 3, func(int) {
			for begun.Add(1); begun.Load() < 3; { // it ends only if three goroutines take part
				runtime.Gosched()
			}
		})
		for start := time.Now(); time.Since(start) < time.Duration(4*pause)*time.Microsecond; {
			runtime.Gosched()
		}
	}
	for idleHelpers.Load() > 0 {
		runtime.Gosched()
	}
}

func TestDivideCoversEachPlaceOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	for _, n := range upTo(12, 1000) {
		visits := make([]atomic.Int32, n)
		Divide(t.Context(), n, 5000*n, func(from, to int) {
			for i := from; i < to; i++ {
				visits[i].Add(1)
			}
		})
		for i := range visits {
			if count := visits[i].Load(); count != 1 {
				t.Fatalf("place %d of %d had %d visits", i, n, count)
			}
		}
	}
}
