package neural_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/optimize"
)

func TestHuberLearnsASignalFarAboveItsNoise(t *testing.T) {
	x, y := make([]float64, 300), make([]float64, 300)
	for i := range x {
		x[i] = math.Sin(float64(i))
		y[i] = 1e6*x[i] + math.Cos(float64(7*i))
	}
	data := linear.Data{X: must(matrix.NewDense(len(x), 1, x)), Y: y}
	o := neural.Options{Family: linear.Huber, Hidden: []int{8}, L2: neural.DefaultL2}
	o.Tuning.Epochs, o.Tuning.Step = 50, 0.01
	predictions := must(must(neural.Fit(t.Context(), data, o)).Model.Predict(t.Context(), data.X, nil))
	if left := floats.Distance(predictions, y, 2) / floats.Norm(y, 2); left > 0.1 {
		t.Errorf("%.2f of the signal is left", left)
	}
}

func TestAdamLearnsWhatNoLineCan(t *testing.T) {
	for _, family := range linear.Families() {
		o := neural.Options{Family: family, Hidden: []int{24}, L2: neural.DefaultL2}
		o.Tuning.Epochs, o.Tuning.Step = 25, 0.01
		result, fresh := must(neural.Fit(t.Context(), curved(family, 500, 2, 1), o)), curved(family, 300, 2, 2)
		predictions, width := must(result.Model.Predict(t.Context(), fresh.X, nil)), result.Model.Width()
		miss, spread, mean := 0.0, 0.0, floats.Sum(fresh.Y)/300
		for i, y := range fresh.Y {
			predicted := predictions[i*width]
			if family.Classifies() {
				predicted = float64(floats.MaxIdx(predictions[i*width : (i+1)*width]))
			}
			miss, spread = miss+(predicted-y)*(predicted-y), spread+(mean-y)*(mean-y)
		}
		if miss > 0.2*spread || result.Status != optimize.Stopped || len(result.Held) < 48 || len(result.Held) > 50 {
			t.Errorf("%s: %s, with %.2f of the variance left and %d rows held out", family, result.Status, miss/spread, len(result.Held))
		}
	}
}

func TestEverySolverTrains(t *testing.T) {
	for _, o := range []neural.Options{{Family: linear.Softmax, Activation: neural.Tanh}, {Family: neural.Autoencoder}} {
		o.Hidden, o.L2, o.AllRows = []int{3}, 1e-4, true
		f := must(neural.NewFunction(t.Context(), curved(o.Family, 40, 2, 1), o))
		start := must(f.Problem.At(t.Context(), f.Start)).F
		least := must(optimize.Minimize(t.Context(), f.Problem, f.Start, optimize.LBFGS{}, optimize.Settings{MaxPasses: 30})).F
		for _, name := range optimize.Names() {
			tuning := optimize.Tuning{Sampling: optimize.Sampling{Share: 0.5}}
			method := must(optimize.Named(name, tuning)) // with nothing but the Problem to go on
			run, err := optimize.Minimize(t.Context(), f.Problem, f.Start, method, optimize.Settings{MaxPasses: 100})
			if err != nil || start-run.F < (start-least)/10 {
				t.Errorf("%s by %s: %v at %g, from %g, where L-BFGS reaches %g", o.Family, name, err, run.F, start, least)
			}
		}
	}
}

func TestConvergedMeansStationary(t *testing.T) {
	for _, o := range []neural.Options{{Family: linear.Softmax, Activation: neural.Tanh}, {Family: neural.Autoencoder}} {
		for _, o.Solver = range []linear.Solver{"lbfgs", "trust-region", "hessian-free"} {
			o.Hidden, o.L2 = []int{4}, 3e-3
			f := must(neural.NewFunction(t.Context(), curved(o.Family, 30, 2, 1), o))
			var last []float64
			result, err := f.Fit(t.Context(), optimize.Settings{Tol: 1e-6, Trace: func(r optimize.Result) { last = r.X }})
			if slope := floats.Norm(must(f.Problem.At(t.Context(), last)).Grad, 2); result.Status != optimize.Converged || slope > 1e-6 {
				t.Errorf("%s by %s: %s (%v), with a gradient of %g", o.Family, o.Solver, result.Status, err, slope)
			}
		}
	}
}

