package design

import (
	"math/bits"

	"github.com/nadir/nadir/internal/kernel"
)

// A NarrowSum is a [Sum] for a mini-batch, where the result is as large as the work is
// small. Its shards add in float32 and keep their memory. It is not safe for concurrent use.
type NarrowSum struct {
	RowCost float64
	// Add adds the parts of some rows to sum. Calls are concurrent.
	Add func(first, end int, sum []float32)

	partial [][]float32 // all zero between calls
}

// Into sets dst to the sum over d's rows. Like [Design.Sum] it adds in an order that the number of cores does not change.
func (s *NarrowSum) Into(dst []float64, d *Design) {
	const (
		fewestRows = 48 // that repay a shard's own copy of the sum
		overhead   = 1e6
		mostValues = 1 << 26
		step       = 128
	)
	rows := d.Rows()
	affordable := min(rows/fewestRows, int(float64(rows)*s.RowCost/overhead), mostValues/len(dst), 64)
	shards := 1 << (bits.Len(uint(max(affordable, 1))) - 1)
	for len(s.partial) < shards {
		s.partial = append(s.partial, make([]float32, len(dst)))
	}
	kernel.Parallel(shards, func(shard int) {
		for first, end := rows*shard/shards, rows*(shard+1)/shards; first < end; first += step {
			s.Add(first, min(first+step, end), s.partial[shard])
		}
	})
	InPieces(len(dst), func(from, to int) {
		clear(dst[from:to])
		for _, sum := range s.partial[:shards] {
			kernel.AddWide(dst[from:to], sum[from:to])
			clear(sum[from:to])
		}
	})
	d.Ranks().Sum(dst)
	d.owner().visited.Add(int64(d.AllRows()))
}

// InPieces shares out [0, n) among the cores, in pieces that stay in cache.
func InPieces(n int, work func(from, to int)) {
	const piece = 1 << 14
	kernel.Parallel((n+piece-1)/piece, func(i int) { work(i*piece, min((i+1)*piece, n)) })
}
