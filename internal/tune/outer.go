package tune

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/dataset"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/holdout"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

// A Trainer is a whole procedure, from a table to a model. The table's rows may be pieces, and the trainer validates
// its own choices by the scheme. It is called from many goroutines at once, unless the set is shared.
type Trainer func(context.Context, *table.Table, dataset.Pieces, validate.Scheme) (Trained, error)

// Trained is a model that a [Trainer] made.
type Trained struct {
	Schema    *dataset.Schema
	Predictor dataset.Predictor
	Penalty   linear.Penalty
}

// An Outer cross-validates a Trainer, which owes nothing to the rows that score it.
type Outer struct {
	// Splitter has the rows to score, which include any that a fit would skip, cut into pieces.
	Splitter *holdout.Splitter
	Rows     int // before they were cut
	Metrics  []validate.Metric
	// Progress may be set, to hear of each split that is done.
	Progress func(done, splits int)

	whole *dataset.Set
	train Trainer
	lock  sync.Mutex
	done  int
	tally Tally
}

// A Tally says what became of the splits.
type Tally struct {
	Splits   int
	Lacking  int        // had training rows that lacked a class
	Unfitted int        // predicted their classes' shares
	L1, L2   [2]float64 // the least and the greatest of the penalties
}

// NewOuter prepares to split the rows that a set came from.
func NewOuter(ctx context.Context, whole *dataset.Set, o holdout.Options, train Trainer) (*Outer, error) {
	metrics, err := whole.MetricsLedBy(o.Metric)
	if err != nil {
		return nil, err
	}
	if !whole.Gathers() {
		return nil, whole.ErrTooManyToGather(option.Sprintf("%s", option.CrossValidate))
	}
	scored, err := whole.WithIncomplete()
	if err != nil {
		return nil, err
	}
	pieces, err := scored.InPieces(ctx, o.Scheme)
	if err != nil {
		return nil, err
	}
	splitter, err := holdout.New(ctx, pieces, o)
	none := [2]float64{math.Inf(1), 0}
	return &Outer{
		Splitter: splitter, Rows: scored.Share.Total, Metrics: metrics, whole: whole, train: train, tally: Tally{L1: none, L2: none},
	}, err
}

// Score cross-validates the trainer.
func (o *Outer) Score(ctx context.Context) (validate.Estimates, Tally, error) {
	splits, err := o.Splitter.Outer(holdout.WithFolds(o.Splitter.Scheme, 0, o.whole))
	if err != nil {
		return nil, Tally{}, err
	}
	o.tally.Splits = len(splits)
	predict := func(i int) (validate.Predictions, error) { return o.predict(ctx, splits[i]) }
	runner := validate.Runner{InTurn: o.whole.Shared(), Overlap: validate.Overlap(splits)}
	scores, err := runner.CrossValidate(ctx, len(splits), predict, o.Metrics...)
	return scores, o.tally, err
}

// ScoreRidge is [Outer.Score] for a trainer that fits a linear model under one L2 penalty.
// It leaves one row out in closed form, where that is possible.
func (o *Outer) ScoreRidge(ctx context.Context, model linear.Options, l2 float64) (validate.Estimates, Tally, error) {
	set := o.Splitter.Set
	if !o.Splitter.LeavesOneOut() || !hasClosedForm(set, model) || o.whole.Skipped.Incomplete > 0 || set.HasWords() {
		return o.Score(ctx)
	}
	closed := leaveOneOut{data: set.Data, options: model}
	if err := closed.solve(ctx, l2); err != nil {
		return nil, Tally{}, set.Locate(set.Table, err)
	}
	residuals := closed.residuals
	for _, row := range aloneInALevel(set) {
		residuals[row] = math.NaN()
	}
	o.tally = Tally{Splits: len(residuals), L2: [2]float64{l2, l2}}
	scores, err := validate.Runner{}.CrossValidate(ctx, len(residuals), func(row int) (validate.Predictions, error) {
		if math.IsNaN(residuals[row]) {
			return o.predict(ctx, allBut(row, len(residuals)))
		}
		return set.Predictions([]float64{set.Data.Y[row] - residuals[row]}, []int{row}), nil
	}, o.Metrics...)
	return scores, o.tally, err
}

// predict trains on one split of all the rows, and predicts those that it holds out.
func (o *Outer) predict(ctx context.Context, split validate.Split) (validate.Predictions, error) {
	set, own := o.Splitter.Set, o.Splitter.Own(split)
	if set.Classes != nil && len(set.StrataOf(own.Train)) == 1 {
		return o.byShares(own), nil
	}
	rows, release := set.Table.Borrow()
	defer release()
	model, err := o.train(ctx, rows.Select(own.Train), set.Pieces, o.Splitter.Inner(split))
	err = set.Agree(err)
	if set.Classes != nil && errors.Is(err, errNothingToChooseBy) {
		return o.byShares(own), nil
	} else if err != nil {
		return validate.Predictions{}, err
	}
	scores, err := model.scores(ctx, rows.Select(own.Test))
	if err := set.Agree(err); err != nil {
		return validate.Predictions{}, err
	}
	o.record(&model.Penalty, len(model.Schema.Classes))
	if model.Schema.Kind().Link != set.Kind().Link { // the split chose a log link
		kernel.Exp(scores, scores)
	}
	if set.Classes != nil {
		scores = overAllClasses(set, scores, set.Places(model.Schema.Classes, own.Train), len(split.Train))
	}
	p := set.Gather(set.Predictions(scores, own.Test))
	p.Threshold = model.Schema.Threshold // which the split may have chosen
	return p, nil
}