func TestEarlyStoppingKeepsTheBestWeights(t *testing.T) {
	data := curved(linear.LeastSquares, 120, 20, 1)
	o := neural.Options{Family: linear.LeastSquares, Hidden: []int{30}, Holdout: 0.3}
	o.Tuning.Step = 0.01
	f := must(neural.NewFunction(t.Context(), data, o))
	var scores []float64
	result := must(f.Fit(t.Context(), optimize.Settings{Patience: 5, Trace: func(r optimize.Result) {
		scores = append(scores, must(f.Validate(t.Context(), r.X)))
	}}))
	if best := floats.MinIdx(scores); best != len(scores)-6 || result.Validation != scores[best] {
		t.Errorf("kept a score of %g, of %v", result.Validation, scores)
	}

	// Rows that are held out have no say in the weights.
	o.Held, o.Holdout, o.Family, o.Tuning.Epochs = []int{0, 1}, 0, linear.Logistic, 1
	data.Y = slices.Repeat([]float64{0, 1}, 60)
	before := must(neural.NewFunction(t.Context(), data, o))
	data.Y = slices.Concat([]float64{1, 0}, data.Y[2:])
	after := must(neural.NewFunction(t.Context(), data, o))
	near(t, "the gradient", must(after.Problem.At(t.Context(), before.Start)).Grad, must(before.Problem.At(t.Context(), before.Start)).Grad, 0)
}

func TestABlowUpNamesItsEpoch(t *testing.T) {
	for _, solver := range []linear.Solver{linear.SGD, linear.Adam} {
		o := neural.Options{Family: linear.LeastSquares, Hidden: []int{8}, Solver: solver}
		o.Tuning.Step = 1e4
		result, err := neural.Fit(t.Context(), curved(o.Family, 200, 3, 1), o)
		if result.Status != optimize.Diverged || !errors.Is(err, optimize.ErrNotConverged) || !strings.Contains(result.Reason, "epoch 1") {
			t.Errorf("%s: %s: %v", solver, result.Status, err)
		}
	}
}

func TestEarlyStoppingHidesNoBlowUp(t *testing.T) {
	for _, family := range []linear.Family{linear.LeastSquares, linear.Softmax} {
		o := neural.Options{Family: family, Hidden: []int{8}, Activation: neural.Tanh, L2: neural.DefaultL2}
		o.Tuning.Step = 100 // far too long, though the objective stays finite
		result, err := neural.Fit(t.Context(), curved(family, 200, 3, 1), o)
		if result.Status != optimize.Diverged || !strings.Contains(result.Reason, "in epoch 1;") {
			t.Errorf("%s: %s at %g: %v", family, result.Status, result.Objective, err)
		}
	}
}

func TestRanksStopWhenOnesTimeIsUp(t *testing.T) {
	if err := cluster.Run(2, func(ranks *cluster.Group) error {
		data, o := curved(linear.Logistic, 60, 2, uint64(ranks.Rank())), neural.Options{Family: linear.Logistic, Hidden: []int{3}}
		data.Ranks, o.Settings.MaxTime = ranks, []time.Duration{time.Hour, 1}[ranks.Rank()]
		result, err := neural.Fit(t.Context(), data, o)
		if result.Status != optimize.Stopped || result.Iterations != 0 {
			t.Errorf("rank %d is %s after %d epochs", ranks.Rank(), result.Status, result.Iterations)
		}
		return err
	}); err != nil {
		t.Error(err)
	}
}

func TestTheCoresChangeNoBit(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, family := range []linear.Family{linear.Softmax, neural.Autoencoder} {
		o := neural.Options{Family: family, Hidden: []int{170}, Seed: 3}
		o.Tuning.Epochs, o.Tuning.BatchSize = 1, 128
		var results []neural.Result
		for _, cores := range []int{1, 5} {
			runtime.GOMAXPROCS(cores)
			results = append(results, must(neural.Fit(t.Context(), curved(family, 280, 200, 1), o)))
		}
		if results[0].Objective != results[1].Objective || !reflect.DeepEqual(results[0].Model, results[1].Model) {
			t.Errorf("%s: the models differ", family)
		}
	}
}

func TestAStartPredictsAsItDidOnItsOwnRows(t *testing.T) {
	eachKind(t, func(t *testing.T, o neural.Options) {
		t.Helper()
		data := curved(o.Family, 30, 4, 1)
		f := must(neural.NewFunction(t.Context(), data, o))
		o.Start = f.Model(plus(f.Start, 0.3, normal(5, len(f.Start))))
		other := curved(o.Family, 30, 4, 2)
		floats.AddConst(3, other.X.(*matrix.Dense[float64]).Values())
		g := must(neural.NewFunction(t.Context(), other, o))
		near(t, "the predictions", must(g.Model(g.Start).Predict(t.Context(), data.X, nil)), must(o.Start.Predict(t.Context(), data.X, nil)), 1e-12)
	})
}

func TestUnitsDoNotMatter(t *testing.T) {
	data := curved(linear.LeastSquares, 50, 2, 1)
	o := neural.Options{Family: linear.LeastSquares, Hidden: []int{4}, L2: 0.01, Standardize: []bool{true, true}, Solver: linear.LBFGS}
	o.Settings.MaxPasses = 10
	want := must(neural.Fit(t.Context(), data, o)).Objective
	floats.Scale(1e9, data.Y)
	for values, i := data.X.(*matrix.Dense[float64]).Values(), 0; i < len(values); i += 2 {
		values[i] = 1.7e12 + 1e6*values[i]
	}
	near(t, "the objective", []float64{must(neural.Fit(t.Context(), data, o)).Objective}, []float64{want}, 1e-6)
}

