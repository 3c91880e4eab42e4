package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"runtime/debug"
	"slices"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/internal/memory"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/read"
)

const convertRemedy = "save it with nadir convert, whose file is mapped from disk and does not count"

// respectHeapCap finds the tightest hard limit on memory, and tells Go's collector, which would not know of it.
func respectHeapCap() {
	room := ulimitRoom()
	goal := room * 2 / 3 // ulimit counts the gaps in the heap too
	if group, err := memlimit.FromCgroup(); err == nil && group < math.MaxInt64 && (room == 0 || int64(group) < room) {
		room = int64(group)
		goal = min(cmp.Or(goal, room), room/10*9)
	}
	memory.SetLimit(room)
	if room > 0 && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(goal)
	}
}

// checkRoom refuses files that cannot fit once they are parsed and divided among so many processes.
func checkRoom(ctx context.Context, paths []string, processes int) error {
	const shrinkage = 4 // at best, as when a number of 25 characters becomes 8 bytes
	if math.IsInf(memory.Limit(), 1) {
		return nil
	}
	if need := float64(read.Unmapped(ctx, paths)) / shrinkage / float64(processes); need > memory.Limit() {
		return fmt.Errorf("%w; %s", &memory.Error{Work: "the data", Need: need, Free: memory.Limit()}, convertRemedy)
	}
	return nil
}

var errDataFillsMemory = errors.New("the data fills all the memory that the limit allows; " + convertRemedy)

// readWithinRoom gives up before the limit is met, since a compressed file or a pipe does not show its size.
func readWithinRoom(ctx context.Context, paths []string, o read.Options) (*table.Table, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	progress := o.Progress
	o.Progress = func(done, total int64) {
		progress(done, total)
		if memory.Live() > 0.85*memory.Limit() {
			cancel(errDataFillsMemory)
		}
	}
	data, err := read.Files(ctx, paths, o)
	if err != nil && errors.Is(context.Cause(ctx), errDataFillsMemory) {
		return nil, errDataFillsMemory
	}
	return data, err
}

// copiesColumns reports whether the fit's solver works by columns. Others read mapped rows in place.
func copiesColumns(o nadir.Options) bool {
	l1 := o.Mix > 0 && o.L2 == nil || o.L1 != nil && *o.L1 > 0
	unpenalised := o.L2 != nil && *o.L2 == 0
	someFree := !unpenalised && slices.Contains(slices.Collect(maps.Values(o.Factors)), 0)
	return o.Solver.CopiesColumns(l1 || len(o.Bounds) > 0 || someFree)
}

// noteCopies warns that a solver that works by columns may not find room for them.
func (a *app) noteCopies(data *table.Table, o nadir.Options) {
	if !data.Mapped() || !copiesColumns(o) || o.Neural() || !a.job.alone() {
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
