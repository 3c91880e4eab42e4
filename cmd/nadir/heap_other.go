//go:build !linux

package main

// heapRoom returns 0, for no limit: only Linux counts Go's heap under ulimit -d.
func heapRoom() int64 { return 0 }

// physicalMemory is a guess in bytes, for a small machine.
func physicalMemory() int64 { return 8 << 30 }
