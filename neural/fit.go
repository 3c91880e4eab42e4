package neural

import (
	"cmp"
	"context"
	"math"

	"github.com/nadir/nadir/internal/memory"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
)

// A Result is a trained model and an account of its training.
type Result struct {
	Model *Model
	// Status is [optimize.Converged] only at a stationary point, which need not be the lowest.
	Status    optimize.Status
	Reason    string        // the status in words
	Objective float64       // on the training rows
	Solver    linear.Solver // never [linear.Auto]
	Delta     float64       // of [linear.Huber]

	Iterations int     // epochs, for a mini-batch method
	Passes     float64 // over the training rows

	Held       []int   // the data's rows that were held out
	Validation float64 // the model's score by [Function.Validate]

	Deviation []float64 // of each feature
	Options   Options   // with the model's defaults filled in
}

// Fit trains a model. The error is nil only if training converged or
// [optimize.Stopped]; if it got as far as a model, the Result holds the best one.
func Fit(ctx context.Context, data linear.Data, o Options) (Result, error) {
	f, err := NewFunction(ctx, data, o)
	if err != nil {
		return Result{}, err
	}
	return f.Fit(ctx, o.Settings)
}

// Fit trains from Start with the options' solver, under these settings. Unless
// they have a Validate of their own, it stops early by the held-out rows.
func (f *Function) Fit(ctx context.Context, s optimize.Settings) (Result, error) {
	o := f.options
	method, err := f.Method(o.Solver, o.Tuning)
	if err != nil {
		return Result{}, err
	}
	s.Seed = cmp.Or(s.Seed, o.Seed)
	if s.Validate == nil && f.held != nil {
		s.Validate = func(x []float64) (float64, error) { return f.Validate(ctx, x) }
		s.Patience = cmp.Or(s.Patience, f.patience())
	}
	if f.train.design.Local() { // otherwise folds always take turns
		least := f.train.leastMemory()
		release, err := memory.Reserve(ctx, "training the network", least, 3*least, func() {})
		if err != nil {
			return Result{}, err
		}
		defer release()
	}
	s.Together = f.train.design.Any
	run, err := optimize.Minimize(ctx, f.Problem, f.Start, method, s)
	result := Result{
		Status: run.Status, Reason: run.Reason, Objective: run.F, Solver: o.Solver, Delta: f.train.loss.Delta,
		Iterations: run.Iterations, Passes: run.Passes, Held: f.Held, Validation: math.NaN(),
		Deviation: f.train.loss.Deviation, Options: o,
	}
	if run.Status == optimize.Failed || math.IsNaN(run.F) {
		return result, err
	}
	result.Model = f.Model(run.X)
	if invalid := result.Model.Validate(); invalid != nil {
		return Result{Status: optimize.Failed, Reason: invalid.Error()}, invalid
	}
	if score, failed := f.Validate(ctx, run.X); failed == nil {
		result.Validation = score
	}
	return result, err
}

// patience is ten epochs, or enough for 1,000 steps, since an epoch of small data is too short to show a trend.
func (f *Function) patience() int {
	if !f.options.stochastic() {
		return 10
	}
	return min(max(1000*f.batchSize(f.options.Tuning)/f.Problem.Terms, 10), 100)
}
