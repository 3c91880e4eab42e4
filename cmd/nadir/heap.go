package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/table"
)

// respectHeapCap has the collector work harder as a hard limit nears, since Go knows
// nothing of that. The margin is for gaps in the heap, which the limit counts too.
func respectHeapCap() {
	if room := heapRoom(); room > 0 && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(room * 2 / 3)
	}
}

// prepareHeap lets a fit reuse the reader's memory, where new pages would each fault.
func prepareHeap(data *table.Table, o nadir.Options) {
	if _, sparse := data.Matrix().(*matrix.Sparse[float64]); sparse && o.Mix > 0 {
		debug.SetGCPercent(25) // an L1 path goes through many large vectors, which cost little to collect
	}
	runtime.GC()
}

// noteCopies warns that a solver that works by columns may not find room for them. Others read mapped rows in place.
func (a *app) noteCopies(data *table.Table, o nadir.Options) {
	l1 := o.Mix > 0 && o.L2 == nil || o.L1 != nil && *o.L1 > 0
	byColumns := slices.Contains([]linear.Solver{linear.CD, linear.ProxNewton}, o.Solver) || l1 && (o.Solver == "" || o.Solver == linear.Auto)
	if !data.Mapped() || !byColumns || o.Neural() || a.ranks != nil {
		return
	}
	perFeature, features := 8*int64(data.Rows()), len(data.Columns())
	if x := data.Matrix(); x != nil {
		_, features = x.Dims()
	}
	need, what := perFeature*int64(features), fmt.Sprintf("%.3g MB for each feature in play", float64(perFeature)/1e6)
	if x, ok := data.Matrix().(*matrix.Sparse[float64]); ok {
		_, _, values := x.Slices()
		need = 12 * int64(len(values))
		what = fmt.Sprintf("up to %.0f MB", float64(need)/1e6)
	}
	if o.L1 == nil && o.L2 == nil {
		need, what = 4*need, what+", and as much for each fold under way"
	}
	if need > min(debug.SetMemoryLimit(-1), physicalMemory()/2) {
		a.note("this solver copies columns from disk into memory: %s. If that is too much, --solver owlqn copies none.", what)
	}
}
