package nadir

import (
	"context"
	"fmt"
	"slices"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/screen"
	"github.com/nadir/nadir/validate"
)

// rowsToSplit returns what the task's scheme needs to know of all the ranks' rows.
func (t *task) rowsToSplit(ctx context.Context) (rows validate.Rows, err error) {
	ranks := t.options.Ranks
	rows = validate.Rows{Count: t.share.Total, Strata: cluster.Concat(ranks, t.strata()), Seed: t.options.Seed}
	switch {
	case t.scheme.Deals():
		rows.Copies, err = t.copies(ctx, ranks)
	case t.scheme.Kind == validate.Grouped:
		rows.Groups, err = t.groups()
		rows.Groups, err = cluster.Concat(ranks, rows.Groups), ranks.Agree(err)
	case t.scheme.Column != "":
		rows.Times, err = t.table.Times(t.scheme.Column)
		rows.Times, err = cluster.Concat(ranks, rows.Times), ranks.Agree(err)
	}
	if rows.Copies != nil || rows.Times != nil {
		t.journal.dropOldSplits()
	}
	return rows, err
}

// strata are the classes of this rank's rows, or under a log link whether the target is above zero.
func (t *task) strata() []int {
	strata, link := make([]int, len(t.data.Y)), t.model.kind().Link
	for row, y := range t.data.Y {
		switch {
		case link.Classifies():
			strata[row] = int(y)
		case link == family.Log && y > 0:
			strata[row] = 1
		}
	}
	return strata
}

func (t *task) groups() ([]int, error) {
	column, err := t.table.Find(t.scheme.Column)
	if err != nil {
		return nil, err
	}
	groups := column.ClassIndices(column.Classes())
	if row := slices.IndexFunc(groups, func(group int) bool { return group < 0 }); row >= 0 {
		return nil, fmt.Errorf("%s, column %s: the group is missing", t.table.Where(row), column.Name())
	}
	return groups, nil
}

// copies finds the copies among the rows of some ranks, and remarks on them. Cases that were counted are never copies.
func (t *task) copies(ctx context.Context, among *cluster.Group) ([]int, error) {
	if t.model.counts != "" {
		return nil, nil
	}
	rows := t.screened()
	rows.Ranks = among
	copies, repeats, err := rows.Copies(ctx)
	if among != t.options.Ranks {
		repeats = t.options.Ranks.Count(repeats)
	}
	if repeats > 0 {
		t.model.remark(Copies, nil,
			"Rows that are copies of an earlier one (%d) are held out with it, so that no fit is scored on a row that it saw.", repeats)
	}
	return copies, err
}

func (t *task) screened() screen.Rows {
	rows := screen.Rows{X: t.data.X, Y: t.data.Y, Amounts: t.model.classes == nil, Ranks: t.options.Ranks}
	for column, field := range t.model.encoding.Fields {
		rows.Columns = append(rows.Columns, slices.Repeat([]int{column}, widthOf(field))...)
	}
	return rows
}

// dealLoneClasses moves a row that is alone in its class, but for its copies, into the stratum of the commonest.
// Otherwise it would never be held out, and the score would flatter. It reports whether there was such a row.
func (t *task) dealLoneClasses(rows validate.Rows) (found bool) {
	if t.model.classes == nil {
		return false
	}
	sizes, originals := make([]int, len(t.model.classes)), 0
	for row, class := range rows.Strata {
		if rows.Copies == nil || rows.Copies[row] == originals { // they are numbered in order
			sizes[class]++
			originals++
		}
	}
	commonest := slices.Index(sizes, slices.Max(sizes))
	for row, class := range rows.Strata {
		if sizes[class] == 1 {
			rows.Strata[row], found = commonest, true
		}
	}
	return found
}

// split is [validate.Scheme.Split] with the scheme named in its error.
func split(scheme validate.Scheme, rows validate.Rows) ([]validate.Split, error) {
	splits, err := scheme.Split(rows)
	if err != nil {
		return nil, fmt.Errorf("cannot validate by %s: %w", scheme, err)
	}
	return splits, nil
}

// present lists, in order, the strata that some of the rows are in.
func present(strata, rows []int) []int {
	var found []int
	for _, row := range rows {
		if at, seen := slices.BinarySearch(found, strata[row]); !seen {
			found = slices.Insert(found, at, strata[row])
		}
	}
	return found
}
