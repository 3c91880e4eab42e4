package memory

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Pace keeps a large heap from doubling between collections, unless the user has set GOGC. Such a heap is
// nearly all arrays of numbers, which the collector does not read, so collecting it more often costs next to nothing.
func Pace() {
	if os.Getenv("GOGC") == "" {
		pace(0)
	}
}

// pace sets the growth until the next collection, after which it is called again.
func pace(int) {
	debug.SetGCPercent(growth(Live(), metric("/gc/scan/total:bytes")))
	runtime.AddCleanup(new([64]byte), pace, 0)
}

// growth is the percentage by which a heap may grow, if the collector has to read so many of its bytes.
// It is more than Go's default only for a small heap, whose collections would slow a short command.
func growth(live, scanned float64) int {
	const leastBytes, fewBytes, share, most = 32 << 20, 128 << 20, 0.1, 8
	return int(100 * min(max(min(max(fewBytes, share*live, 2*scanned), live), leastBytes)/live, most))
}

func metric(name string) float64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return float64(sample[0].Value.Uint64())
}
