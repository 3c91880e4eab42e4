//go:build !linux

package main

// heapRoom returns 0, for no limit: only Linux counts Go's heap under ulimit -d.
func heapRoom() int64 { return 0 }
