package kernel

import "runtime"

// Touch reads some values into the cache. Independent reads in one burst overlap their latencies.
func Touch[T int | int64 | float64](values []T) {
	const perLine = 8
	var sum T
	for i := 0; i < len(values); i += perLine {
		sum += values[i]
	}
	runtime.KeepAlive(sum)
}
