package memory

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/nadir/nadir/internal/kernel"
)

// Pace keeps a large heap from doubling between collections, unless the user has set GOGC. Such a heap is
// nearly all arrays of numbers, which the collector does not read, so collecting it more often costs next to nothing.
func Pace() {
	switch {
	case os.Getenv("GOGC") != "":
	case Limit() < 32*firstBytes || os.Getenv("GOMEMLIMIT") != "":
		pace(0)
	default:
		start()
	}
}

// firstBytes is as much heap as a fit to a modest table takes.
const firstBytes = 96 << 20

// start spares a short command a third of its time, which went on page faults and early collections.
// The first of the heap gets huge pages, and the collector waits until most of that is used.
func start() {
	const usualFirstGoal = 4 << 20
	debug.SetGCPercent(-1)
	runtime.KeepAlive(kernel.Large[byte](firstBytes)) // it is never touched, and once it is freed its addresses keep their advice
	runtime.GC()
	debug.SetGCPercent(100 * (firstBytes * 2 / 3) / usualFirstGoal)
	runtime.AddCleanup(new([64]byte), pace, 0)
}

// pace sets the growth until the next collection, after which it is called again.
func pace(int) {
	debug.SetGCPercent(growth(Live(), metric("/gc/scan/total:bytes")))
	runtime.AddCleanup(new([64]byte), pace, 0)
}

// growth is the percentage by which a heap may grow, if the collector has to read so many of its bytes.
// It is never more than Go's default.
func growth(live, scanned float64) int {
	const fewBytes, share = 128 << 20, 0.1
	return int(100 * min(max(fewBytes, share*live, 2*scanned)/live, 1))
}

func metric(name string) float64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return float64(sample[0].Value.Uint64())
}
