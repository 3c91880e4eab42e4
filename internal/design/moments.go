package design

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// moments makes one pass, and answers in the data's units.
func (d *Design) moments(ctx context.Context, weights []float64) Moments {
	// Wide rows come a few to a block, and sums for so few would cost as much as the rows.
	const leastShard = 128
	step, scaled := d.store.blockRows(1), slices.ContainsFunc(d.Scale, func(scale float64) bool { return scale != 1 })
	job := job{rows: d.Rows(), step: max(step, leastShard), sums: 2 * d.cols, cost: d.costOf(d.Rows(), 1)}
	if d.store.sparse() {
		job.finish = unzip
	}
	sum := d.reduce(ctx, job, func(w *worker, first, end int, sum []float64) {
		for ; first < end; first += step {
			weight := weights[first:min(first+step, end)]
			w.load(d.rows[first : first+len(weight)])
			w.addMoments(sum, weight, scaled)
		}
	})
	d.visited.Add(int64(d.AllRows()))
	m := Moments{Mean: sum[:d.cols:d.cols], Deviation: sum[d.cols:]}
	for j, mean := range m.Mean {
		m.Mean[j] = d.Shift[j] + mean/d.Scale[j]
		m.Deviation[j] = math.Sqrt(max(m.Deviation[j]-mean*mean, 0)) / d.Scale[j]
	}
	return m
}

func (b *denseBlock[S]) addMoments(sum, weights []float64, scaled bool) {
	if x, ok := b.inPlace(1); ok && !scaled {
		x.AddMoments(sum, weights)
		return
	}
	cols, r := b.source.Cols, kernel.Wrap(len(weights), 1, weights)
	kernel.AddMulT(kernel.Wrap(cols, 1, sum), b.values(), r)
	b.square()
	kernel.AddMulT(kernel.Wrap(cols, 1, sum[cols:]), b.values(), r)
}

// addMoments keeps a column's sum beside its sum of squares, so that an entry touches one cache line.
func (b *sparseBlock[S]) addMoments(pairs, weights []float64, scaled bool) {
	if scaled {
		b.scale()
	}
	for i, weight := range weights {
		start, end := b.rows.Starts[i], b.rows.Ends[i]
		addPairs(pairs, b.rows.Indices[start:end], b.rows.Values[start:end], weight)
	}
}

func addPairs(pairs []float64, indices []int32, values []float64, weight float64) {
	values = values[:len(indices)]
	for e, j := range indices {
		pair, value := (*[2]float64)(pairs[2*int(j):]), values[e]
		pair[0] += weight * value
		pair[1] += weight * (value * value)
	}
}

// unzip puts the first of every pair before all the seconds.
func unzip(pairs []float64) {
	half := len(pairs) / 2
	seconds := make([]float64, half)
	for j := range half {
		pairs[j], seconds[j] = pairs[2*j], pairs[2*j+1]
	}
	copy(pairs[half:], seconds)
}

// Density returns the weight of the rows in which each column's value, as stored, is not zero.
func (d *Design) Density(ctx context.Context, weights []float64) []float64 {
	job := job{rows: d.Rows(), step: 256, sums: d.cols, cost: d.costOf(d.Rows(), 1)}
	return d.reduce(ctx, job, func(_ *worker, first, end int, sum []float64) {
		for i := first; i < end; i++ {
			d.store.addPresent(d.rows[i], weights[i], sum)
		}
	})
}

// CopyBytes is about the memory that a copy of so many rows takes, by rows or by columns.
func (d *Design) CopyBytes(rows int) float64 {
	return 12*(d.perRow+1)*float64(rows) + 100*float64(d.cols)
}
