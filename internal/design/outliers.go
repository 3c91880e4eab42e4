package design

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/matrix"
)

// Outliers returns, in row order, the cells that lie more than 2^doublings times
// as far from their column's median as any of the rest, where a column has no more
// than most of them. It passes over columns that are mostly zero or missing.
// With ranks it judges by all their rows, and returns the cells in this one's.
func Outliers(ctx context.Context, ranks *cluster.Group, x matrix.Matrix, doublings, most int) ([]CellError, error) {
	rows, _ := x.Dims()
	share := ranks.Share(rows)
	columns := typicalColumns(x, share)
	err := eachFarCell(ctx, x, columns, func(_, _ int, value float64, c *spread) { c.counts[c.bin(value)]++ })
	var counts [][]float64
	for _, c := range columns {
		if c != nil {
			counts = append(counts, c.counts[:])
		}
	}
	ranks.Sum(counts...)
	found := false
	for j, c := range columns {
		if c != nil && !c.findGap(doublings, min(most, share.Total/4)) {
			columns[j] = nil
		}
		found = found || columns[j] != nil
	}
	if err != nil || !found {
		return nil, err
	}
	var cells []CellError
	err = eachFarCell(ctx, x, columns, func(i, j int, value float64, c *spread) {
		if c.bin(value) >= c.beyond {
			cells = append(cells, CellError{Row: i, Col: j, Value: value})
		}
	})
	return cells, err
}

// A spread counts a column's cells by how many doublings of the usual distance they lie from its median.
type spread struct {
	median, usual float64
	counts        [64]float64
	beyond        int // the first bin past the gap
}

// ordinary is the bin of all cells within 2^ordinary usual distances, which need no counting.
const ordinary = 2

func (s *spread) bin(value float64) int {
	_, exponent := math.Frexp(min(math.Abs(value-s.median)/s.usual, 0x1p62))
	return exponent
}

// findGap looks for the lowest run of so many empty bins that has few cells above it.
func (s *spread) findGap(empty, most int) bool {
	above, last := 0.0, 0
	for bin := len(s.counts) - 1; bin >= ordinary && above <= float64(most); bin-- {
		if s.counts[bin] == 0 && bin > ordinary {
			continue
		}
		if last-bin > empty {
			s.beyond = last
		}
		above, last = above+s.counts[bin], bin
	}
	return s.beyond > 0
}

// typicalColumns takes each column's median and usual distance from a few rows. It gives nil for a column that has none.
func typicalColumns(x matrix.Matrix, share cluster.Share) []*spread {
	_, cols := x.Dims()
	looks, samples := min(share.Total, 101), make([][]float64, cols)
	var cells []float64 // a column's number and a value, in turn
	lookAt(x, share, looks, func(j int, value float64) {
		if value != 0 && !kernel.NotFinite(value) {
			cells = append(cells, float64(j), value)
		}
	})
	for cell := range slices.Chunk(cluster.Concat(share.Ranks, cells), 2) {
		samples[int(cell[0])] = append(samples[int(cell[0])], cell[1])
	}
	columns := make([]*spread, cols)
	for j, sample := range samples {
		if len(sample) == 0 || 3*len(sample) < looks {
			continue
		}
		slices.Sort(sample)
		median, distances := sample[(len(sample)-1)/2], make([]float64, 0, looks)
		for _, value := range append(sample, make([]float64, looks-len(sample))...) {
			if value != median {
				distances = append(distances, math.Abs(value-median))
			}
		}
		if slices.Sort(distances); len(distances) > 0 {
			columns[j] = &spread{median: median, usual: distances[(len(distances)-1)/2]}
		}
	}
	return columns
}

// eachFarCell visits the finite cells that are not ordinary.
func eachFarCell(ctx context.Context, x matrix.Matrix, columns []*spread, visit func(i, j int, value float64, c *spread)) error {
	rows, cols := x.Dims()
	medians, reaches := make([]float64, cols), slices.Repeat([]float64{math.Inf(1)}, cols)
	for j, c := range columns {
		if c != nil {
			medians[j], reaches[j] = c.median, c.usual*(1<<ordinary)
		}
	}
	row := 0
	look := func(j int, value float64) {
		if math.Abs(value-medians[j]) > reaches[j] && !kernel.NotFinite(value) {
			visit(row, j, value, columns[j])
		}
	}
	for ; row < rows && ctx.Err() == nil; row++ {
		x.Row(row, look)
	}
	return ctx.Err()
}
