package kernel

import (
	"runtime"
	"unsafe"
)

// Large is make for a slice of many megabytes that is about to be filled. It asks
// for huge pages, which spare most of the page faults and of the misses in the TLB.
func Large[T any](n int) []T {
	values := make([]T, n)
	if bytes := n * int(unsafe.Sizeof(*new(T))); bytes >= 4<<20 {
		adviseHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), bytes))
	}
	return values
}

// Touch reads some values into the cache. Independent reads in one burst overlap their latencies.
func Touch[T int | int64 | float64](values []T) {
	const perLine = 8
	var sum T
	for i := 0; i < len(values); i += perLine {
		sum += values[i]
	}
	runtime.KeepAlive(sum)
}
