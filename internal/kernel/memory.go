package kernel

import (
	"runtime"
	"unsafe"
)

const hugeBytes = 4 << 20

// Large is make for a slice of many megabytes that is about to be filled. It asks
// for huge pages, which spare most of the page faults and of the misses in the TLB.
func Large[T any](n int) []T {
	values := make([]T, n)
	if bytes := n * int(unsafe.Sizeof(*new(T))); bytes >= hugeBytes {
		adviseHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), bytes))
	}
	return values
}

// Zeros is [Large] for sums, of any size.
func Zeros(n int) []float64 { return written(Large[float64](n)) }

// written writes to each page of fresh zeros, unless they are many. A page that is first read faults again when it is
// written, and that interrupts every core. It took a tenth of the time of a fit to a modest table.
func written[T Float](zeros []T) []T {
	const page = 4096
	size := int(unsafe.Sizeof(T(0)))
	for i := 0; i < len(zeros) && len(zeros)*size < hugeBytes; i += page / size {
		zeros[i] = 0
	}
	return zeros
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
