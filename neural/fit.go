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
	method, err := f.method(o.Solver, o.Tuning, true)
	if err != nil {
		return Result{}, err
	}
	s.Seed = cmp.Or(s.Seed, o.Seed)
	if s.Validate == nil && f.held != nil {
		s.Validate = func(x []float64) (float64, error) { return f.Validate(ctx, x) }
		if o.stochastic() { // wait for 1,000 steps, since an epoch of small data is too short to show a trend
			s.Patience = cmp.Or(s.Patience, min(max(1000*f.batchSize(o.Tuning)/f.Problem.Terms, 10), 100))
		}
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

// adamSteps are longer than a network's, since tied weights have to grow far beyond their start.
var adamSteps = map[linear.Family]float64{Autoencoder: 0.03, ICA: 0.01}

// Method returns the method that a solver stands for here. A batch defaults to 128 rows,
// or fewer if the data has few. Adam's step defaults to 0.001, or 0.03 for an [Autoencoder]
// and 0.01 for [ICA], and it averages each epoch's iterates unless the settings are Plain.
func (f *Function) Method(solver linear.Solver, tuning optimize.Tuning) (optimize.Method, error) {
	return f.method(solver, tuning, false)
}

// method lets Adam follow the running cost of its batches, if that will do in place of the objective itself.
func (f *Function) method(solver linear.Solver, tuning optimize.Tuning, followCost bool) (optimize.Method, error) {
	if solver == linear.Auto || solver == "" {
		solver = linear.Adam
	}
	if solver == linear.Adam {
		tuning.Step = cmp.Or(tuning.Step, adamSteps[f.options.Family], 1e-3)
		tuning.Average = tuning.Average || !f.options.Settings.Plain
	}
	tuning.BatchSize = f.batchSize(tuning)
	followCost = followCost && solver == linear.Adam
	switch {
	case tuning.Sparse != nil:
	case f.train.touchesFewColumns(tuning.BatchSize):
		tuning.Sparse = func(ctx context.Context) (*optimize.SparseTerms, error) {
			return f.train.sparseTerms(ctx, followCost), nil
		}
	case solver != linear.SVRG: // SVRG converges to more digits than single precision has
		tuning.Sparse = func(ctx context.Context) (*optimize.SparseTerms, error) {
			return f.train.singleTerms(ctx, followCost), nil
		}
	}
	return optimize.Named(string(solver), tuning)
}

func (f *Function) batchSize(tuning optimize.Tuning) int {
	return cmp.Or(tuning.BatchSize, min(max(f.Problem.Terms/32, 16), 128))
}
