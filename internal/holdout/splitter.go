// Package holdout decides which of a dataset's rows are held out: by folds, as one share, or by a draw.
package holdout

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/internal/dataset"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/validate"
)

// Options say how to split.
type Options struct {
	Scheme validate.Scheme // with its column of times found
	Seed   uint64
	Metric validate.Metric // that is to score the held-out rows, if one was given
}

// A Splitter has gathered, once, all that the splits depend on: strata, groups, times and copies.
// So every rank makes the same splits, and keeps its own part of each.
type Splitter struct {
	Options
	Set *dataset.Set
	// Repeats counts the rows that are copies of an earlier one, and so are held out with it.
	Repeats int
	// Revised says that the first release held out other rows. [Splitter.Folds] may set it too.
	Revised bool

	rows validate.Rows // of all the ranks or, if those are too many to gather, of this one
}

// New gathers what the scheme needs to know of the rows.
func New(ctx context.Context, set *dataset.Set, o Options) (s *Splitter, err error) {
	ranks, scheme := set.Share.Ranks, o.Scheme
	if !set.Gathers() {
		o.Seed, ranks = o.Seed+uint64(ranks.Rank()), nil
	}
	strata := cluster.Concat(ranks, set.Strata())
	s = &Splitter{Options: o, Set: set, rows: validate.Rows{Count: len(strata), Strata: strata, Seed: o.Seed}}
	switch {
	case scheme.Deals() && set.Columns.Counts == "": // cases that were counted are never copies
		s.rows.Copies, s.Repeats, err = set.Copies(ctx)
	case scheme.Deals() || !set.Gathers():
	case scheme.Kind == validate.Grouped:
		s.rows.Groups, err = set.Groups(scheme.Column)
	case scheme.Column != "":
		s.rows.Times, err = set.Times(scheme.Column)
	}
	s.rows.Groups, s.rows.Times = cluster.Concat(ranks, s.rows.Groups), cluster.Concat(ranks, s.rows.Times)
	s.Revised = set.Gathers() && (s.rows.Copies != nil || s.rows.Times != nil)
	return s, err
}

// Own keeps this rank's part of a split of all the rows.
func (s *Splitter) Own(split validate.Split) validate.Split {
	return validate.Split{Train: s.Set.Share.Own(split.Train), Test: s.Set.Share.Own(split.Test)}
}

// splitShares applies a scheme to each rank's rows apart, for a set that is too large to gather.
// Every class keeps a row for training, and a share that is too small to split is never held out.
func (s *Splitter) splitShares(scheme validate.Scheme) (_ []validate.Split, overlap float64, _ error) {
	switch {
	case !slices.Contains([]validate.Kind{"", validate.Stratified, validate.HoldOut, validate.Shuffled}, scheme.Kind):
		return nil, 0, s.Set.ErrTooManyToGather(option.Sprintf("%s %s", option.Scheme, scheme.Kind))
	case s.Metric.ComparesClasses():
		return nil, 0, s.Set.ErrTooManyToGather(option.Sprintf("%s %s", option.Metric, s.Metric))
	}
	ranks := s.Set.Share.Ranks
	splits, err := scheme.Split(s.rows)
	count := int(ranks.Max([]float64{float64(len(splits))}))
	if count == 0 {
		return nil, 0, ranks.Agree(cmp.Or(err, errors.New("there are no splits")))
	}
	for len(splits) < count {
		splits = append(splits, validate.Split{Train: lists.UpTo(s.rows.Count), Test: []int{}})
	}
	return splits, ranks.Max([]float64{validate.Overlap(splits)}), nil
}
