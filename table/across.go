package table

import (
	"cmp"
	"context"
	"slices"

	"github.com/nadir/nadir/table/internal/collective"
)

// A Gather is how the ranks of a cluster talk: each calls it with its own
// bytes, and gets those of all, in the order of the ranks.
type Gather func(ctx context.Context, mine []byte) (all [][]byte, err error)

// Across returns a view of one rank's share of a table, on which [Learn], [Column.Classes],
// [Column.Numeric] and [Encoding.Remarks] answer for the rows that all the ranks have in
// view. Every rank must then make those calls, in one order. All else stays local.
// With a nil gather it returns t.
func (t *Table) Across(ctx context.Context, gather Gather) *Table {
	if gather == nil {
		return t
	}
	across := *t
	across.peers = &peers{ctx: context.WithoutCancel(ctx), gather: gather} // no rank may stop alone
	return &across
}

type peers struct {
	ctx    context.Context
	gather Gather
	err    error // of gather, which is not called again
}

// fromAll returns every rank's value. If they cannot talk it returns this one's, and [view.agree] says why.
func fromAll[T any](v view, mine T) []T {
	if p := v.peers; p != nil && p.err == nil {
		var all []T
		if all, p.err = collective.Exchange(p.ctx, p.gather, mine, nil); p.err == nil {
			return all
		}
	}
	return []T{mine}
}

// agree returns the first error that any rank has.
func (v view) agree(err error) error {
	if p := v.peers; p != nil {
		if p.err == nil {
			_, err = collective.Exchange(p.ctx, p.gather, true, err)
		}
		return cmp.Or(p.err, err)
	}
	return err
}

func (v view) total(mine int) (sum int) {
	for _, n := range fromAll(v, mine) {
		sum += n
	}
	return sum
}

func (v view) anywhere(mine bool) bool { return slices.Contains(fromAll(v, mine), true) }

// distinct returns the numbers that occur on any rank, in order, given those on this one, which it reorders.
func (v view) distinct(mine []float64) []float64 {
	slices.Sort(mine)
	values := slices.Concat(fromAll(v, slices.Compact(mine))...)
	slices.Sort(values)
	return slices.Compact(values)
}

// allSpellings merges the ranks' spellings, in order of appearance. One that
// this rank lacks has a negative firstRow.
func (v view) allSpellings(mine []level) []level {
	if v.peers == nil {
		return mine
	}
	type spelling struct {
		Text  string
		Value float64
		Count int
	}
	sent := make([]spelling, len(mine))
	for k, l := range mine {
		sent[k] = spelling{l.text, l.value, l.count}
	}
	var merged []level
	places := map[string]int{}
	for _, s := range slices.Concat(fromAll(v, sent)...) {
		if k, known := places[s.Text]; known {
			merged[k].count += s.Count
		} else {
			places[s.Text] = len(merged)
			merged = append(merged, level{text: s.Text, value: s.Value, count: s.Count, order: len(merged), firstRow: -1})
		}
	}
	for _, l := range mine {
		merged[places[l.text]].firstRow = l.firstRow
	}
	return merged
}
