package nadir

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

// Validating says how to score a model on rows that it has not seen.
type Validating struct {
	// Scheme holds out the rows that choose the penalty or, in [CrossValidate],
	// those that score the whole fit. By default it is stratified K-fold.
	Scheme validate.Scheme
	// Folds is the K that chooses the penalty, unless Scheme gives it. It
	// defaults to 10, or fewer for large data, and to 5 in time order.
	Folds int
	// Metric chooses the penalty. By default it is the model's own loss.
	Metric validate.Metric

	cut       pieceSize // of the rows, which are one split's
	scoreOnly bool      // the model is one split's, and needs no inference
}

// reserved names the columns that validation needs, which are no features.
func (v Validating) reserved() []string {
	if v.Scheme.Kind != validate.Grouped {
		return nil
	}
	return []string{v.Scheme.Column}
}

var errNothingToChooseBy = errors.New("no split has varied targets to learn from and rows to score; give the penalty with Options.L2 or Options.L1")

// splits returns the splits that choose the penalty, in this rank's rows.
func (t *task) splits() ([]validate.Split, error) {
	if err := t.checkMetric(); err != nil {
		return nil, err
	}
	scheme := t.options.Scheme
	if scheme.LeavesOneOut() && t.ridge() && len(t.data.Y) > 1 {
		return singleRows(len(t.data.Y)), nil
	}
	if !t.gathers() {
		return t.splitShares(t.withFolds(scheme, t.options.Folds))
	}
	strata := t.strata()
	splits, err := t.split(t.withFolds(scheme, t.options.Folds), t.table, strata)
	if err != nil {
		return nil, err
	}
	// Every split keeps its fit from one penalty to the next.
	const mostSplits, mostRows = 10_000, 10_000_000
	if len(splits) > mostSplits || len(splits) > 100 && len(splits)*len(strata) > mostRows {
		return nil, fmt.Errorf("%d splits of %d rows are too many to choose a penalty by: the limits are %d splits, and %d for splits times rows",
			len(splits), len(strata), mostSplits, mostRows)
	}
	if splits = t.learnable(splits, strata); len(splits) == 0 {
		return nil, errNothingToChooseBy
	}
	if t.options.OneStandardError && len(splits) == 1 && !t.options.scoreOnly {
		return nil, errors.New("one split has no standard error, so Options.OneStandardError needs another Options.Scheme")
	}
	if t.options.Metric == validate.AUC && !slices.ContainsFunc(splits, func(s validate.Split) bool { return len(present(strata, s.Test)) > 1 }) {
		return nil, errors.New("no split holds out two classes, so none has an AUC; choose another Options.Metric or Options.Scheme")
	}
	return convert(splits, func(s validate.Split) validate.Split { return own(t.share, s) }), nil
}

// split applies a scheme to the rows of a table. The strata and the splits are of all the ranks' rows.
func (t *task) split(scheme validate.Scheme, of *table.Table, strata []int) ([]validate.Split, error) {
	rows := validate.Rows{Count: len(strata), Strata: strata, Seed: t.options.Seed}
	if scheme.Kind == validate.Grouped {
		column, err := of.Find(scheme.Column)
		if err != nil {
			return nil, err
		}
		rows.Groups = column.ClassIndices(column.Classes())
		if row := slices.IndexFunc(rows.Groups, func(group int) bool { return group < 0 }); row >= 0 {
			err = fmt.Errorf("%s, column %s: the group is missing", of.Where(row), column.Name())
		}
		if err := t.options.Ranks.Agree(err); err != nil {
			return nil, err
		}
		rows.Groups = cluster.Concat(t.options.Ranks, rows.Groups)
	}
	splits, err := scheme.Split(rows)
	if err != nil {
		return nil, fmt.Errorf("cannot validate by %s: %w", scheme, err)
	}
	return splits, nil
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

// strata keeps every class in every training set, and for Poisson a count above zero. It has all the ranks' rows.
func (t *task) strata() []int { return cluster.Concat(t.options.Ranks, t.strataOf(t.data.Y)) }

func (t *task) strataOf(targets []float64) []int {
	strata := make([]int, len(targets))
	for row, y := range targets {
		switch {
		case t.model.family.Classifies():
			strata[row] = int(y)
		case t.model.family == linear.Poisson && y > 0:
			strata[row] = 1
		}
	}
	return strata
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

// learnable leaves out what no penalty could help with: the held-out rows of a
// class that training lacks, and the splits that learn from one class or from zero counts.
func (t *task) learnable(splits []validate.Split, strata []int) (kept []validate.Split) {
	for _, split := range splits {
		known := present(strata, split.Train)
		usable := t.model.family != linear.Poisson || slices.Contains(known, 1)
		if t.model.family.Classifies() {
			split.Test = slices.DeleteFunc(split.Test, func(row int) bool { return !slices.Contains(known, strata[row]) })
			usable = len(known) > 1 && len(split.Test) > 0
		}
		if usable {
			kept = append(kept, split)
		}
	}
	return kept
}

// specialize replaces the folds that cannot, or need not, be fitted as they stand.
func (t *task) specialize(folds []validate.Fold, data linear.Data, o linear.Options, splits []validate.Split) []validate.Fold {
	if splits[0].Train == nil {
		return t.inClosedForm(folds, data, o, splits)
	}
	if !t.model.family.Classifies() {
		return folds
	}
	strata := t.strataOf(data.Y)
	classes := int(data.Ranks.Max(data.Y)) + 1
	for i, split := range splits {
		known := distinct(data.Ranks, present(strata, split.Train))
		if len(known) == classes {
			continue
		}
		renumbered := data
		renumbered.Y = convert(strata, func(class int) float64 { return float64(max(slices.Index(known, class), 0)) })
		_, alone := t.learners(renumbered, o, splits[i:i+1])
		folds[i] = alone[0]
	}
	return folds
}
