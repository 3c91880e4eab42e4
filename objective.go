package nadir

import (
	"context"
	"errors"

	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

// A Function is what [Fit] minimises, with its Problem and Start.
type Function struct {
	*linear.Function
	task *task
}

// Objective returns the function that [Fit] would minimise. The penalty must be fixed.
func Objective(ctx context.Context, t *table.Table, o Options) (*Function, error) {
	if o.L2 == nil {
		return nil, errors.New("an objective needs a fixed penalty; give it with --l2")
	}
	task, err := newTask(t, o)
	if err != nil {
		return nil, err
	}
	fitter, err := linear.NewFitter(ctx, task.data, task.linear)
	if err != nil {
		return nil, task.model.locate(task.table, err)
	}
	function, err := fitter.Function(*o.L2)
	if err != nil {
		return nil, err
	}
	return &Function{function, task}, nil
}

// Family returns the kind of model.
func (f *Function) Family() linear.Family { return f.task.model.family }

// Variables names the coordinates.
func (f *Function) Variables() []string {
	m := f.task.model
	names := make([]string, len(f.Start))
	features := append(m.Features(), "intercept")
	for j := range names {
		if names[j] = features[j/f.Outputs]; f.Outputs > 1 {
			names[j] += " for " + m.classes[j%f.Outputs]
		}
	}
	return names
}

// Metric returns what a [Function.Scorer] measures: the loss, without the penalty.
func (f *Function) Metric() validate.Metric { return f.task.metrics()[0] }

// Scorer returns a function that scores the model at x on the rows of t, which need not be those it is fitted to.
func (f *Function) Scorer(t *table.Table) (func(ctx context.Context, x []float64) (float64, error), error) {
	t, _, err := f.task.model.usableRows(t)
	if err != nil {
		return nil, err
	}
	data, _, err := f.task.model.labelled(t)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, x []float64) (float64, error) {
		values, err := f.Model(x).Predict(ctx, data.X, data.Offsets)
		if err != nil {
			return 0, f.task.model.locate(t, err)
		}
		return validate.Predictions{Values: values, Y: data.Y, Weights: data.Weights}.Score(f.Metric())[f.Metric()], nil
	}, nil
}
