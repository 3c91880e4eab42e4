package kernel

import (
	"runtime"
	"sync/atomic"
	"testing"
)

func TestParallelRunsEachTaskOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	for _, n := range upTo(5, 30) {
		runs := make([]atomic.Int32, n*n)
		Parallel(n, func(i int) {
			Parallel(n, func(j int) { runs[i*n+j].Add(1) })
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
		Parallel(2, func(i int) {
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
