package holdout

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nadir/nadir/internal/dataset"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/validate"
)

// Folds returns the splits that choose a penalty, in the rows that this process holds, and their
// [validate.Overlap]. See [WithFolds] for k.
func (s *Splitter) Folds(k int) (splits []validate.Split, overlap float64, err error) {
	scheme := WithFolds(s.Scheme, k, s.Set)
	if !s.Set.Gathers() {
		return s.splitShares(scheme)
	}
	// A split that holds out a share of the rows could be left with one class, and there may be no other split.
	rows, lone := s.rows, false
	if scheme.Kind != validate.HoldOut && scheme.Kind != validate.Shuffled {
		rows, lone = s.withLoneClassesDealt()
	}
	if splits, err = split(scheme, rows); err != nil {
		return nil, 0, err
	}
	// Every split keeps its fit from one penalty to the next.
	const mostSplits, mostRows = 10_000, 10_000_000
	if len(splits) > mostSplits || len(splits) > 100 && len(splits)*rows.Count > mostRows {
		return nil, 0, fmt.Errorf("%d splits of %d rows are too many to choose a penalty by: "+
			"the limits are %d splits, and %d for splits times rows", len(splits), rows.Count, mostSplits, mostRows)
	}
	s.Revised = s.Revised || lone || s.Set.WholeWeights()
	return lists.Map(splits, s.Own), validate.Overlap(splits), nil
}

// Outer returns the splits of a cross-validation of the whole fit, in all the rows. The set must gather.
func (s *Splitter) Outer(scheme validate.Scheme) ([]validate.Split, error) {
	rows, _ := s.withLoneClassesDealt()
	return split(scheme, rows)
}

// Inner returns the scheme for a fit to the training rows of an outer split. It keeps to any groups or time order.
func (s *Splitter) Inner(outer validate.Split) validate.Scheme {
	times := kernel.Pick(s.rows.Times, outer.Train)
	if s.Scheme.Deals() || times != nil && slices.Min(times) == slices.Max(times) { // one time has no order to keep
		return validate.Scheme{}
	}
	return validate.Scheme{Kind: s.Scheme.Kind, Column: s.Scheme.Column}
}

// LeavesOneOut reports whether each row makes a split of its own.
func (s *Splitter) LeavesOneOut() bool {
	return s.Scheme.LeavesOneOut() && s.rows.Count > 1 && s.rows.Copies == nil
}

// withLoneClassesDealt moves a row that is alone in its class, but for its copies, into the stratum of the commonest.
// Otherwise it would never be held out, and the score would flatter. It reports whether there was such a row.
func (s *Splitter) withLoneClassesDealt() (rows validate.Rows, found bool) {
	rows = s.rows
	if s.Set.Classes == nil {
		return rows, false
	}
	sizes, originals := make([]int, len(s.Set.Classes)), 0
	for row, class := range rows.Strata {
		if rows.Copies == nil || rows.Copies[row] == originals { // they are numbered in order
			sizes[class]++
			originals++
		}
	}
	if !slices.Contains(sizes, 1) {
		return rows, false
	}
	commonest := slices.Index(sizes, slices.Max(sizes))
	rows.Strata = lists.Map(rows.Strata, func(class int) int {
		if sizes[class] == 1 {
			return commonest
		}
		return class
	})
	return rows, true
}

// split is [validate.Scheme.Split] with the scheme named in its error.
func split(scheme validate.Scheme, rows validate.Rows) ([]validate.Split, error) {
	splits, err := scheme.Split(rows)
	if err != nil {
		return nil, fmt.Errorf("cannot validate by %s: %w", scheme, err)
	}
	return splits, nil
}

// WithFolds gives a scheme that needs a K the given one or, if that is zero, the default for a set.
func WithFolds(scheme validate.Scheme, folds int, set *dataset.Set) validate.Scheme {
	switch scheme.Kind {
	case "", validate.Stratified, validate.Plain, validate.Grouped:
		scheme.Count = cmp.Or(scheme.Count, folds, defaultFolds(set))
	case validate.TimeOrdered:
		scheme.Count = cmp.Or(scheme.Count, folds)
	default:
	}
	return scheme
}

// defaultFolds falls as the data grows, since each fold costs more and tells more.
func defaultFolds(set *dataset.Set) int {
	switch size := set.Share.Total * max(len(set.Classes)-1, 1); {
	case size <= 50_000:
		return 10
	case size <= 500_000:
		return 5
	default:
		return 3
	}
}

// Large reports whether a set is worth some economy in validation.
func Large(set *dataset.Set) bool { return defaultFolds(set) < 10 }
