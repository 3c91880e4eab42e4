package tune

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/nadir/nadir/internal/holdout"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/validate"
)

// Limits on a sample, far beyond what a picture can show.
const (
	mostSplits = 10
	enoughRows = 20_000
	mostScores = 4_000_000 // rows times classes
)

// A Sample is held-out predictions of some of the rows.
type Sample struct {
	Predictions            validate.Predictions
	Scheme                 validate.Scheme
	Splits, Fitted, Failed int
}

// Sample predicts rows by a few splits that hold no row out twice, or only by the last of them, until it
// has enough. Folds is as in [Options]. Progress hears of each split as it begins. The set must not be shared.
func (o *Outer) Sample(ctx context.Context, folds int, lastOnly bool, progress func(done int)) (s Sample, err error) {
	s.Scheme = o.Splitter.Scheme
	if s.Scheme.Kind == validate.Exhaustive || s.Scheme.Kind == validate.Shuffled {
		s.Scheme = validate.Scheme{}
	}
	s.Scheme = holdout.WithFolds(s.Scheme, folds, o.whole)
	s.Scheme.Kind, s.Scheme.Count = cmp.Or(s.Scheme.Kind, validate.Stratified), min(s.Scheme.Count, mostSplits)
	splits, err := o.Splitter.Outer(s.Scheme)
	if err != nil {
		return s, err
	}
	s.Splits = len(splits)
	slices.Reverse(splits) // in time order the last are the most like a fit to all the rows
	if lastOnly {
		splits = splits[:1]
	}
	all, room := &s.Predictions, mostScores/max(len(o.whole.Classes), 1)
	all.UnitDeviance = o.whole.Kind().Deviance
	for i := 0; i < len(splits) && len(all.Y) < min(enoughRows, room); i++ {
		progress(i)
		p, err := o.predict(ctx, validate.Split{Train: splits[i].Train, Test: someOf(splits[i].Test, room-len(all.Y), o.Splitter.Seed)})
		if errors.Is(err, optimize.ErrNotConverged) {
			s.Failed++
			continue
		} else if err != nil {
			return s, err
		}
		all.Values, all.Logs = append(all.Values, p.Values...), append(all.Logs, p.Logs...)
		all.Y, all.Weights = append(all.Y, p.Y...), append(all.Weights, p.Weights...)
		s.Fitted++
	}
	if s.Fitted == 0 {
		return s, errors.New("no fit to a part of the rows converged")
	}
	return s, nil
}

// someOf returns all the rows, or a random n of them in order.
func someOf(rows []int, n int, seed uint64) []int {
	if len(rows) <= n {
		return rows
	}
	some := kernel.Pick(rows, rand.New(rand.NewPCG(seed, 0)).Perm(len(rows))[:n])
	slices.Sort(some)
	return some
}
