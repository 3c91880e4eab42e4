package main

import (
	"fmt"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// heapRoom returns the bytes that ulimit -d leaves for the heap, or 0 if there is no limit.
func heapRoom() int64 {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_DATA, &limit) != nil || limit.Cur > math.MaxInt64 {
		return 0
	}
	var other, pages int64
	statm, _ := os.ReadFile("/proc/self/statm") // without it, the program's own data goes uncounted
	_, _ = fmt.Sscan(string(statm), &other, &other, &other, &other, &other, &pages)
	return max(int64(limit.Cur)-pages*int64(os.Getpagesize()), 1)
}

// physicalMemory is in bytes, and 0 if the system will not say.
func physicalMemory() int64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info)
	return int64(info.Totalram) * int64(info.Unit)
}
