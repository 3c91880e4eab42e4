package kernel

import "unsafe"

// Large is make for a slice of many megabytes that is about to be filled. It asks
// for huge pages, which spare most of the page faults and of the misses in the TLB.
func Large[T int32 | float64](n int) []T {
	values := make([]T, n)
	if bytes := n * int(unsafe.Sizeof(T(0))); bytes >= 8<<20 {
		adviseHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), bytes))
	}
	return values
}
