package design

import (
	"sync"

	"github.com/nadir/nadir/internal/kernel"
)

// A tally adds up the shards' sums in order as they come in, so that a few vectors serve them all and stay in cache.
type tally struct {
	mutex   sync.Mutex
	partial [][]float64 // of each shard that has ended; the first becomes the total
	added   int         // to the first
	spare   [][]float64
}

// zeros returns a vector for a shard's sums.
func (t *tally) zeros(size int) (sum []float64) {
	t.mutex.Lock()
	if last := len(t.spare) - 1; last >= 0 {
		sum, t.spare = t.spare[last], t.spare[:last]
	}
	t.mutex.Unlock()
	if sum == nil {
		return make([]float64, size, size+8) // the spare capacity keeps two shards' sums off one cache line
	}
	clear(sum)
	return sum
}

func (t *tally) end(shard int, sum []float64) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.partial[shard] = sum
	for ; t.partial[0] != nil && t.added+1 < len(t.partial) && t.partial[t.added+1] != nil; t.added++ {
		next := t.partial[t.added+1]
		kernel.Axpy(1, next, t.partial[0])
		t.spare = append(t.spare, next)
	}
}
