package nadir

import (
	"context"
	"slices"

	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/validate"
)

// A fold is a split of this rank's rows, and its part in choosing the penalty.
type fold struct {
	validate.Split
	// classes lists those that the training rows have, if they lack any.
	classes []int
	// learnable says that they have two classes, or under a log link a target above zero.
	learnable bool
	// judges are the held-out rows whose scores choose the penalty, and judged says that some rank has any.
	// They leave out what no penalty could help with: a class that training lacks, and a wild cell.
	judges []int
	judged bool
}

var errNothingToChooseBy = option.Errorf("no split has varied targets to learn from and rows to score; give the penalty with %s or %s",
	option.L2, option.L1)

// folds returns those that choose the penalty, and then score it.
func (t *task) folds(ctx context.Context) ([]fold, error) {
	splits, err := t.splits(ctx)
	if err != nil {
		return nil, err
	}
	strata, ranks := t.strata(), t.options.Ranks
	folds, err := t.withoutOutliers(ctx, convert(splits, func(s validate.Split) fold { return t.newFold(s, strata) }))
	if err != nil {
		return nil, err
	}
	judged := slices.DeleteFunc(slices.Clone(folds), func(f fold) bool { return !f.judged })
	hasAUC := func(f fold) bool { return len(distinct(ranks, present(strata, f.judges))) > 1 }
	switch {
	case len(judged) == 0:
		return nil, errNothingToChooseBy
	case t.options.OneStandardError && len(judged) == 1 && !t.options.scoreOnly:
		return nil, option.Errorf("one split has no standard error, so %s needs another %s",
			option.OneStandardError, option.Scheme)
	case t.options.Metric == validate.AUC && !slices.ContainsFunc(judged, hasAUC):
		return nil, option.Errorf("no split holds out two classes, so none has an AUC; choose another %s or %s",
			option.Metric, option.Scheme)
	}
	return folds, nil
}

func (t *task) newFold(s validate.Split, strata []int) fold {
	f, ranks := fold{Split: s, learnable: true, judges: s.Test}, t.options.Ranks
	switch link := t.model.kind().Link; {
	case link == family.Log:
		f.learnable = ranks.Any(slices.Contains(present(strata, s.Train), 1))
	case link.Classifies():
		known := distinct(ranks, present(strata, s.Train))
		if f.learnable = len(known) > 1; len(known) < len(t.model.classes) {
			f.classes = known
			f.judges = slices.DeleteFunc(slices.Clone(s.Test), func(row int) bool { return !slices.Contains(known, strata[row]) })
		}
	}
	f.judged = f.learnable && ranks.Any(len(f.judges) > 0)
	return f
}