func TestRefusals(t *testing.T) {
	data := curved(linear.Logistic, 20, 3, 1)
	other := must(neural.NewFunction(t.Context(), data, neural.Options{Family: linear.Logistic, Hidden: []int{2}}))
	for want, change := range map[string]func(o *neural.Options){
		"needs a hidden layer":     func(o *neural.Options) { o.Hidden = nil },
		"each needs from 1":        func(o *neural.Options) { o.Hidden = []int{3, 0} },
		"the limit is":             func(o *neural.Options) { o.Hidden = []int{1 << 20, 1 << 20} },
		"no activation":            func(o *neural.Options) { o.Activation = "swish" },
		"no model":                 func(o *neural.Options) { o.Family = "" },
		"no solver":                func(o *neural.Options) { o.Solver = linear.DualCD },
		"only an autoencoder":      func(o *neural.Options) { o.Sparsity = neural.KL },
		"between 0 and 1; recons":  func(o *neural.Options) { o.Family, o.Sparsity = neural.ICA, neural.KL },
		"one hidden layer":         func(o *neural.Options) { o.Family, o.Hidden = neural.Autoencoder, []int{2, 2} },
		"weight decay":             func(o *neural.Options) { o.L2 = math.NaN() },
		"0 to validate on":         func(o *neural.Options) { o.Holdout = 0.01 },
		"row 20 is to be held out": func(o *neural.Options) { o.Held = []int{20} },
		"has layers of sizes":      func(o *neural.Options) { o.Start = other.Model(other.Start) },
	} {
		o := neural.Options{Family: linear.Logistic, Hidden: []int{3}}
		change(&o)
		if _, err := neural.Fit(t.Context(), data, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	o := neural.Options{Family: linear.Logistic, Hidden: []int{3}}
	o.Settings.Trace = func(r optimize.Result) {
		if r.Iterations == 2 {
			cancel()
		}
	}
	if result, err := neural.Fit(ctx, curved(o.Family, 200, 2, 1), o); result.Status != optimize.Interrupted || result.Model == nil || !errors.Is(err, context.Canceled) {
		t.Errorf("%s: %v", result.Status, err)
	}
}

func TestACancelledEvaluationLeavesNoTrace(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	o := neural.Options{Family: neural.Autoencoder, Hidden: []int{3}, Holdout: 0.2}
	data, terms := curved(o.Family, 20, 2, 1), []int{1, 4, 7}
	fresh, f := must(neural.NewFunction(t.Context(), data, o)), must(neural.NewFunction(t.Context(), data, o))
	sample := f.Problem.Sample(terms)
	_, ofWhole := f.Problem.At(ended, f.Start)
	_, ofSample := sample.At(ended, f.Start)
	_, ofHeld := f.Validate(ended, f.Start)
	for i, err := range []error{ofWhole, ofSample, ofHeld} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("evaluation %d gave %v", i, err)
		}
	}
	want := must(fresh.Problem.Sample(terms).At(t.Context(), f.Start)).Grad
	near(t, "a later sample", must(f.Problem.Sample(terms).At(t.Context(), f.Start)).Grad, want, 0)
	near(t, "the same sample", must(sample.At(t.Context(), f.Start)).Grad, want, 0)
}

func TestAnAutoencoderChecksAllButTheTargets(t *testing.T) {
	for want, change := range map[string]func(d *linear.Data, o *neural.Options){
		"":                        func(d *linear.Data, _ *neural.Options) { d.Y = []float64{math.NaN()} },
		"there are no features":   func(d *linear.Data, _ *neural.Options) { d.X = nil },
		"takes no offset":         func(d *linear.Data, _ *neural.Options) { d.Offsets = d.Weights },
		"3 rows and 2 weights":    func(d *linear.Data, _ *neural.Options) { d.Weights = d.Weights[1:] },
		"row 1: the weight is -1": func(d *linear.Data, _ *neural.Options) { d.Weights[1] = -1 },
		"no rows to fit":          func(d *linear.Data, _ *neural.Options) { clear(d.Weights) },
		"row 2, column 0: NaN":    func(d *linear.Data, _ *neural.Options) { d.Weights = []float64{0, 1, 1} },
		"Standardize marks 2":     func(_ *linear.Data, o *neural.Options) { o.Standardize = []bool{true, true} },
	} {
		data := linear.Data{X: must(matrix.NewDense(3, 1, []float64{1, 2, math.NaN()})), Weights: []float64{1, 1, 0}}
		o := neural.Options{Family: neural.Autoencoder, Hidden: []int{1}}
		change(&data, &o)
		if _, err := neural.NewFunction(t.Context(), data, o); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
