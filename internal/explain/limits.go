package explain

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/nadir/nadir/additive"
	"github.com/nadir/nadir/effect"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/table"
)

// An Excess counts the cells of one number that lie beyond its range.
type Excess struct {
	additive.Range
	Axis  effect.Axis // to name the column and write its values
	Cells int
	Row   int     // of the first
	Cell  float64 // the first
}

// Texts writes the first cell and its limit, in enough detail to tell them apart.
func (e Excess) Texts() (cell, limit string) {
	write := e.Axis.Format
	switch {
	case write(e.Cell) != write(e.Limit(e.Cell)):
	case e.Axis.Unit == "date":
		write = func(days float64) string {
			return time.Unix(int64(math.Round(days*24*60*60)), 0).UTC().Format(time.DateTime)
		}
	default:
		write = exactly
	}
	return write(e.Cell), write(e.Limit(e.Cell))
}

// Excesses returns one for each of a model's ranges, even if it counts no cells.
func Excesses(ctx context.Context, m *additive.Model, encoding *table.Encoding, x matrix.Matrix) []Excess {
	if len(m.Ranges) == 0 {
		return nil
	}
	rows, features := x.Dims()
	columns, found, rangeOf := columnsOf(encoding), make([]Excess, len(m.Ranges)), slices.Repeat([]int{-1}, features)
	for at, r := range m.Ranges {
		c := columns[holding(columns, r.Feature)]
		found[at], rangeOf[r.Feature] = Excess{Range: r, Axis: effect.Axis{Name: c.Name, Unit: c.Unit}, Row: rows}, at
	}
	var lock sync.Mutex
	kernel.ParallelChunks(ctx, rows, 4096, func(from, to int) {
		for i := from; i < to; i++ {
			x.Row(i, func(j int, cell float64) {
				at := rangeOf[j]
				if at < 0 || !(cell < m.Ranges[at].Low || cell > m.Ranges[at].High) || slices.Contains(m.Ranges[at].Codes, cell) {
					return
				}
				lock.Lock()
				defer lock.Unlock()
				if found[at].Cells++; i < found[at].Row {
					found[at].Row, found[at].Cell = i, cell
				}
			})
		}
	})
	return found
}
