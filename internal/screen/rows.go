// Package screen looks in a fit's rows for what would make a held-out score too good, or mislead the choice of
// a penalty: copies of rows, rows that hold means, outlying cells, and columns that give the target away.
// It changes nothing, and returns what it finds. docs/internals/screening.md has the reasoning.
package screen

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/matrix"
)

// Rows are the rows of a fit. With ranks they are this one's share, every rank makes the same calls,
// and a result that has a value for each row has one for each of all the ranks' rows.
type Rows struct {
	X matrix.Matrix
	Y []float64
	// Columns has, in order, the number of each feature's column in the table. If it is nil, each feature is a column.
	Columns []int
	Words   []bool // says which features are, if any
	Amounts bool   // the targets are not classes
	Ranks   *cluster.Group
}

// concat joins the ranks' values.
func concat[T int | float64](r Rows, mine []T) []T { return cluster.Concat(r.Ranks, mine) }

func (r Rows) share() cluster.Share { return r.Ranks.Share(len(r.Y)) }

// valuesAt returns a value for each of some rows. Mine has those of the rows that this rank holds, in the same order.
func valuesAt(share cluster.Share, rows []int, mine []float64) []float64 {
	all := make([]float64, len(rows))
	for i, row := range rows {
		if _, held := share.Find(row); held {
			all[i], mine = mine[0], mine[1:]
		}
	}
	share.Ranks.Sum(all)
	return all
}

// A partition divides rows into sets, which are numbered in the order of their first rows.
type partition struct {
	set   []int // of each row
	sizes []int // of each set
}

// partitionBy puts rows together if their keys are equal. It probes a table of its own, since a map took most of the time.
func partitionBy(rows int, key func(row int) uint64) partition {
	p, keys := partition{set: make([]int, rows), sizes: make([]int, 0, rows)}, make([]uint64, 0, rows)
	slots := make([]int32, 2<<bits.Len(uint(rows))) // each set's number, from 1
	for row := range rows {
		k, mask := key(row), uint64(len(slots)-1)
		slot := mix(k) & mask
		for slots[slot] != 0 && keys[slots[slot]-1] != k {
			slot = (slot + 1) & mask
		}
		if slots[slot] == 0 {
			keys, p.sizes = append(keys, k), append(p.sizes, 0)
			slots[slot] = int32(len(keys))
		}
		p.set[row] = int(slots[slot] - 1)
		p.sizes[p.set[row]]++
	}
	return p
}

// others returns how many other rows are in a row's set.
func (p partition) others(row int) float64 { return float64(p.sizes[p.set[row]] - 1) }

// firsts lists the first row of each set.
func (p partition) firsts() []int {
	rows := make([]int, 0, len(p.sizes))
	for row, set := range p.set {
		if set == len(rows) {
			rows = append(rows, row)
		}
	}
	return rows
}

// byFeatures puts together the rows that have equal features.
func (r Rows) byFeatures(ctx context.Context) (partition, error) {
	hashes, err := r.hashes(ctx, nil)
	if err != nil {
		return partition{}, err
	}
	return partitionBy(len(hashes), func(row int) uint64 { return uint64(hashes[row]) }), nil
}

// hashes returns a hash of each row's features. A feature is known by its key or, if those are nil, by its place.
func (r Rows) hashes(ctx context.Context, keys []int) ([]int, error) {
	const blockRows = 1024
	hashes := make([]int, len(r.Y))
	kernel.Parallel(ctx, (len(hashes)+blockRows-1)/blockRows, func(block int) {
		var sum uint64
		add := func(j int, value float64) {
			if keys != nil {
				j = keys[j]
			}
			sum += hashCell(j, value)
		}
		for row := block * blockRows; row < min((block+1)*blockRows, len(hashes)) && ctx.Err() == nil; row++ {
			sum = 0
			r.X.Row(row, add)
			hashes[row] = portable(sum)
		}
	})
	return concat(r, hashes), ctx.Err()
}

// byTarget puts together the rows that have equal targets.
func (r Rows) byTarget() partition {
	y := concat(r, r.Y)
	return partitionBy(len(y), func(row int) uint64 { return math.Float64bits(y[row] + 0) }) // the sum turns −0 into 0
}

// hashCell gives a zero the hash 0, so that sparse and dense rows agree.
func hashCell(j int, value float64) uint64 {
	return mix(math.Float64bits(value)+uint64(j+1)*0x9e3779b97f4a7c15) * uint64(kernel.Bit(value != 0))
}

// mix is SplitMix64's mixing function.
func mix(h uint64) uint64 {
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}

// portable cuts a hash to the bits that a float64 carries between ranks.
func portable(hash uint64) int { return int(hash >> 12) }

// Tabulate reports whether rows with counts are the cells of a cross-tabulation, so that every
// case has its row's target. Otherwise a target may be the mean of cases that the table does not show.
//
// Classes always are. Amounts must be whole, and most cases must share their
// features with one other row and their target with another.
func (r Rows) Tabulate(ctx context.Context, counts []float64) (bool, error) {
	if !r.Amounts {
		return true, nil
	}
	if r.Ranks.Any(slices.ContainsFunc(r.Y, func(y float64) bool { return y != math.Trunc(y) })) {
		return false, ctx.Err()
	}
	features, err := r.byFeatures(ctx)
	if err != nil {
		return false, err
	}
	targets, all, recurring := r.byTarget(), 0.0, 0.0
	for row, count := range concat(r, counts) {
		if all += count; features.others(row) > 0 && targets.others(row) > 0 {
			recurring += count
		}
	}
	return recurring > all/2, nil
}
