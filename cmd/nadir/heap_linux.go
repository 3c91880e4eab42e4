package main

import (
	"fmt"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// ulimitRoom returns the bytes that ulimit -d and ulimit -v leave for the heap, or 0 if neither is set.
func ulimitRoom() (room int64) {
	for _, resource := range []int{unix.RLIMIT_DATA, unix.RLIMIT_AS} {
		var limit unix.Rlimit
		if unix.Getrlimit(resource, &limit) != nil || limit.Cur > math.MaxInt64 {
			continue
		}
		left := max(int64(limit.Cur)-taken(resource), 1)
		if room == 0 || left < room {
			room = left
		}
	}
	return room
}

// taken returns the bytes that already count towards a limit.
func taken(resource int) int64 {
	var all, data, other int64
	statm, _ := os.ReadFile("/proc/self/statm") // without it, the program's own data goes uncounted
	_, _ = fmt.Sscan(string(statm), &all, &other, &other, &other, &other, &data)
	if resource == unix.RLIMIT_AS {
		return all * int64(os.Getpagesize())
	}
	return data * int64(os.Getpagesize())
}

// physicalMemory is in bytes, and 0 if the system will not say.
func physicalMemory() int64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info)
	return int64(info.Totalram) * int64(info.Unit)
}
