package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/read"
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
	if collectsEagerly(data, o) && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25)
	}
	runtime.GC()
}

// collectsEagerly reports whether the fit's heap is a few long vectors, which cost so little to collect that garbage need not double it.
func collectsEagerly(data *table.Table, o nadir.Options) bool {
	const manyRows = 50_000
	if o.Mix > 0 { // a dense L1 path would give pages back and fault them in again
		_, sparse := data.Matrix().(*matrix.Sparse[float64])
		return sparse
	}
	return data.Matrix() != nil && data.Rows() >= manyRows && !o.Neural()
}

// checkRoom speaks up before data is parsed under a hard limit, since Go can only crash when it meets one.
func (a *app) checkRoom(ctx context.Context, paths []string) error {
	// A cell of two bytes becomes a value and a feature of eight each.
	const growth, remedy = 8, "save the data with nadir convert, whose file is mapped from disk and does not count"
	room := heapRoom()
	if room == 0 {
		return nil
	}
	size := read.Unmapped(ctx, paths) / int64(a.ranks.Size())
	state := fmt.Sprintf("there are %d MB to read into memory, and ulimit -d leaves %d MB", size/1e6, room/1e6)
	if size > room {
		return fmt.Errorf("%s; %s", state, remedy)
	}
	if growth*size > room {
		a.note("%s. If that runs out, %s.", state, remedy)
	}
	return nil
}

// copiesColumns reports whether the fit's solver works by columns. Others read mapped rows in place.
func copiesColumns(o nadir.Options) bool {
	if o.Solver != "" && o.Solver != linear.Auto {
		return o.Solver == linear.CD || o.Solver == linear.ProxNewton
	}
	l1 := o.Mix > 0 && o.L2 == nil || o.L1 != nil && *o.L1 > 0
	unpenalised := o.L2 != nil && *o.L2 == 0
	return l1 || len(o.Bounds) > 0 || !unpenalised && slices.Contains(slices.Collect(maps.Values(o.Factors)), 0)
}

// noteCopies warns that a solver that works by columns may not find room for them.
func (a *app) noteCopies(data *table.Table, o nadir.Options) {
	if !data.Mapped() || !copiesColumns(o) || o.Neural() || a.ranks != nil {
		return
	}
	perFeature, features := 8*int64(data.Rows()), len(data.Columns())
	if x := data.Matrix(); x != nil {
		_, features = x.Dims()
	}
	need, what := perFeature*int64(features), fmt.Sprintf("%.3g MB for each feature in play", float64(perFeature)/1e6)
	if o.Solver == linear.CD {
		what = fmt.Sprintf("%.0f MB", float64(need)/1e6)
	}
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
