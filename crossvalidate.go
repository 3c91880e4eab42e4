package nadir

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

// A CrossValidation is how well [Fit] does on rows that it has not seen.
type CrossValidation struct {
	Family  linear.Family
	Target  string
	Classes []string
	Rows    int // that were split
	Skipped Skipped

	Remarks []Remark // on copies of rows, and columns that give away the target

	Scheme  validate.Scheme // as given, with its column of times found
	Splits  int
	Metrics []validate.Metric // the keys of Scores, in the order to read them
	Scores  validate.Estimates

	// L1 and L2 are the least and the greatest of the splits' penalties.
	L1, L2 [2]float64
	// Chosen says that each split chose its penalty.
	Chosen bool
	// Lacking counts the splits whose training rows lacked a class.
	Lacking int
	// Unfitted counts the splits that predicted their classes' shares, because
	// they had one class, or no way to hold rows out and keep two.
	Unfitted int
}

// CrossValidate estimates how well [Fit] with these options does on new rows.
// It splits t by the options' Scheme and calls Fit on each training set, so the
// encoding, scales and penalty owe nothing to the rows that score them. Only the
// kind of model, its classes and which columns are categories are the whole table's.
//
// If the scheme is grouped or in time order, so is the choice of each penalty.
// A class that n training rows lack gets the probability 1/(n + classes).
func CrossValidate(ctx context.Context, t *table.Table, o Options) (*CrossValidation, error) {
	return jointly(ctx, t, o.Ranks, func(ctx context.Context) (*CrossValidation, error) { return crossValidate(ctx, t, o) })
}

func crossValidate(ctx context.Context, t *table.Table, o Options) (*CrossValidation, error) {
	c, err := newCrossValidator(ctx, t, o)
	if err != nil {
		return nil, err
	}
	splits, learn, err := c.plan(ctx)
	if err != nil {
		return nil, err
	}
	c.result.Splits, c.result.Remarks = len(splits), append(c.whole.leaks(ctx), c.whole.model.remarks...)
	if c.result.Scores, err = crossValidateOn(o.Ranks)(ctx, learn, splits, c.result.Metrics...); err != nil {
		return nil, err
	}
	return &c.result, nil
}

type crossValidator struct {
	whole  *task
	scored *task                // its rows and any others that can be scored, cut into the pieces that are dealt
	rows   validate.Rows        // those of all the ranks
	truth  validate.Predictions // of the same, with no values
	inner  Options

	lock   sync.Mutex // for the rest
	result CrossValidation
	done   int
}

func newCrossValidator(ctx context.Context, t *table.Table, o Options) (*crossValidator, error) {
	t, o.Init = t.WithContext(ctx), nil // a saved model may have seen the rows that a split holds out
	whole, err := newTask(t, o)
	if err != nil {
		return nil, err
	}
	if err := whole.checkMetric(); err != nil {
		return nil, err
	}
	if !whole.gathers() {
		return nil, whole.errTooManyToGather(option.Sprintf("%s", option.CrossValidate))
	}
	m := whole.model
	c := &crossValidator{whole: whole, inner: whole.splitOptions(), result: CrossValidation{
		Family: m.family, Target: m.target, Classes: m.classes, Scheme: whole.scheme,
		Metrics: putFirst(o.Metric, m.allMetrics()),
		L1:      [2]float64{math.Inf(1), 0}, L2: [2]float64{math.Inf(1), 0},
		Skipped: Skipped{NoTarget: m.training.Skipped.NoTarget, ZeroWeight: m.training.Skipped.ZeroWeight},
	}}
	if c.scored, err = whole.withIncomplete(across(o.Ranks, t)); err != nil {
		return nil, err
	}
	c.result.Rows = c.scored.share.Total
	if c.scored, err = c.scored.inPieces(ctx); err != nil {
		return nil, err
	}
	if c.rows, err = c.scored.rowsToSplit(ctx); err != nil {
		return nil, err
	}
	c.scored.dealLoneClasses(c.rows)
	c.inner.cut, c.truth = c.scored.options.cut, gathered(o.Ranks, validate.Predictions{Y: c.scored.data.Y, Weights: c.scored.weights})
	return c, nil
}

// withIncomplete returns the task with the rows that an unpenalised fit skips, since they can still be scored.
func (t *task) withIncomplete(all *table.Table) (_ *task, err error) {
	if t.model.training.Skipped.Incomplete == 0 {
		return t, nil
	}
	more, ranks := *t, t.options.Ranks
	if more.table, _, err = t.model.usableRows(all, ranks); err != nil {
		return nil, err
	}
	more.data, _, err = t.model.labelled(more.table)
	more.counts, _ = numbersIn(more.table, t.model.counts)
	more.data.Ranks, more.weights, more.share = ranks, more.data.Weights, ranks.Share(more.table.Rows())
	return &more, ranks.Agree(err)
}

