package tune

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/nadir/nadir/internal/dataset"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/holdout"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/memory"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/validate"
)

// A fold is a split, and its part in choosing the penalty.
type fold struct {
	validate.Split
	// classes lists those that the training rows have, if they lack any.
	classes []int
	// learnable says that they have two classes, or under a log link a target above zero.
	learnable bool
	// judged are the held-out rows whose scores choose the penalty. They leave out
	// what no penalty could help with: a class that training lacks, and an outlier.
	judged []int
	weight float64 // of those
}

// judges reports whether the fold has a say in the choice.
func (f fold) judges() bool { return f.learnable && f.weight > 0 }

var errNothingToChooseBy = option.Errorf(
	"no split has varied targets to learn from and rows to score; give the penalty with %s or %s", option.L2, option.L1)

func (s *search) makeFolds(ctx context.Context, splitter *holdout.Splitter) (err error) {
	var splits []validate.Split
	s.runner.InTurn = s.set.Shared()
	s.closed = splitter.LeavesOneOut() && s.Mix == 0 && hasClosedForm(s.set, s.Linear)
	if s.closed { // which needs no list of the training rows
		splits = lists.Map(lists.UpTo(s.set.Share.Rows), func(row int) validate.Split { return validate.Split{Test: []int{row}} })
	} else if splits, s.runner.Overlap, err = s.splits(splitter); err != nil {
		return err
	}
	if err := s.checkRoomToScore(splits); err != nil {
		return err
	}
	if splitter.Revised {
		s.Journal.DropOldSplits()
	}
	s.folds = lists.Map(splits, s.newFold)
	if err := s.excuseOutliers(ctx); err != nil {
		return err
	}
	judges := lists.Filter(s.folds, fold.judges)
	hasTwo := func(f fold) bool { return len(s.set.StrataOf(f.judged)) > 1 }
	switch {
	case len(judges) == 0:
		return errNothingToChooseBy
	case s.OneStandardError && len(judges) == 1 && !s.Nested:
		return option.Errorf("one split has no standard error, so %s needs another %s", option.OneStandardError, option.Scheme)
	case s.metrics[0].ComparesClasses() && !slices.ContainsFunc(judges, hasTwo):
		return option.Errorf("no split holds out two classes, so none has an %s; choose another %s or %s",
			s.metrics[0].Name(), option.Metric, option.Scheme)
	}
	return nil
}

// checkRoomToScore refuses at once a search that would run out of memory at its end. A fit to
// many classes may keep nothing for each row, but a held-out row's scores are all held.
func (s *search) checkRoomToScore(splits []validate.Split) error {
	const copies = 3 // the scores, their odds, and those of the last penalty until they are collected
	rows, classes := slices.Max(lists.Map(splits, func(split validate.Split) int { return len(split.Test) })), len(s.set.Classes)
	work := fmt.Sprintf("scoring %d held-out rows in %d classes", rows, classes)
	return s.set.Agree(memory.Check(work, 8*copies*float64(rows*classes)))
}

func (s *search) newFold(split validate.Split) fold {
	f := fold{Split: split, learnable: true, judged: split.Test}
	switch link := s.set.Kind().Link; {
	case link == family.Log:
		f.learnable = slices.Contains(s.set.StrataOf(split.Train), 1)
	case link.Classifies():
		known := s.set.StrataOf(split.Train)
		f.learnable = len(known) > 1
		if len(known) < len(s.set.Classes) {
			f.classes = known
			f.judged = lists.Filter(split.Test, func(row int) bool { return slices.Contains(known, int(s.set.Data.Y[row])) })
		}
	}
	f.weight = s.set.Weight(f.judged)
	return f
}

// excuseOutliers keeps rows with a wild cell out of the scores that choose the penalty, if others are left.
// The one fold that had not seen the cell would extrapolate to it, and its loss alone would choose no fit at
// all, though the final model does see it.
func (s *search) excuseOutliers(ctx context.Context) error {
	outliers, err := s.set.Screen().Outliers(ctx, s.set.Table)
	if outliers.Count == 0 {
		return err
	}
	without := lists.Map(s.folds, func(f fold) fold {
		f.judged = lists.Filter(f.judged, func(row int) bool { return !outliers.Rows[row] })
		f.weight = s.set.Weight(f.judged)
		return f
	})
	if slices.ContainsFunc(without, fold.judges) {
		s.folds, s.choice.Outliers = without, outliers
	}
	return nil
}

// Where the fit to a fold may stop.
const (
	// FoldTol is a gap far finer than held-out scores can tell.
	FoldTol = 1e-6
	// lassoTol replaces it for prox-newton under L1 alone, where the gap is in proportion to the error and
	// not to its square: it is like mistaking the penalty by this share. Other solvers would stop as soon as
	// the objective itself was that close, which shows in the scores.
	lassoTol = 2e-3
	// foldChange is a relative change in the objective that ends a fit sooner, where proving its
	// gap would take as long again as closing it: under L1, on large data, by the Gram matrix, and for a quantile.
	foldChange = 2e-6
	// dearChange serves under L1 on large data, and with very many classes. On news20 under L1 it takes a third of the time.
	// There and on sector it moves no score near the best by 0.1%.
	dearChange = 1e-4
	// probeChange ends one that is only a [validate.Path.Probe].
	probeChange = 1e-3
)

// Tolerance returns the gap at which the fit to a fold may stop.
func Tolerance(set *dataset.Set, o linear.Options, mix float64) float64 {
	if mix == 1 && !set.Shared() && (isAuto(o) || o.Solver == linear.ProxNewton) {
		return max(o.Settings.Tol, lassoTol)
	}
	return max(o.Settings.Tol, FoldTol)
}

// change returns the change in the objective at which the fit to a fold may stop, or 0 if it must be proven.
func (s *search) change() float64 {
	switch large := holdout.Large(s.set); {
	case !isAuto(s.Linear) || s.closed || s.Mix > 0 && s.set.Shared():
		return 0
	case large && s.Mix > 0 || s.foldsAreDear():
		return dearChange
	case large || s.Mix > 0 || s.byGram || s.set.Kind().Quantile != 0:
		return foldChange
	}
	return 0
}

func isAuto(o linear.Options) bool { return cmp.Or(o.Solver, linear.Auto) == linear.Auto }
