package validate

import (
	"cmp"
	"context"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// A Fold is a learner at work on one [Split].
type Fold struct {
	// Weight is the total weight of the held-out rows.
	Weight float64
	// Score fits under a penalty and scores the held-out rows. One fold's calls
	// never overlap and come for neighbouring penalties, so each can start from the last.
	Score func(ctx context.Context, penalty float64) (Scores, error)
	// Glance, if set, is a quick and rough Score. It only tells whether a penalty is worth scoring.
	Glance func(ctx context.Context, penalty float64) (Scores, error)
	// InTurn says that no fold may be scored beside this one, as when each is the joint work of several processes.
	InTurn bool
}

// inTurn is [kernel.Parallel] with one task at a time, in order.
func inTurn(_ context.Context, n int, task func(i int)) {
	for i := range n {
		task(i)
	}
}

// Run scores the folds under one penalty, in parallel.
func Run(ctx context.Context, folds []Fold, penalty float64) (Estimates, error) {
	scores, weights, errs := make([]Scores, len(folds)), make([]float64, len(folds)), make([]error, len(folds))
	each := kernel.Parallel
	if slices.ContainsFunc(folds, func(f Fold) bool { return f.InTurn }) {
		each = inTurn
	}
	each(ctx, len(folds), func(i int) {
		if weights[i], errs[i] = folds[i].Weight, ctx.Err(); errs[i] == nil {
			scores[i], errs[i] = folds[i].Score(ctx, penalty)
		}
	})
	if err := cmp.Or(errs...); err != nil || len(folds) == 0 {
		return nil, err
	}
	return combine(scores, weights), nil
}
