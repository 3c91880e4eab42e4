package nadir

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/linear"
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
	c, err := newCrossValidator(t.WithContext(ctx), o)
	if err != nil {
		return nil, err
	}
	splits, learn, err := c.plan(ctx)
	if err != nil {
		return nil, err
	}
	c.result.Splits = len(splits)
	score := validate.CrossValidate
	if o.Ranks != nil {
		score = validate.CrossValidateInTurn
	}
	if c.result.Scores, err = score(ctx, learn, splits, c.result.Metrics...); err != nil {
		return nil, err
	}
	return &c.result, nil
}

type crossValidator struct {
	whole *task
	table *table.Table         // the rows that can be scored, even if a fit would skip them
	share cluster.Share        // their place among all the ranks'
	truth validate.Predictions // of all the ranks' rows, with no values
	inner Options

	lock   sync.Mutex // for the rest
	result CrossValidation
	done   int
}

func newCrossValidator(t *table.Table, o Options) (*crossValidator, error) {
	whole, err := newTask(t, o)
	if err != nil {
		return nil, err
	}
	if err := whole.checkMetric(); err != nil {
		return nil, err
	}
	if !whole.gathers() {
		return nil, whole.errTooManyToGather("nadir.CrossValidate")
	}
	m := whole.model
	c := &crossValidator{whole: whole, inner: whole.splitOptions(), result: CrossValidation{
		Family: m.family, Target: m.target, Classes: m.classes, Metrics: putFirst(o.Metric, allMetrics(m.family)),
		L1: [2]float64{math.Inf(1), 0}, L2: [2]float64{math.Inf(1), 0},
	}}
	if c.table, c.truth, c.result.Skipped, err = m.truth(across(o.Ranks, t), o.Ranks); err != nil {
		return nil, err
	}
	c.result.Rows = o.Ranks.Count(c.table.Rows())
	if size, _ := whole.pieceSize(); size != 0 {
		rows := size.rows(c.truth.Weights)
		c.truth.Weights = size.share(c.truth.Weights, c.truth.Weights)
		c.table, c.truth, c.inner.cut = c.table.Select(rows), c.beside(nil, rows), size
	}
	c.share, c.truth = o.Ranks.Share(c.table.Rows()), gathered(o.Ranks, c.truth)
	return c, nil
}

// plan returns the splits, and the learner for them.
func (c *crossValidator) plan(ctx context.Context) ([]validate.Split, validate.Learner, error) {
	t, o, rows := c.whole, c.whole.options, c.share.Total
	if !o.Scheme.LeavesOneOut() || !t.ridge() || o.L2 == nil || t.table.Rows() < rows || rows < 2 {
		splits, err := t.split(t.withFolds(o.Scheme, 0), c.table, c.strata())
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

// strata puts a row that is alone in its class with the commonest class, or it
// would never be held out and the score would flatter.
func (c *crossValidator) strata() []int {
	strata := c.whole.strataOf(c.truth.Y)
	if c.result.Classes == nil {
		return strata
	}
	sizes := make([]int, len(c.result.Classes))
	for _, class := range strata {
		sizes[class]++
	}
	commonest := slices.Index(sizes, slices.Max(sizes))
	for row, class := range strata {
		if sizes[class] == 1 {
			strata[row] = commonest
		}
	}
	return strata
}

// beside puts predictions beside the truth of their rows.
func (c *crossValidator) beside(values []float64, rows []int) validate.Predictions {
	p := validate.Predictions{Values: values, Y: convert(rows, func(row int) float64 { return c.truth.Y[row] })}
	if c.truth.Weights != nil {
		p.Weights = convert(rows, func(row int) float64 { return c.truth.Weights[row] })
	}
	return p
}

func (c *crossValidator) learn(ctx context.Context, split validate.Split) (validate.Predictions, error) {
	first := c.truth.Y[split.Train[0]]
	if c.result.Classes != nil && !slices.ContainsFunc(split.Train, func(row int) bool { return c.truth.Y[row] != first }) {
		return c.byShares(split), nil
	}
	mine, ranks := own(c.share, split), c.share.Ranks
	rows, release := c.table.Borrow()
	defer release()
	train := rows.Select(mine.Train)
	model, err := Fit(ctx, train, c.inner.applicableTo(train))
	if c.result.Classes != nil && errors.Is(err, errNothingToChooseBy) {
		return c.byShares(split), nil
	}
	if err != nil {
		return validate.Predictions{}, err
	}
	values, err := model.values(ctx, rows.Select(mine.Test))
	if err := ranks.Agree(err); err != nil {
		return validate.Predictions{}, err
	}
	values = cluster.Concat(ranks, values)
	c.record(model, len(model.classes))
	if c.result.Classes != nil {
		values = c.overAllClasses(values, c.placesOf(model.classes, split.Train), len(split.Train))
	}
	return c.beside(values, split.Test), nil
}

// byShares predicts as the largest penalty would: each class by its share of the training rows.
func (c *crossValidator) byShares(split validate.Split) validate.Predictions {
	train := c.beside(nil, split.Train)
	places := present(c.whole.strataOf(c.truth.Y), split.Train)
	shares := make([]float64, len(places))
	for i, class := range train.Y {
		weight := 1.0
		if train.Weights != nil {
			weight = train.Weights[i]
		}
		shares[slices.Index(places, int(class))] += weight
	}
	floats.Scale(1/floats.Sum(shares), shares)
	c.record(nil, len(places))
	shares = c.overAllClasses(shares, places, len(split.Train))
	if c.result.Family == linear.SVM { // its best constant score is the difference of the shares
		shares = []float64{shares[0] - shares[1], shares[1] - shares[0]}
	}
	return c.beside(slices.Repeat(shares, len(split.Test)), split.Test)
}

// placesOf finds a split's classes among the whole table's. It goes by the rows,
// since labels are spelled and ordered anew if those that are left are all numbers.
func (c *crossValidator) placesOf(classes []string, train []int) []int {
	places := make([]int, len(classes))
	target, _ := c.table.Select(c.share.Own(train)).Find(c.result.Target) // the fit found it
	for i, class := range cluster.Concat(c.share.Ranks, target.ClassIndices(classes)) {
		if class >= 0 {
			places[class] = int(c.truth.Y[train[i]])
		}
	}
	return places
}

// overAllClasses spreads the probabilities of the classes in some places over
// them all. One that no row had gets what Laplace's rule of succession gives it.
func (c *crossValidator) overAllClasses(values []float64, places []int, rows int) []float64 {
	classes := len(c.result.Classes)
	unseen := 1 / float64(rows+classes)
	seen := 1 - unseen*float64(classes-len(places))
	all := slices.Repeat([]float64{unseen}, len(values)/len(places)*classes)
	for at, value := range values {
		all[at/len(places)*classes+places[at%len(places)]] = seen * value
	}
	return all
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
