package table

import (
	"cmp"
	"context"
	"slices"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/table/internal/store"
)

// WithRanks returns a view of one rank's share of a table, on which [Learn], [Column.Classes],
// [Column.Numeric] and [Encoding.Remarks] answer for the rows that all the ranks have in
// view. Every rank must then make those calls, in the same order. All other calls stay local.
// With a nil group it returns t.
func (t *Table) WithRanks(ranks *cluster.Group) *Table {
	if ranks == nil {
		return t
	}
	shared := *t
	shared.ranks = ranks
	return &shared
}

// context never ends on a shared table, since a rank that stopped alone would leave the others waiting.
func (t *Table) context() context.Context {
	ctx := cmp.Or(t.ctx, context.Background())
	if t.ranks != nil {
		return context.WithoutCancel(ctx)
	}
	return ctx
}

// The functions below turn what holds for the rows in view into what holds for the whole table.

func fromAll[T any](v view, mine T) []T { return cluster.All(v.ranks, mine) }

func (v view) agree(err error) error { return v.ranks.Agree(err) }

func (v view) anywhere(mine bool) bool { return slices.Contains(fromAll(v, mine), true) }

func (v view) total(mine int) int { return v.ranks.Share(mine).Total }

// distinct returns the numbers that occur on any rank, in order, given those on this one, which it reorders.
func (v view) distinct(mine []float64) []float64 {
	slices.Sort(mine)
	values := cluster.Concat(v.ranks, slices.Compact(mine))
	slices.Sort(values)
	return slices.Compact(values)
}

// allSpellings merges the ranks' spellings, in order of appearance. One that
// this rank lacks has a negative firstRow.
func (v view) allSpellings(mine []level) (merged []level) {
	if v.ranks == nil {
		return mine
	}
	places := map[string]int{}
	for _, l := range slices.Concat(fromAll(v, mine)...) {
		if k, known := places[l.Text]; known {
			merged[k].Count += l.Count
		} else {
			l.order, l.firstRow = len(merged), -1
			places[l.Text], merged = len(merged), append(merged, l)
		}
	}
	for _, l := range mine {
		merged[places[l.Text]].firstRow = l.firstRow
	}
	return merged
}

// reading returns how the column's words were taken for numbers.
// Each rank reads its own [Texts], and some may have no such word.
func (c Column) reading() (r store.Reading) {
	if !c.cells.IsText {
		return c.cells.Reading
	}
	for _, theirs := range fromAll(c.view, c.cells.Reading) {
		r.Unit, r.Order = cmp.Or(r.Unit, theirs.Unit), cmp.Or(r.Order, theirs.Order)
		r.FirstYear = cmp.Or(r.FirstYear, theirs.FirstYear)
	}
	return r
}
