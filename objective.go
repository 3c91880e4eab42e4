package nadir

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

// A Function is what [Fit] minimises, with its Problem and Start.
type Function struct {
	Problem optimize.Problem
	Start   []float64

	study       study
	task        *task
	train, held linear.Data
	rows        [2]int // in each, on all the ranks
}

// Objective returns the function that [Fit] would minimise. A linear model's penalty must be fixed.
// The function goes on reading t, so use it within [table.Table.Guard] if t is mapped.
func Objective(ctx context.Context, t *table.Table, o Options) (*Function, error) {
	return HoldOut(ctx, t, o, 0)
}

// HoldOut is like [Objective], but keeps a share of the rows out of the function, to score it by.
// They are random, unless the options' Scheme calls for whole groups or for the latest rows.
func HoldOut(ctx context.Context, t *table.Table, o Options, share float64) (*Function, error) {
	return guarded(ctx, t, o.Ranks, func(ctx context.Context) (*Function, error) {
		task, err := newTask(t.WithContext(ctx), o)
		if err != nil {
			return nil, err
		}
		return task.function(ctx, share)
	})
}

func (t *task) function(ctx context.Context, heldOut float64) (*Function, error) {
	if err := t.checkMetric(); err != nil {
		return nil, err
	}
	if !t.options.fixesPenalty() {
		return nil, option.Errorf("the penalty must be fixed; give it with %s or %s", option.L2, option.L1)
	}
	f, rows := &Function{task: t, train: t.data}, t.table
	if heldOut != 0 {
		split, err := t.holdOut(ctx, heldOut)
		if err != nil {
			return nil, err
		}
		f.train, f.held, rows = t.data.Select(split.Train), t.data.Select(split.Test), rows.Select(split.Train)
	}
	f.rows = [2]int{t.options.Ranks.Count(len(f.train.Y)), t.options.Ranks.Count(len(f.held.Y))}
	prepare := f.studyLinear
	if t.options.Neural() {
		prepare = f.studyNetwork
	}
	if err := prepare(ctx); err != nil {
		return nil, t.model.locate(rows, err)
	}
	return f, nil
}

// fitEarly fits to most of the rows, for as long as the rest are predicted better.
func (t *task) fitEarly(ctx context.Context) (linear.Result, error) {
	t, err := t.inPieces(ctx)
	if err != nil {
		return linear.Result{}, err
	}
	f, err := t.function(ctx, t.options.EarlyStopping)
	if err != nil {
		return linear.Result{}, fmt.Errorf("early stopping: %w", err)
	}
	_, held := f.Rows()
	t.stoppedEarly(held, nil)
	return f.study.(linearStudy).FitEarly(ctx, func(x []float64) (float64, error) { return f.HeldOutLoss(ctx, x) }, t.options.Patience)
}

// Method returns the method that a solver stands for here, with nothing left from earlier runs.
func (f *Function) Method(solver linear.Solver, tuning linear.Tuning) (optimize.Method, error) {
	return f.study.method(solver, tuning)
}

// Variables names the coordinates.
func (f *Function) Variables() []string { return f.study.variables() }

// Flat returns a direction along which the function is constant by design, or nil.
func (f *Function) Flat() []float64 { return f.study.flat() }

// Rows returns how many rows are in the function, and how many are held out.
func (f *Function) Rows() (training, heldOut int) { return f.rows[0], f.rows[1] }

// Family returns the kind of model.
func (f *Function) Family() linear.Family { return f.task.model.family }

// L2 returns the penalty, which for a network need not have been given.
func (f *Function) L2() float64 { return f.task.model.training.L2 }

// Metric returns what the losses are measured by. It leaves out the penalty.
func (f *Function) Metric() validate.Metric { return f.task.metrics()[0] }

// TrainingLoss scores the model at x on the rows that are in the function.
func (f *Function) TrainingLoss(ctx context.Context, x []float64) (float64, error) {
	return f.loss(ctx, x, f.train)
}

// HeldOutLoss scores the model at x on the rows held out. It is NaN if there are none.
func (f *Function) HeldOutLoss(ctx context.Context, x []float64) (float64, error) {
	return f.loss(ctx, x, f.held)
}

func (f *Function) loss(ctx context.Context, x []float64, data linear.Data) (float64, error) {
	if !data.Ranks.Any(len(data.Y) > 0) {
		return math.NaN(), nil
	}
	scores, err := f.task.model.scorable(ctx, f.study.at(x), data.X, data.Offsets)
	if data.Ranks.Any(errors.As(err, new(*linear.RowError))) { // a prediction overflows
		return math.Inf(1), nil
	} else if err := data.Ranks.Agree(err); err != nil {
		return 0, err
	}
	kind, metric := f.task.model.kind(), f.Metric()
	loss := metric.Loss(scoreAcross(data.Ranks, kind.Predictions(scores, data.Y, data.Weights), metric)[metric])
	if math.IsNaN(loss) && kind.Link == family.Log { // a rate overflows
		return math.Inf(1), nil
	}
	return loss, nil
}
