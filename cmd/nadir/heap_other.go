//go:build !linux

package main

// ulimitRoom returns 0, for no limit: only Linux counts Go's heap under ulimit.
func ulimitRoom() int64 { return 0 }

func watchHeap(int64) (status int, done bool) { return 0, false }

// physicalMemory is a guess in bytes, for a small machine.
func physicalMemory() int64 { return 8 << 30 }
