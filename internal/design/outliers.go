package design

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// Outliers returns, in row order, the cells that lie more than 2^doublings times
// as far from their column's median as any of the rest, where a column has no more
// than most of them. It passes over columns that are mostly zero or missing.
// It judges the stored values, by all the rows, and returns the cells that this process holds.
func (d *Design) Outliers(ctx context.Context, doublings, most int) ([]CellError, error) {
	columns := d.typicalColumns(ctx)
	d.eachFarCell(ctx, columns, func(cell CellError, c *spread) { c.counts[c.bin(cell.Value)]++ })
	watched := lists.Filter(columns, func(c *spread) bool { return c != nil })
	d.AllReduce(lists.Map(watched, func(c *spread) []float64 { return c.counts[:] })...)
	for j, c := range columns {
		if c != nil && !c.findGap(doublings, min(most, d.AllRows()/4)) {
			columns[j] = nil
		}
	}
	var cells []CellError
	d.eachFarCell(ctx, columns, func(cell CellError, c *spread) {
		if c.bin(cell.Value) >= c.beyond {
			cells = append(cells, cell)
		}
	})
	return cells, ctx.Err()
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
func (d *Design) typicalColumns(ctx context.Context) []*spread {
	cols, looks, most := d.cols, min(d.AllRows(), 101), 0
	d.lookAt(looks, func(int, float64) { most++ })
	cells := kernel.Large[float64](2 * most)[:0] // a column's number and a value, in turn
	d.lookAt(looks, func(j int, value float64) {
		if value != 0 && !kernel.NotFinite(value) {
			cells = append(cells, float64(j), value)
		}
	})
	samples := make([][]float64, cols)
	for cell := range slices.Chunk(allGather(d, cells), 2) {
		j := int(cell[0])
		if samples[j] == nil {
			samples[j] = make([]float64, 0, most/cols+1)
		}
		samples[j] = append(samples[j], cell[1])
	}
	columns := make([]*spread, cols)
	kernel.ParallelChunks(ctx, cols, 256, func(from, to int) {
		for j := from; j < to; j++ {
			columns[j] = spreadOf(samples[j], looks)
		}
	})
	return columns
}

// spreadOf takes the values other than zero that so many looks found.
func spreadOf(sample []float64, looks int) *spread {
	if len(sample) == 0 || 3*len(sample) < looks {
		return nil
	}
	slices.Sort(sample)
	median := sample[(len(sample)-1)/2]
	distances := slices.DeleteFunc(append(sample, make([]float64, looks-len(sample))...), func(value float64) bool {
		return value == median || differByRounding([]float64{value, median}) || isResidue(value) && isResidue(median)
	})
	for at, value := range distances {
		distances[at] = math.Abs(value - median)
	}
	if slices.Sort(distances); len(distances) == 0 {
		return nil
	}
	return &spread{median: median, usual: distances[(len(distances)-1)/2]}
}

// eachFarCell visits in order the finite cells that are not ordinary.
func (d *Design) eachFarCell(ctx context.Context, columns []*spread, visit func(CellError, *spread)) {
	rows, cols := d.Rows(), d.cols
	medians, reaches, watched := make([]float64, cols), slices.Repeat([]float64{math.Inf(1)}, cols), 0
	for j, c := range columns {
		if c != nil {
			medians[j], reaches[j], watched = c.median, c.usual*(1<<ordinary), watched+1
		}
	}
	step, found := min(1+1<<17/max(watched, 1), 1024), make([][]CellError, 16) // rows in a part, and each part's cells
	for first := 0; first < rows && watched > 0 && ctx.Err() == nil; first += step * len(found) {
		kernel.Parallel(ctx, len(found), func(part int) {
			row, cells := first+part*step, found[part][:0]
			look := func(j int, value float64) {
				if !kernel.NotFinite(value) {
					cells = append(cells, CellError{Row: row, Col: j, Value: value})
				}
			}
			for end := min(row+step, rows); row < end; row++ {
				d.store.eachFar(d.rows[row], medians, reaches, look)
			}
			found[part] = cells
		})
		for _, cells := range found {
			for _, cell := range cells {
				visit(cell, columns[cell.Col])
			}
		}
	}
}