// plan returns the splits, and the learner for them.
func (c *crossValidator) plan(ctx context.Context) ([]validate.Split, validate.Learner, error) {
	t, o, rows := c.scored, c.whole.options, c.rows.Count
	closed := t.scheme.LeavesOneOut() && t.ridge() && o.L2 != nil && t.model.training.Skipped.Incomplete == 0
	if !closed || rows < 2 || c.rows.Copies != nil {
		splits, err := split(c.whole.withFolds(t.scheme, 0), c.rows)
		return splits, c.learn, err
	}
	residuals, err := (&closedForm{data: t.data, options: t.linear}).at(ctx, *o.L2)
	c.result.L1, c.result.L2 = [2]float64{}, [2]float64{*o.L2, *o.L2}
	alone := t.aloneInALevel()
	return singleRows(rows), func(ctx context.Context, split validate.Split) (validate.Predictions, error) {
		row := split.Test[0]
		if math.IsNaN(residuals[row]) || slices.Contains(alone, row) {
			return c.learn(ctx, allBut(row, rows))
		}
		return c.beside([]float64{c.truth.Y[row] - residuals[row]}, split.Test), nil
	}, t.model.locate(t.table, err)
}

// beside puts scores beside the truth of their rows.
func (c *crossValidator) beside(scores []float64, rows []int) validate.Predictions {
	return family.Of(c.result.Family).Predictions(scores, kernel.Pick(c.truth.Y, rows), kernel.Pick(c.truth.Weights, rows))
}

func (c *crossValidator) learn(ctx context.Context, split validate.Split) (validate.Predictions, error) {
	first := c.truth.Y[split.Train[0]]
	if c.result.Classes != nil && !slices.ContainsFunc(split.Train, func(row int) bool { return c.truth.Y[row] != first }) {
		return c.byShares(split), nil
	}
	mine, ranks := own(c.scored.share, split), c.scored.share.Ranks
	rows, release := c.scored.table.Borrow()
	defer release()
	train := rows.Select(mine.Train)
	o := c.inner.applicableTo(train)
	if times := kernel.Pick(c.rows.Times, split.Train); times != nil && slices.Min(times) == slices.Max(times) {
		o.Scheme = validate.Scheme{} // rows of one time have no order to keep
	}
	model, err := Fit(ctx, train, o)
	if c.result.Classes != nil && errors.Is(err, errNothingToChooseBy) {
		return c.byShares(split), nil
	}
	if err != nil {
		return validate.Predictions{}, err
	}
	scores, err := model.scores(ctx, rows.Select(mine.Test))
	if err := ranks.Agree(err); err != nil {
		return validate.Predictions{}, err
	}
	scores = cluster.Concat(ranks, scores)
	c.record(model, len(model.classes))
	if c.result.Classes != nil {
		scores = c.whole.model.overAllClasses(scores, c.placesOf(model.classes, split.Train), len(split.Train))
	}
	return c.beside(scores, split.Test), nil
}

// byShares predicts as the largest penalty would: each class by its share of the training rows.
func (c *crossValidator) byShares(split validate.Split) validate.Predictions {
	train, totals := c.beside(nil, split.Train), map[int]float64{}
	for i, class := range train.Y {
		weight := 1.0
		if train.Weights != nil {
			weight = train.Weights[i]
		}
		totals[int(class)] += weight
	}
	places := slices.Sorted(maps.Keys(totals))
	c.record(nil, len(places))
	scores := c.whole.model.scoresOfShares(convert(places, func(class int) float64 { return totals[class] }), places, len(split.Train))
	return c.beside(slices.Repeat(scores, len(split.Test)), split.Test)
}

// placesOf finds a split's classes among the whole table's. It goes by the rows,
// since labels are spelled and ordered anew if those that are left are all numbers.
func (c *crossValidator) placesOf(classes []string, train []int) []int {
	places := make([]int, len(classes))
	target, _ := c.scored.table.Select(c.scored.share.Own(train)).Find(c.result.Target) // the fit found it
	for i, class := range cluster.Concat(c.scored.share.Ranks, target.ClassIndices(classes)) {
		if class >= 0 {
			places[class] = int(c.truth.Y[train[i]])
		}
	}
	return places
}

// record notes that a split is done. Its model is nil if it was not fitted.
func (c *crossValidator) record(m *Model, classes int) {
	c.lock.Lock()
	defer c.lock.Unlock()
	r := &c.result
	if classes < len(r.Classes) {
		r.Lacking++
	}
	if m == nil {
		r.Unfitted++
	} else {
		r.L1 = [2]float64{min(r.L1[0], m.training.L1), max(r.L1[1], m.training.L1)}
		r.L2 = [2]float64{min(r.L2[0], m.training.L2), max(r.L2[1], m.training.L2)}
		r.Chosen = m.training.Validation != nil
	}
	if c.done++; c.whole.options.Progress != nil {
		c.whole.options.Progress(fmt.Sprintf("cross-validating: %d of %d splits done", c.done, r.Splits))
	}
}