func (m Trained) scores(ctx context.Context, t *table.Table) ([]float64, error) {
	x, offsets, _, err := m.Schema.Encode(t)
	if err != nil {
		return nil, err
	}
	scores, err := m.Schema.FiniteScores(ctx, m.Predictor, x, offsets)
	return scores, m.Schema.Locate(t, err)
}

// byShares predicts as the largest penalty would: each class by its share of the training rows.
func (o *Outer) byShares(own validate.Split) validate.Predictions {
	set := o.Splitter.Set
	train, totals := set.Gather(set.Predictions(nil, own.Train)), make([]float64, len(set.Classes))
	for i, class := range train.Y {
		if train.Weights == nil {
			totals[int(class)]++
		} else {
			totals[int(class)] += train.Weights[i]
		}
	}
	places := set.StrataOf(own.Train)
	o.record(nil, len(places))
	scores := scoresOfShares(set, kernel.Pick(totals, places), places, len(train.Y))
	return set.Gather(set.Predictions(slices.Repeat(scores, len(own.Test)), own.Test))
}

// record notes that a split is done. Its penalty is nil if it was not fitted.
func (o *Outer) record(p *linear.Penalty, classes int) {
	o.lock.Lock()
	defer o.lock.Unlock()
	t := &o.tally
	if classes < len(o.whole.Classes) {
		t.Lacking++
	}
	if p == nil {
		t.Unfitted++
	} else {
		t.L1 = [2]float64{min(t.L1[0], p.L1), max(t.L1[1], p.L1)}
		t.L2 = [2]float64{min(t.L2[0], p.L2), max(t.L2[1], p.L2)}
	}
	o.done++
	if o.Progress != nil {
		o.Progress(o.done, t.Splits)
	}
}

// overAllClasses spreads the scores of the classes in some places over all the set's. A class that
// none of so many training rows had gets the probability that Laplace's rule of succession gives it.
func overAllClasses(set *dataset.Set, scores []float64, places []int, rows int) []float64 {
	classes := len(set.Classes)
	odds := -math.Log(float64(rows + len(places))) // of one such class, against all that were seen
	all := make([]float64, 0, len(scores)/len(places)*classes)
	for known := range slices.Chunk(scores, len(places)) {
		first := len(all)
		all = append(all, slices.Repeat([]float64{odds + floats.LogSumExp(known)}, classes)...)
		for k, score := range known {
			all[first+places[k]] = score
		}
	}
	return all
}

// scoresOfShares returns the constant scores that predict each class by its share of so many training rows.
func scoresOfShares(set *dataset.Set, shares []float64, places []int, rows int) []float64 {
	scores := overAllClasses(set, lists.Map(shares, math.Log), places, rows)
	if set.Kind().Link == family.Margin { // its best constant score is the difference of the shares
		difference := math.Tanh((scores[1] - scores[0]) / 2)
		return []float64{-difference, difference}
	}
	return scores
}

// Limits on a sample, far beyond what a picture can show.
const (
	mostSplits = 10
	enoughRows = 20_000
	mostScores = 4_000_000 // rows times classes
)

// A Sample is held-out predictions of some of the rows.
type Sample struct {
	Predictions            validate.Predictions
	Scheme                 validate.Scheme
	Splits, Fitted, Failed int
}

// Sample predicts rows by a few splits that hold no row out twice, or only by the last of them, until it
// has enough. Folds is as in [Options]. Progress hears of each split as it begins. The set must not be shared.
func (o *Outer) Sample(ctx context.Context, folds int, lastOnly bool, progress func(done int)) (s Sample, err error) {
	s.Scheme = o.Splitter.Scheme
	if s.Scheme.Kind == validate.Exhaustive || s.Scheme.Kind == validate.Shuffled {
		s.Scheme = validate.Scheme{}
	}
	s.Scheme = holdout.WithFolds(s.Scheme, folds, o.whole)
	s.Scheme.Kind, s.Scheme.Count = cmp.Or(s.Scheme.Kind, validate.Stratified), min(s.Scheme.Count, mostSplits)
	splits, err := o.Splitter.Outer(s.Scheme)
	if err != nil {
		return s, err
	}
	s.Splits = len(splits)
	slices.Reverse(splits) // in time order the last are the most like a fit to all the rows
	if lastOnly {
		splits = splits[:1]
	}
	all, room := &s.Predictions, mostScores/max(len(o.whole.Classes), 1)
	all.UnitDeviance = o.whole.Kind().Deviance
	for i := 0; i < len(splits) && len(all.Y) < min(enoughRows, room); i++ {
		progress(i)
		p, err := o.predict(ctx, validate.Split{Train: splits[i].Train, Test: someOf(splits[i].Test, room-len(all.Y), o.Splitter.Seed)})
		if errors.Is(err, optimize.ErrNotConverged) {
			s.Failed++
			continue
		} else if err != nil {
			return s, err
		}
		all.Values, all.Logs = append(all.Values, p.Values...), append(all.Logs, p.Logs...)
		all.Y, all.Weights = append(all.Y, p.Y...), append(all.Weights, p.Weights...)
		s.Fitted++
	}
	if s.Fitted == 0 {
		return s, errors.New("no fit to a part of the rows converged")
	}
	return s, nil
}

// someOf returns all the rows, or a random n of them in order.
func someOf(rows []int, n int, seed uint64) []int {
	if len(rows) <= n {
		return rows
	}
	some := kernel.Pick(rows, rand.New(rand.NewPCG(seed, 0)).Perm(len(rows))[:n])
	slices.Sort(some)
	return some
}
