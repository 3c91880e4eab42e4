package design

import (
	"context"
	"math"

	"github.com/nadir/nadir/internal/kernel"
)

// Density returns the weight of the rows in which each column's value, as stored, is not zero.
func (d *Design) Density(ctx context.Context, weights []float64) ([]float64, error) {
	job := job{rows: d.Rows(), step: 256, sums: d.cols, cost: d.costOf(d.Rows(), 1)}
	return d.reduce(ctx, job, func(_ *worker, first, end int, sum []float64) {
		for i := first; i < end; i++ {
			d.store.addPresent(d.rows[i], weights[i], sum)
		}
	})
}

func (d dense[S]) addPresent(row int, weight float64, sum []float64) {
	values := d.values.Row(row)
	sum = sum[:len(values)]
	for j, value := range values {
		sum[j] += kernel.ZeroIf(kernel.Bit(value == 0), weight)
	}
}

func (s *sparse[S]) addPresent(row int, weight float64, sum []float64) {
	for at := s.offsets[row]; at < s.offsets[row+1]; at++ {
		if s.values[at] != 0 {
			sum[s.indices[at]] += weight
		}
	}
}

func (d dense[S]) eachFar(row int, centers, reaches []float64, visit func(j int, value float64)) {
	values := d.values.Row(row)
	centers, reaches = centers[:len(values)], reaches[:len(values)]
	for j, value := range values {
		if distance, reach := float64(value)-centers[j], reaches[j]; distance > reach || -distance > reach {
			visit(j, float64(value))
		}
	}
}

func (s *sparse[S]) eachFar(row int, centers, reaches []float64, visit func(j int, value float64)) {
	for at := s.offsets[row]; at < s.offsets[row+1]; at++ {
		if j, value := s.indices[at], float64(s.values[at]); math.Abs(value-centers[j]) > reaches[j] {
			visit(int(j), value)
		}
	}
}
