package nadir

import (
	"context"

	"github.com/nadir/nadir/internal/dataset"
	"github.com/nadir/nadir/internal/study"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
)

// A Function is what [Fit] minimises, for comparing and diagnosing methods. It has a Problem and a Start for
// package optimize, and methods that name its variables and score a point.
type Function = study.Function

// Objective returns the function that [Fit] would minimise. A linear model's penalty must be fixed.
// The function goes on reading t, so use it within [table.Table.Guard] if t is mapped.
func Objective(ctx context.Context, t *table.Table, o Options) (*Function, error) {
	return HoldOut(ctx, t, o, 0)
}

// HoldOut is like [Objective], but keeps a share of the rows out of the function, to score it by.
// They are random, unless the options' Scheme calls for whole groups or for the latest rows.
func HoldOut(ctx context.Context, t *table.Table, o Options, share float64) (*Function, error) {
	return guarded(ctx, t, o, func(ctx context.Context) (*Function, error) {
		f, err := prepare(ctx, t, o)
		if err != nil {
			return nil, err
		}
		rows, err := f.divide(ctx, f.rows, share)
		if err != nil {
			return nil, err
		}
		if o.Neural() {
			return f.networkFunction(ctx, rows)
		}
		function, err := f.linearFunction(ctx, rows.Train)
		if err != nil {
			return nil, err
		}
		return study.Linear(rows, function, f.model.training.L2, !o.NoIntercept), nil
	})
}

// divide holds a share of the rows, which may be 0, out of a fit whose penalty is fixed.
func (f *fitting) divide(ctx context.Context, rows *dataset.Set, share float64) (none study.Rows, err error) {
	metrics, err := rows.FoldMetrics(f.options.Metric)
	switch {
	case err != nil:
		return none, err
	case f.options.choosesPenalty():
		return none, option.Errorf("the penalty must be fixed; give it with %s or %s", option.L2, option.L1)
	case share == 0:
		return study.Rows{Train: rows, Metric: metrics[0]}, nil
	}
	splitter, err := f.splitter(ctx, rows)
	if err != nil {
		return none, err
	}
	split, err := f.holdOut(splitter, share)
	if err != nil {
		return none, err
	}
	return study.Rows{Train: rows.Select(split.Train), Held: rows.Select(split.Test), Metric: metrics[0]}, nil
}

func (f *fitting) linearFunction(ctx context.Context, rows *dataset.Set) (*linear.Function, error) {
	penalty := f.model.training.penalty()
	fitter, err := linear.NewFitter(ctx, rows.Data, f.linear)
	if err == nil {
		err = f.start.Apply(fitter, penalty)
	}
	if err != nil {
		return nil, rows.Locate(rows.Table, err)
	}
	function, err := fitter.FunctionUnder(penalty)
	return function, rows.Locate(rows.Table, err)
}

func (f *fitting) networkFunction(ctx context.Context, rows study.Rows) (*Function, error) {
	o, err := f.neuralOptions()
	if err != nil {
		return nil, err
	}
	o.Holdout, o.AllRows = 0, true // those to hold out are already left out
	function, err := neural.NewFunction(ctx, rows.Train.Data, o)
	if err != nil {
		return nil, f.rows.Locate(rows.Train.Table, err)
	}
	return study.Network(rows, function, o.L2), nil
}
