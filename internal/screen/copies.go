package screen

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/internal/kernel"
)

const (
	// fewestDistinct rows are needed to tell how varied the columns are.
	fewestDistinct = 10
	// Copies share their target. If rows that match disagree on it over this share
	// as often as any two rows do, they match because the columns depend on each other.
	mostDisagreement = 0.2
	// Rows that match by nature are copies if chance would give them one amount less often than this.
	rareTie = 0.1
)

// Copies gives each of all the ranks' rows a number, which it shares with its copies alone.
// It returns nil if there are none, and otherwise also how many rows repeat an earlier one.
//
// Rows with equal features are copies if chance would give them less than one match, were
// the columns independent. Rows that match more often than that are alike by nature.
func (r Rows) Copies(ctx context.Context) (numbers []int, repeats int, err error) {
	features, err := r.byFeatures(ctx)
	rows := len(features.set)
	if err != nil || len(features.sizes) == rows || len(features.sizes) < fewestDistinct {
		return nil, 0, err
	}
	matches, err := r.matchesByChance(ctx, features)
	if err != nil {
		return nil, 0, err
	}
	targets := r.byTarget()
	both := partitionBy(rows, func(row int) [2]int { return [2]int{features.set[row], targets.set[row]} })

	// disagree reports whether some rows differ in their targets from the rows that match them.
	disagree := func(among func(row int) bool) bool {
		seen, atRandom := 0.0, 0.0
		for row := range rows {
			if features.others(row) > 0 && among(row) {
				seen += 1 - both.others(row)/features.others(row)
				atRandom += 1 - targets.others(row)/float64(rows-1)
			}
		}
		return seen > mostDisagreement*atRandom
	}
	copied := func(row int) bool { return matches[features.set[row]] < 1 }
	if disagree(copied) {
		copied = func(int) bool { return false }
	}
	// If the features do not fix the amount, an equal amount is one more coincidence.
	amountsTell := r.Amounts && disagree(func(row int) bool { return !copied(row) })

	copies := partitionBy(rows, func(row int) int {
		tiesByChance := features.others(row) * (targets.others(row) - both.others(row)) / float64(rows)
		switch {
		case copied(row):
			return features.set[row]
		case amountsTell && tiesByChance < rareTie:
			return rows + both.set[row]
		default:
			return 2*rows + row
		}
	})
	if repeats = rows - len(copies.sizes); repeats == 0 {
		return nil, 0, nil
	}
	return copies.set, repeats, nil
}

// matchesByChance returns, for each set of several equal rows, how many of all the rows
// would be expected to equal them if each column took its values without regard to the others.
func (r Rows) matchesByChance(ctx context.Context, features partition) ([]float64, error) {
	share, distinct := r.Ranks.Share(len(r.Y)), features.firsts()
	seen := r.countCells(share, distinct)
	matches := make([]float64, len(distinct))
	kernel.Parallel(len(distinct), func(set int) {
		if row, held := share.Find(distinct[set]); held && features.sizes[set] > 1 && ctx.Err() == nil {
			logChance := seen.logAllZero
			r.eachColumn(row, func(column, cell int) {
				logChance += seen.logShare(seen.cells[cell]) - seen.logShare(seen.rows-seen.filled[column])
			})
			matches[set] = float64(share.Total-1) * math.Exp(logChance)
		}
	})
	r.Ranks.Sum(matches)
	return matches, ctx.Err()
}

// cellCounts say how often the columns take their values in a sample of rows.
type cellCounts struct {
	rows       int
	cells      map[int]int // by hash
	filled     []int       // each column's cells that are not zero
	logAllZero float64     // the chance of a row of zeros
}

// logShare counts one more row that has the value, so that none is impossible.
func (c *cellCounts) logShare(count int) float64 {
	return math.Log(float64(count+1) / float64(c.rows+1))
}

// countCells samples the distinct rows, so that the copies themselves make no value look common.
func (r Rows) countCells(share cluster.Share, distinct []int) *cellCounts {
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
	for i := range c.rows {
		if row, held := share.Find(distinct[i*len(distinct)/c.rows]); held {
			r.eachColumn(row, func(column, cell int) { found = append(found, column, cell) })
		}
	}
	for pair := range slices.Chunk(cluster.Concat(r.Ranks, found), 2) {
		c.filled[pair[0]]++
		c.cells[pair[1]]++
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
