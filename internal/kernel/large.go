package kernel

import "unsafe"

// Large is make for a slice of many megabytes that is about to be filled. It asks
// for huge pages, which spare most of the page faults and of the misses in the TLB.
func Large[T any](n int) []T {
	values := make([]T, n)
	if bytes := n * int(unsafe.Sizeof(*new(T))); bytes >= 4<<20 {
		adviseHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), bytes))
	}
	return values
}
