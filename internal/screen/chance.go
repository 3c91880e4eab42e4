package screen

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// matchesByChance returns, for each set of several equal rows, how many of all the rows
// would be expected to equal them if each column took its values without regard to the others.
// Keyed says that one column alone tells nearly all the distinct rows apart.
func (r Rows) matchesByChance(ctx context.Context, m matches) (expected []float64, keyed bool, err error) {
	seen, share := r.countCells(m.firsts), r.share()
	rows := share.Own(m.firsts)
	expected = make([]float64, len(rows))
	kernel.Parallel(ctx, len(rows), func(i int) {
		if m.features.others(share.First+rows[i]) > 0 && ctx.Err() == nil {
			logChance := seen.logAllZero
			r.eachColumn(rows[i], func(column, cell int) {
				logChance += seen.logShare(seen.cells[cell]) - seen.logShare(seen.rows-seen.filled[column])
			})
			expected[i] = float64(share.Total-1) * math.Exp(logChance)
		}
	})
	return valuesAt(share, m.firsts, expected), 10*seen.mostValues >= 9*seen.rows, ctx.Err()
}

// cellCounts say how often the columns take their values in a sample of rows.
type cellCounts struct {
	rows       int
	cells      map[int]int // by hash
	filled     []int       // each column's cells that are not zero
	mostValues int         // that any column has, not counting zero
	logAllZero float64     // the chance of a row of zeros
}

// logShare counts one more row that has the value, so that none is impossible.
func (c *cellCounts) logShare(count int) float64 {
	return math.Log(float64(count+1) / float64(c.rows+1))
}

// countCells samples the distinct rows, so that the copies themselves make no value look common.
func (r Rows) countCells(distinct []int) *cellCounts {
	const fewestRows, mostRows, mostCells = 50, 2000, 1_000_000
	_, columns := r.X.Dims()
	if len(r.Columns) > 0 {
		columns = r.Columns[len(r.Columns)-1] + 1
	}
	c := &cellCounts{
		rows:  min(len(distinct), mostRows, max(fewestRows, mostCells/max(columns, 1))),
		cells: map[int]int{}, filled: make([]int, columns),
	}
	var found []int // a column and a cell, in turn
	sample := lists.Map(lists.UpTo(c.rows), func(i int) int { return distinct[i*len(distinct)/c.rows] })
	for _, row := range r.share().Own(sample) {
		r.eachColumn(row, func(column, cell int) { found = append(found, column, cell) })
	}
	values := make([]int, columns)
	for pair := range slices.Chunk(concat(r, found), 2) {
		c.filled[pair[0]]++
		if c.cells[pair[1]]++; c.cells[pair[1]] == 1 {
			values[pair[0]]++
			c.mostValues = max(c.mostValues, values[pair[0]])
		}
	}
	for _, filled := range c.filled {
		c.logAllZero += c.logShare(c.rows - filled)
	}
	return c
}

// eachColumn visits the columns that give a row any feature other than zero, with a hash of those features.
func (r Rows) eachColumn(row int, visit func(column, cell int)) {
	column, sum := 0, uint64(0)
	flush := func() {
		if sum != 0 {
			visit(column, portable(sum))
		}
	}
	r.X.Row(row, func(j int, value float64) {
		of := j
		if r.Columns != nil {
			of = r.Columns[j]
		}
		if of != column {
			flush()
			column, sum = of, 0
		}
		sum += hashCell(j, value)
	})
	flush()
}
