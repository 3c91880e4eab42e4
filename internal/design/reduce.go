package design

import (
	"context"
	"math/bits"
	"sync"

	"github.com/nadir/nadir/internal/kernel"
)

// A job is a sum over rows, to be taken step rows at a time.
type job struct {
	rows, step, sums int
	cost             float64
	finish           func(sum []float64) // if set, completes the sums before the all-reduce
}

// shards is the number of partial sums. It follows from the job and not from
// the number of cores, so that a result is the same bits on any number of them.
func (j job) shards() int {
	const (
		most     = 64
		overhead = 1e6 // of handing out a shard
		perSum   = 100 // keeps clearing and adding a shard's sums to a fraction of its work
	)
	affordable := min(j.cost/(overhead+perSum*float64(j.sums)), most, float64(j.rows/j.step))
	return 1 << (bits.Len(uint(max(affordable, 1))) - 1)
}

// reduce is the one place where sums over rows are shared out and added up: over the cores, and then over the processes.
func (d *Design) reduce(ctx context.Context, j job, add func(w *worker, first, end int, sum []float64)) []float64 {
	sum := d.reduceHere(ctx, j, add)
	if len(sum) > 0 {
		d.AllReduce(sum)
	}
	return sum
}

func (d *Design) reduceHere(ctx context.Context, j job, add func(w *worker, first, end int, sum []float64)) []float64 {
	shards := j.shards()
	t := tally{partial: make([][]float64, shards)}
	kernel.Parallel(ctx, shards, func(shard int) {
		w, ok := d.owner().workers.Get().(*worker)
		if !ok {
			w = &worker{block: d.store.newBlock(d.Transform)}
		}
		defer d.owner().workers.Put(w)
		sum := t.zeros(j.sums)
		first, end := j.rows*shard/shards, j.rows*(shard+1)/shards
		for ; first < end && ctx.Err() == nil; first += j.step {
			add(w, first, min(first+j.step, end), sum)
		}
		t.end(shard, sum)
	})
	if j.finish != nil {
		j.finish(t.partial[0])
	}
	return t.partial[0]
}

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
