package validate

import (
	"cmp"
	"context"
	"math"

	"github.com/nadir/nadir/internal/kernel"
)

// A Fold is a learner at work on one [Split].
type Fold struct {
	// Weight is the total weight of the held-out rows.
	Weight float64
	// Score fits under a penalty and scores the held-out rows. One fold's calls
	// never overlap and come for neighbouring penalties, so each can start from the last.
	Score func(ctx context.Context, penalty float64) (Scores, error)
}

// An Estimate is a metric's mean over the folds and the standard error of that mean.
type Estimate struct {
	Mean   float64 `json:"mean"`
	StdErr float64 `json:"stderr"`
}

// Estimates holds an Estimate for each of some metrics.
type Estimates map[Metric]Estimate

// Run scores the folds under one penalty, in parallel.
func Run(ctx context.Context, folds []Fold, penalty float64) (Estimates, error) {
	scores, errs := make([]Scores, len(folds)), make([]error, len(folds))
	kernel.Parallel(len(folds), func(i int) { scores[i], errs[i] = folds[i].Score(ctx, penalty) })
	if err := cmp.Or(errs...); err != nil || len(folds) == 0 {
		return nil, err
	}
	estimates := Estimates{}
	for metric := range scores[0] {
		var e Estimate
		total := 0.0
		for i, fold := range folds { // a running mean is exact for equal scores
			total += fold.Weight
			e.Mean += fold.Weight / total * (scores[i][metric] - e.Mean)
		}
		for i, fold := range folds {
			e.StdErr = math.Hypot(e.StdErr, (scores[i][metric]-e.Mean)*math.Sqrt(fold.Weight/total/float64(len(folds)-1)))
		}
		estimates[metric] = e
	}
	return estimates, nil
}
