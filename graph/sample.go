package graph

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/matrix"
)

// A sample is rows of observations, in which NaN is a missing cell. A pass over them
// stops early if its context ends, so whatever reports a result looks at the context first.
type sample struct {
	x       matrix.Matrix
	present []int // cells of each column
	mean    []float64
	// inverseRange scales each column to a size whose square cannot overflow.
	inverseRange []float64
}

// newSample refuses a column that is infinite somewhere or does not vary.
func newSample(ctx context.Context, x matrix.Matrix, names []string) (*sample, error) {
	rows, n := x.Dims()
	low, high := slices.Repeat([]float64{math.Inf(1)}, n), slices.Repeat([]float64{math.Inf(-1)}, n)
	row := make([]float64, n)
	for i := range rows {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		readRow(x, i, row)
		for j, v := range row {
			if v < low[j] {
				low[j] = v
			}
			if v > high[j] {
				high[j] = v
			}
		}
	}
	s := &sample{x: x, mean: make([]float64, n), inverseRange: make([]float64, n)}
	var constant []string
	for j, name := range names {
		switch span := high[j] - low[j]; {
		case low[j] > high[j]:
			return nil, fmt.Errorf("column %q is empty", name)
		case math.IsInf(low[j], 0) || math.IsInf(high[j], 0):
			return nil, fmt.Errorf("column %q has an infinite cell", name)
		case span == 0:
			constant = append(constant, strconv.Quote(name))
		case span > 1e300 || span < 1e-300:
			return nil, fmt.Errorf("column %q has a range of %.3g, which is too extreme to compute with; rescale it", name, span)
		default:
			s.inverseRange[j] = 1 / span
		}
	}
	const most = 10
	switch {
	case len(constant) == 0:
		s.mean, s.present = s.means(ctx, lists.UpTo(rows))
		return s, nil
	case len(constant) == 1:
		return nil, fmt.Errorf("column %s is constant, so it is correlated with nothing; leave it out", constant[0])
	case len(constant) > most:
		constant = append(constant[:most], fmt.Sprintf("and %d more", len(constant)-most))
	}
	return nil, fmt.Errorf("columns %s are constant, so they are correlated with nothing; leave them out", lists.Join(constant))
}

// means returns each column's mean over some rows, and the number of cells present. It sums differences
// from a column's first cell, so that a large mean costs no precision and a constant column's is exact.
// A column with no cell in these rows keeps the sample's mean.
func (s *sample) means(ctx context.Context, rows []int) (mean []float64, present []int) {
	mean, present = slices.Clone(s.mean), make([]int, len(s.mean))
	row, sum := make([]float64, len(mean)), make([]float64, len(mean))
	for k := 0; k < len(rows) && ctx.Err() == nil; k++ {
		readRow(s.x, rows[k], row)
		for j, v := range row {
			if math.IsNaN(v) {
				continue
			}
			present[j]++
			if present[j] == 1 {
				mean[j] = v
			}
			sum[j] += (v - mean[j]) * s.inverseRange[j]
		}
	}
	for j := range mean {
		mean[j] += sum[j] / float64(max(present[j], 1)) / s.inverseRange[j]
	}
	return mean, present
}

// moments returns the upper triangle of the mean of zzᵀ over some rows, where
// z = (x − centre)·scale, and a missing cell is 0 unless there is an imputer.
func (s *sample) moments(ctx context.Context, rows []int, centre, scale []float64, e *imputer) kernel.Mat[float64] {
	const height = 256 // rows packed at a time
	n := len(centre)
	m, packed := newSquare(n), make([]float64, min(height, len(rows))*n)
	for some := range slices.Chunk(rows, height) {
		z := kernel.Wrap(len(some), n, packed)
		for k, i := range some {
			row := z.Row(k)
			readRow(s.x, i, row)
			var missing []int
			for j, v := range row {
				row[j] = (v - centre[j]) * scale[j]
				if math.IsNaN(v) {
					row[j], missing = 0, append(missing, j)
				}
			}
			if e != nil && ctx.Err() == nil {
				e.impute(ctx, row, missing, m)
			}
		}
		kernel.AddGramParallel(ctx, m, z, 1)
		if ctx.Err() != nil {
			break
		}
	}
	kernel.Scale(1/float64(len(rows)), m.Data)
	return m
}

func readRow(x matrix.Matrix, i int, row []float64) {
	switch x := x.(type) {
	case *matrix.Dense[float64]:
		copy(row, x.Values()[i*len(row):])
	case *matrix.Dense[float32]:
		clear(row)
		kernel.AddSingle(row, x.Values()[i*len(row):][:len(row)])
	default:
		clear(row)
		x.Row(i, func(j int, v float64) { row[j] = v })
	}
}
