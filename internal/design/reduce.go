package design

import (
	"context"
	"math/bits"
	"sync"

	"github.com/nadir/nadir/internal/kernel"
)

// A Sum is a sum over rows that a model works out by itself, from [Rows].
type Sum struct {
	Size    int     // of the result
	RowCost float64 // in floating-point operations
	// Add adds the parts of some rows to sum. Calls are concurrent.
	Add func(first, end int, sum []float64)
}

// Sum makes a pass.
func (d *Design) Sum(ctx context.Context, s Sum) ([]float64, error) {
	// A long sum is worth few copies, however costly its rows.
	const mostValues, fewestShards = 1 << 22, 4
	j := job{rows: d.Rows(), step: min(max(d.Rows()/2, 1), 128), sums: s.Size, cost: float64(d.Rows()) * s.RowCost}
	for j.shards() > fewestShards && j.shards()*s.Size > mostValues {
		j.cost /= 2
	}
	d.owner().visited.Add(int64(d.AllRows()))
	return d.reduce(ctx, j, func(_ *worker, first, end int, sum []float64) { s.Add(first, end, sum) }), ctx.Err()
}

// A SingleSum is a [Sum] for a mini-batch, where the result is as large as the work is
// small. Its shards add in float32 and keep their memory. It is not safe for concurrent use.
type SingleSum struct {
	RowCost float64
	// Add adds the parts of some rows to sum. Calls are concurrent.
	Add func(first, end int, sum []float32)

	partial [][]float32
}

// Into sets dst to the sum over d's rows. Like [Design.Sum] it adds in an order that the number of cores does not change.
func (s *SingleSum) Into(ctx context.Context, dst []float64, d *Design) {
	const (
		fewestRows = 48 // that repay a shard's own copy of the sum
		overhead   = 1e6
		mostValues = 1 << 26
		step       = 128
		piece      = 1024 // values of the result, which stay in the first-level cache
	)
	rows := d.Rows()
	affordable := min(rows/fewestRows, int(float64(rows)*s.RowCost/overhead), mostValues/len(dst), 64)
	shards := 1 << (bits.Len(uint(max(affordable, 1))) - 1)
	for len(s.partial) < shards {
		s.partial = append(s.partial, make([]float32, len(dst)))
	}
	kernel.Parallel(ctx, shards, func(shard int) {
		for first, end := rows*shard/shards, rows*(shard+1)/shards; first < end; first += step {
			s.Add(first, min(first+step, end), s.partial[shard])
		}
	})
	kernel.Divide(ctx, len(dst), len(dst), func(from, to int) {
		for ; from < to; from += piece {
			part := dst[from:min(from+piece, to)]
			clear(part)
			for _, sum := range s.partial[:shards] {
				kernel.AddSingle(part, sum[from:][:len(part)])
				clear(sum[from:][:len(part)]) // for the next batch, while it is in cache
			}
		}
	})
	d.AllReduce(dst)
	d.owner().visited.Add(int64(d.AllRows()))
}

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
		return kernel.Zeros(size + 8)[:size] // the spare capacity keeps two shards' sums off one cache line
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
