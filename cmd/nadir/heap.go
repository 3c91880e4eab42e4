package main

import (
	"os"
	"runtime/debug"
)

// respectHeapCap has the collector work harder as a hard limit nears, since Go knows
// nothing of that. The margin is for gaps in the heap, which the limit counts too.
func respectHeapCap() {
	if room := heapRoom(); room > 0 && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(room * 2 / 3)
	}
}
