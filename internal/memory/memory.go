// Package memory keeps work within a hard limit on the heap, since a Go program that
// meets one crashes. There is no limit until the command finds one and sets it.
package memory

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"sync/atomic"
)

var (
	limit atomic.Int64             // 0 for none
	turn  = make(chan struct{}, 1) // held by work that is too large to run twice at once
)

// SetLimit gives the bytes that the heap may take, or 0 for any number.
func SetLimit(bytes int64) { limit.Store(bytes) }

// Limit is in bytes, and +Inf if there is none. Methods are chosen by it, not by the free memory, so that runs repeat.
func Limit() float64 {
	if bytes := limit.Load(); bytes > 0 {
		return float64(bytes)
	}
	return math.Inf(1)
}

// Live returns the bytes that were in use at the last collection.
func Live() float64 { return metric("/gc/heap/live:bytes") }

// An Error is work that cannot fit.
type Error struct {
	Work       string
	Need, Free float64 // bytes
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s needs at least %.0f MB of memory, and the limit leaves %.0f MB", e.Work, e.Need/1e6, max(e.Free, 0)/1e6)
}

// Check returns an [Error] if so many more bytes cannot fit. They should be a lower bound on what the work needs.
func Check(work string, bytes float64) error {
	if bytes < Limit()/16 { // so that small work never waits for a collection
		return nil
	}
	runtime.GC()
	if free := Limit() - Live(); bytes > free {
		return &Error{work, bytes, free}
	}
	return nil
}

// Reserve is [Check] for work that may run on every core at once, as folds do. If there is no room for each core
// to take the likely number of bytes, such work takes turns, and release calls shrink to free what it need not keep.
// The work must not reserve again before it has called release.
func Reserve(ctx context.Context, work string, least, likely float64, shrink func()) (release func(), err error) {
	const garbage = 2
	if all := garbage * likely * float64(runtime.GOMAXPROCS(0)); all < Limit()/16 || all < Limit()-Live() {
		return func() {}, nil
	}
	select {
	case turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if err := Check(work, least); err != nil {
		<-turn
		return nil, err
	}
	return func() { shrink(); <-turn }, nil
}
