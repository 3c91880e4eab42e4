package nadir

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/validate"
)

// Validating says how to score a model on rows that it has not seen.
type Validating struct {
	// Scheme holds out the rows that choose the penalty or, in [CrossValidate],
	// those that score the whole fit. By default it is stratified K-fold. Time
	// order is that of the scheme's column, or else of the table's one column of dates, or else of the rows.
	Scheme validate.Scheme
	// Folds is the K that chooses the penalty, unless Scheme gives it. It
	// defaults to 10, or fewer for large data, and to 5 in time order.
	Folds int
	// Metric chooses the penalty. By default it is the model's own loss.
	Metric validate.Metric

	cut       mostPieces // of the rows, which are one split's
	scoreOnly bool       // the model is one split's, and needs no inference
}

// reserved names the columns that validation needs, which are no features.
func (v Validating) reserved() []string {
	if v.Scheme.Kind != validate.Grouped {
		return nil
	}
	return []string{v.Scheme.Column}
}

// splits returns the splits that choose the penalty, in this rank's rows, and notes their overlap.
func (t *task) splits(ctx context.Context) ([]validate.Split, error) {
	if err := t.checkMetric(); err != nil {
		return nil, err
	}
	scheme := t.withFolds(t.scheme, t.options.Folds)
	if !t.gathers() {
		splits, err := t.splitShares(ctx, scheme)
		t.overlap = t.options.Ranks.Max([]float64{validate.Overlap(splits)})
		return splits, err
	}
	rows, err := t.rowsToSplit(ctx)
	if err != nil {
		return nil, err
	}
	if scheme.LeavesOneOut() && t.ridge() && rows.Count > 1 && rows.Copies == nil {
		return singleRows(rows.Count), nil
	}
	// A split that holds out a share of the rows could be left with one class, and there may be no other split.
	lone := scheme.Kind != validate.HoldOut && scheme.Kind != validate.Shuffled && t.dealLoneClasses(rows)
	if t.journal.hasOldSplits() && (lone || t.wholeWeights()) {
		t.journal.dropOldSplits()
	}
	splits, err := split(scheme, rows)
	// Every split keeps its fit from one penalty to the next.
	const mostSplits, mostRows = 10_000, 10_000_000
	if len(splits) > mostSplits || len(splits) > 100 && len(splits)*rows.Count > mostRows {
		return nil, fmt.Errorf("%d splits of %d rows are too many to choose a penalty by: the limits are %d splits, and %d for splits times rows",
			len(splits), rows.Count, mostSplits, mostRows)
	}
	t.overlap = validate.Overlap(splits)
	return convert(splits, func(s validate.Split) validate.Split { return own(t.share, s) }), err
}

func (t *task) wholeWeights() bool {
	return t.model.weights != "" && !t.options.Ranks.Any(slices.ContainsFunc(t.weights, func(w float64) bool { return w != math.Trunc(w) }))
}

// withFolds gives a scheme that needs a K the given one, or else the default.
func (t *task) withFolds(scheme validate.Scheme, folds int) validate.Scheme {
	switch scheme.Kind {
	case "", validate.Stratified, validate.Plain, validate.Grouped:
		scheme.Count = cmp.Or(scheme.Count, folds, t.defaultFolds())
	case validate.TimeOrdered:
		scheme.Count = cmp.Or(scheme.Count, folds)
	default:
	}
	return scheme
}

// defaultFolds falls as the data grows, since each fold costs more and tells more.
func (t *task) defaultFolds() int {
	switch size := t.share.Total * max(len(t.model.classes)-1, 1); {
	case size <= 50_000:
		return 10
	case size <= 500_000:
		return 5
	default:
		return 3
	}
}

// large reports whether the data is worth some economy in validation.
func (t *task) large() bool { return t.defaultFolds() < 10 }
