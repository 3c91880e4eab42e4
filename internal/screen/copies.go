package screen

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

const (
	// fewestDistinct rows are needed to tell how varied the columns are, and to hold any out.
	fewestDistinct = 4
	// A match is no accident if chance would make fewer than this, even though real columns depend on each other.
	beyondChance = 1e-6
	// Copies share their target. Matching rows are alike by nature if they
	// disagree on it over this share as often as any two rows do.
	mostDisagreement = 0.2
	// manyCases of one thing are more than a table is usually repeated.
	manyCases = 5
)

// Copies gives each row a number, which it shares with its copies alone.
// It returns nil if there are none, and otherwise also how many rows repeat an earlier one.
//
// Rows with equal features are copies if chance would give them less than one match, were the
// columns independent, unless the table shows that they are not. The rest are alike by nature.
// Among those, rows are still copies if they share a target that chance would not give them.
func (r Rows) Copies(ctx context.Context) (numbers []int, repeats int, err error) {
	features, err := r.byFeatures(ctx)
	rows := len(features.set)
	if err != nil || len(features.sizes) == rows || len(features.sizes) < fewestDistinct {
		return nil, 0, err
	}
	m := matches{features: features, targets: r.byTarget(), firsts: features.firsts()}
	m.both = partitionBy(rows, func(row int) uint64 { return uint64(features.set[row])<<32 + uint64(m.targets.set[row]) })
	byChance, keyed, err := r.matchesByChance(ctx, m)
	if err != nil {
		return nil, 0, err
	}
	copied := m.copiedSets(byChance, keyed)
	var tied func(row int) bool
	if r.Amounts {
		tied = m.rareAmount(copied)
	} else {
		tied = m.oversampledClass()
	}
	copies := partitionBy(rows, func(row int) uint64 {
		switch {
		case copied[features.set[row]]:
			return uint64(features.set[row])
		case tied(row):
			return 1<<32 + uint64(m.both.set[row])
		default:
			return 2<<32 + uint64(row)
		}
	})
	if repeats = rows - len(copies.sizes); repeats == 0 {
		return nil, 0, nil
	}
	return copies.set, repeats, nil
}

// matches has the rows put together by their features, by their targets, and by both.
type matches struct {
	features, targets, both partition
	firsts                  []int // of the sets of equal features
}

// mixed reports whether a set of equal features has several targets.
func (m matches) mixed(set int) bool {
	return m.both.others(m.firsts[set]) < m.features.others(m.firsts[set])
}

// disagreement is how often the rows within some sets differ in their targets, over how often any
// two rows do. Every set counts alike, so that one large set does not speak for the others.
func (m matches) disagreement(among func(set int) bool) float64 {
	seen, atRandom := 0.0, 0.0
	for row, set := range m.features.set {
		if others := m.features.others(row); others > 0 && among(set) {
			seen += (1 - m.both.others(row)/others) / (others + 1)
			atRandom += (1 - m.targets.others(row)/float64(len(m.features.set)-1)) / (others + 1)
		}
	}
	if seen == 0 {
		return 0
	}
	return seen / atRandom
}

// copiedSets marks the sets of equal features that are copies, given how many matches
// chance would make for each, and whether one column's value determines all the others.
func (m matches) copiedSets(byChance []float64, keyed bool) []bool {
	large, mixed := 0, 0
	for set, size := range m.features.sizes {
		if size >= manyCases {
			if large++; m.mixed(set) {
				mixed++
			}
		}
	}
	// A table of sales has many rows for each shop, and its other columns may all describe the shop.
	casesOfFewThings := keyed && 2*large > len(m.firsts)
	if casesOfFewThings && 20*mixed > large {
		return make([]bool, len(m.firsts))
	}
	unlikely := func(set int) bool { return byChance[set] < 1 && byChance[set] >= beyondChance }
	dependent := casesOfFewThings || m.disagreement(unlikely) > mostDisagreement
	copied := make([]bool, len(m.firsts))
	for set, size := range m.features.sizes {
		common := size >= 2*manyCases && m.mixed(set) // as a row of blanks is
		copied[set] = size > 1 && !common && (byChance[set] < beyondChance || unlikely(set) && !dependent)
	}
	return copied
}

// rareAmount returns a test for rows that chance would seldom give the amount of another with their features.
// It holds for none if the features fix the amount, as in a price list.
func (m matches) rareAmount(copied []bool) func(row int) bool {
	const seldom = 0.1
	varies := m.disagreement(func(set int) bool { return !copied[set] }) > mostDisagreement
	return func(row int) bool {
		elsewhere := (m.targets.others(row) - m.both.others(row)) / float64(len(m.features.set))
		return varies && m.features.others(row)*elsewhere < seldom
	}
}

// oversampledClass returns a test for rows of a class whose every row is repeated more often than
// many are in the class with the most distinct rows, though that class is about as large or larger.
func (m matches) oversampledClass() func(row int) bool {
	const fewestExpected, mostLarger = 8, 1.5
	repeats := make([][]int, len(m.targets.sizes)) // of each class's distinct rows
	for set, row := range m.both.firsts() {
		repeats[m.targets.set[row]] = append(repeats[m.targets.set[row]], m.both.sizes[set])
	}
	usual := 0
	for class := range repeats {
		if slices.Sort(repeats[class]); len(repeats[class]) > len(repeats[usual]) {
			usual = class
		}
	}
	oversampled := make([]bool, len(repeats))
	for class, own := range repeats {
		rarer, _ := slices.BinarySearch(repeats[usual], own[0])
		expected := float64(len(own)) * float64(rarer) / float64(len(repeats[usual])) // repeated less, were it like the usual class
		oversampled[class] = expected >= fewestExpected &&
			float64(m.targets.sizes[class]) <= mostLarger*float64(m.targets.sizes[usual])
	}
	return func(row int) bool { return oversampled[m.targets.set[row]] }
}

// matchesByChance returns, for each set of several equal rows, how many of all the rows
// would be expected to equal them if each column took its values without regard to the others.
// Keyed says that one column alone tells nearly all the distinct rows apart.
func (r Rows) matchesByChance(ctx context.Context, m matches) (expected []float64, keyed bool, err error) {
	seen, share := r.countCells(m.firsts), r.share()
	rows := share.Own(m.firsts)
	expected = make([]float64, len(rows))
	kernel.ParallelChunks(ctx, len(rows), 256, func(from, to int) {
		for i := from; i < to; i++ {
			if m.features.others(share.First+rows[i]) == 0 {
				continue
			}
			logChance := seen.logAllZero
			r.eachColumn(rows[i], func(column, cell int) {
				logChance += seen.logShare[min(seen.cells[cell], seen.rows)] - seen.logShare[seen.rows-seen.filled[column]]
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
	logShare   []float64   // by count; it counts one more row that has the value, so that none is impossible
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
		distinct := len(c.cells)
		if c.cells[pair[1]]++; len(c.cells) > distinct {
			values[pair[0]]++
			c.mostValues = max(c.mostValues, values[pair[0]])
		}
	}
	for count := range c.rows + 1 {
		c.logShare = append(c.logShare, math.Log(float64(count+1)/float64(c.rows+1)))
	}
	for _, filled := range c.filled {
		c.logAllZero += c.logShare[c.rows-filled]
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
		if value == 0 {
			return
		}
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
