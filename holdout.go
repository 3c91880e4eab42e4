package nadir

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/validate"
)

// holdOut returns a split that tests on about the given share of the rows, and trains on every class.
func (t *task) holdOut(ctx context.Context, share float64) (validate.Split, error) {
	if !(share > 0 && share < 1) {
		return validate.Split{}, fmt.Errorf("the share of the rows to hold out is %v, and it must be between 0 and 1", share)
	}
	if !t.gathers() {
		scheme := t.scheme
		if scheme.Deals() {
			scheme = validate.Scheme{Kind: validate.HoldOut, Fraction: share}
		}
		splits, err := t.splitShares(ctx, scheme)
		return append(splits, validate.Split{})[0], err
	}
	rows, err := t.rowsToSplit(ctx)
	if err != nil {
		return validate.Split{}, err
	}
	splits, err := t.candidates(rows, share)
	for _, split := range splits {
		if err == nil && len(present(rows.Strata, split.Train)) == len(present(rows.Strata, slices.Concat(split.Train, split.Test))) {
			return own(t.share, split), nil
		}
	}
	return validate.Split{}, cmp.Or(err, option.Errorf("holding out %v of the rows by %s %s leaves a class out of training",
		share, option.Scheme, t.scheme.Kind))
}

// candidates returns some splits that each hold out about a share of the rows, as the scheme would have it.
func (t *task) candidates(rows validate.Rows, share float64) ([]validate.Split, error) {
	switch scheme := t.scheme; scheme.Kind {
	case validate.TimeOrdered:
		columns := slices.DeleteFunc([]string{scheme.Column}, func(name string) bool { return name == "" })
		t.model.remark(TimeOrder, columns, "The rows held out are the last in the order of %s.", cmp.Or(scheme.Column, "the rows"))
		latest, err := rows.Latest(share)
		return []validate.Split{latest}, err
	case validate.Grouped:
		const mostFolds = 100
		scheme.Count = int(math.Round(min(1/min(share, 1-share), mostFolds)))
		splits, err := split(scheme, rows)
		for i := 0; i < len(splits) && share > 0.5; i++ {
			splits[i].Train, splits[i].Test = splits[i].Test, splits[i].Train
		}
		return splits, err
	default:
		return validate.Scheme{Kind: validate.HoldOut, Fraction: share}.Split(rows)
	}
}

// stoppedEarly records the rows that were held out to stop the training, and reports whether the model cannot have seen them.
func (t *task) stoppedEarly(held int, draw *Draw) (unseen bool) {
	training := &t.model.training
	if training.EarlyStop = (&EarlyStop{Rows: held, Draw: draw}); t.options.cut == 0 { // or else other pieces of those rows were used
		training.Rows -= held
	}
	if unseen = t.options.Init == nil || draw != nil; !unseen {
		t.model.remark(SeenRows, nil,
			"The saved model may have seen the rows that are held out, so they give no score, and may have stopped the training too soon.")
	}
	return unseen
}
