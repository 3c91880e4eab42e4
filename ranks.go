package nadir

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

// mostGathered is the most rows whose targets every rank may hold. Up to it, ranks
// make the very splits that one process would. Past it, each splits its own share.
var mostGathered = 5_000_000

// jointly runs work that every rank does in step. All end with the same error, and an interruption reaches them at once.
func jointly[T any](ctx context.Context, t *table.Table, ranks *cluster.Group, work func(context.Context) (T, error)) (T, error) {
	return guarded(ctx, t, ranks, func(ctx context.Context) (T, error) {
		ctx, stop := ranks.Watch(ctx)
		defer stop()
		result, err := work(ctx)
		return result, ranks.Agree(err)
	})
}

// across returns a view of one rank's rows whose levels, classes and kinds of column are those of all the ranks'.
func across(ranks *cluster.Group, t *table.Table) *table.Table {
	if ranks == nil {
		return t
	}
	return t.Across(context.Background(), func(_ context.Context, mine []byte) ([][]byte, error) { return ranks.Gather(mine), nil })
}

// distinct returns, in order, the values that occur on any rank. It reorders mine.
func distinct[T int | float64](ranks *cluster.Group, mine []T) []T {
	slices.Sort(mine)
	all := cluster.Concat(ranks, slices.Compact(mine))
	slices.Sort(all)
	return slices.Compact(all)
}

// gathers reports whether the rows are in one process, or few enough for each rank to know every one's target.
func (t *task) gathers() bool { return t.share.Ranks == nil || t.share.Total <= mostGathered }

func (t *task) errTooManyToGather(what option.Text) error {
	return option.Errorf("%s needs every row's target on every rank, and %d rows are past the limit of %d for that",
		what, t.share.Total, mostGathered)
}

// own keeps this rank's part of a split of all the ranks' rows.
func own(share cluster.Share, split validate.Split) validate.Split {
	return validate.Split{Train: share.Own(split.Train), Test: share.Own(split.Test)}
}

// splitShares applies a scheme to each rank's rows apart. Every class keeps a
// row for training, and a share that is too small to split is never held out.
func (t *task) splitShares(ctx context.Context, scheme validate.Scheme) ([]validate.Split, error) {
	switch {
	case !slices.Contains([]validate.Kind{"", validate.Stratified, validate.HoldOut, validate.Shuffled}, scheme.Kind):
		return nil, t.errTooManyToGather(option.Sprintf("%s %s", option.Scheme, scheme.Kind))
	case t.options.Metric == validate.AUC:
		return nil, t.errTooManyToGather(option.Sprintf("%s auc", option.Metric))
	}
	ranks := t.share.Ranks
	copies, err := t.copies(ctx, nil)
	if err := ranks.Agree(err); err != nil {
		return nil, err
	}
	splits, err := scheme.Split(validate.Rows{Count: t.share.Rows, Strata: t.strata(), Copies: copies, Seed: t.options.Seed + uint64(ranks.Rank())})
	count := slices.Max(cluster.Concat(ranks, []int{len(splits)}))
	if count == 0 {
		return nil, ranks.Agree(cmp.Or(err, errors.New("there are no splits")))
	}
	for len(splits) < count {
		all := validate.Split{Train: make([]int, t.share.Rows), Test: []int{}}
		for row := range all.Train {
			all.Train[row] = row
		}
		splits = append(splits, all)
	}
	return splits, nil
}

// gathered returns the predictions of all the ranks' rows.
func gathered(ranks *cluster.Group, p validate.Predictions) validate.Predictions {
	p.Values, p.Logs = cluster.Concat(ranks, p.Values), cluster.Concat(ranks, p.Logs)
	p.Y, p.Weights = cluster.Concat(ranks, p.Y), cluster.Concat(ranks, p.Weights)
	return p
}

// scoreAcross scores all the ranks' predictions, given this one's.
func scoreAcross(ranks *cluster.Group, p validate.Predictions, metrics ...validate.Metric) validate.Scores {
	if ranks == nil || slices.ContainsFunc(metrics, isNoMean) {
		return gathered(ranks, p).Score(metrics...)
	}
	weight := float64(len(p.Y))
	if p.Weights != nil {
		weight = floats.Sum(p.Weights)
	}
	scores, sums := validate.Scores{}, make([]float64, len(metrics))
	share := weight / ranks.Total(weight)
	for i, metric := range metrics {
		if metric == validate.RMSE {
			metric = validate.MSE
		}
		if weight > 0 {
			sums[i] = share * p.Score(metric)[metric]
		}
	}
	ranks.Sum(sums)
	for i, metric := range metrics {
		if scores[metric] = sums[i]; metric == validate.RMSE {
			scores[metric] = math.Sqrt(sums[i])
		}
	}
	return scores
}

// isNoMean reports whether a metric cannot be had from those of the ranks' shares.
func isNoMean(metric validate.Metric) bool { return metric == validate.AUC || metric == validate.R2 }

// pick returns a value for each of some rows, which are numbered among all the
// ranks'. Mine has those of the rows that this rank holds, in the same order.
func pick(share cluster.Share, rows []int, mine []float64) []float64 {
	values := make([]float64, len(rows))
	for i, row := range rows {
		if _, held := share.Find(row); held {
			values[i], mine = mine[0], mine[1:]
		}
	}
	share.Ranks.Sum(values)
	return values
}

// loadCheckpoint gives every rank what rank 0 finds. Only that one saves, so the others need no store.
func loadCheckpoint(ranks *cluster.Group, store CheckpointStore) (saved []byte, err error) {
	if ranks.Rank() == 0 {
		saved, err = store.Load()
	}
	return ranks.Gather(saved)[0], ranks.Agree(err)
}
