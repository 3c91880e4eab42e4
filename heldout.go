package nadir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

// HeldOut is predictions of rows, each by a fit that did not see that row.
type HeldOut struct {
	validate.Predictions
	Metrics []validate.Metric // that they can be scored by, in the order to read them

	// EarlyStop says that the predictions are the model's own, of the rows that
	// chose its weights. The rest is then zero.
	EarlyStop bool

	Scheme validate.Scheme
	Splits int // that the scheme made
	Fitted int // how many of those gave the predictions
	Failed int // how many were left out, because their fit did not converge
}

// Limits on the held-out predictions, far beyond what a picture can show.
const (
	enoughHeldOut = 20_000    // rows
	mostHeldOut   = 4_000_000 // rows times classes

	enoughStopping = 200
	fewForNetwork  = 2000
)

var errOnRanks = errors.New("the fit was shared among ranks, and one alone cannot repeat it")

// HeldOut predicts rows of t by fitting again without them, under the model's own
// penalty. The table and options must be those that the model was fitted with.
//
// It splits the rows as the options' Scheme does, into ten splits at most and with
// no row held out twice, and stops once it has predicted 20,000 rows.
//
// A network is dear to fit again. If 200 rows or more stopped its training, they are
// used instead, and otherwise one split is, unless the rows are 2,000 or fewer.
func (m *Model) HeldOut(ctx context.Context, t *table.Table, o Options) (*HeldOut, error) {
	return guarded(ctx, t, nil, func(ctx context.Context) (*HeldOut, error) { return m.heldOut(ctx, t, o) })
}

func (m *Model) heldOut(ctx context.Context, t *table.Table, o Options) (*HeldOut, error) {
	if o.Ranks != nil {
		return nil, errOnRanks
	}
	if m.stoppedBy != nil && len(m.stoppedBy.Y) >= enoughStopping {
		return m.withValues(&HeldOut{Predictions: *m.stoppedBy, Metrics: m.allMetrics(), EarlyStop: true})
	}
	if o.L1, o.L2, o.KeepPath = &m.training.L1, &m.training.L2, false; !o.Neural() {
		o.Tol = max(o.Tol, foldTol)
	}
	progress := o.Progress
	o.Progress = nil
	c, err := newCrossValidator(ctx, t, o)
	if err != nil {
		return nil, err
	}
	h := &HeldOut{Metrics: c.result.Metrics, Scheme: c.whole.fewSplits()}
	splits, err := split(h.Scheme, c.rows)
	if err != nil {
		return nil, err
	}
	h.Splits, h.UnitDeviance = len(splits), m.kind().Deviance
	room := mostHeldOut / max(len(m.classes), 1)
	if o.Neural() && m.training.Rows > fewForNetwork || o.MaxTime > 0 && m.training.Status == optimize.Stopped {
		splits = splits[len(splits)-1:]
	}
	// In time order the last splits are the most like the model.
	for i := len(splits) - 1; i >= 0 && len(h.Y) < min(enoughHeldOut, room); i-- {
		if progress != nil {
			progress(fmt.Sprintf("predicting held-out rows: split %d", len(splits)-i))
		}
		p, err := c.learn(ctx, validate.Split{Train: splits[i].Train, Test: someOf(splits[i].Test, room-len(h.Y), o.Seed)})
		if errors.Is(err, optimize.ErrNotConverged) {
			h.Failed++
			continue
		} else if err != nil {
			return nil, err
		}
		h.Values, h.Logs = append(h.Values, p.Values...), append(h.Logs, p.Logs...)
		h.Y, h.Weights = append(h.Y, p.Y...), append(h.Weights, p.Weights...)
		h.Fitted++
	}
	if h.Fitted == 0 {
		return nil, errors.New("no fit to a part of the rows converged")
	}
	return m.withValues(h)
}

// withValues adds the probabilities or rates to predictions that have only their logarithms.
func (m *Model) withValues(h *HeldOut) (_ *HeldOut, err error) {
	if h.Logs != nil {
		if h.Values, err = m.family.Respond(slices.Clone(h.Logs), m.predictor.Width()); err != nil {
			return nil, err
		}
	}
	return h, nil
}

// fewSplits returns the options' scheme, or folds in place of one that would hold a row out twice.
func (t *task) fewSplits() validate.Scheme {
	const most = 10
	scheme := t.scheme
	if scheme.Kind == validate.Exhaustive || scheme.Kind == validate.Shuffled {
		scheme = validate.Scheme{}
	}
	scheme = t.withFolds(scheme, t.options.Folds)
	scheme.Kind, scheme.Count = cmp.Or(scheme.Kind, validate.Stratified), min(scheme.Count, most)
	return scheme
}

// someOf returns all the rows, or a random n of them in order.
func someOf(rows []int, n int, seed uint64) []int {
	if len(rows) <= n {
		return rows
	}
	some := convert(rand.New(rand.NewPCG(seed, 0)).Perm(len(rows))[:n], func(i int) int { return rows[i] })
	slices.Sort(some)
	return some
}
