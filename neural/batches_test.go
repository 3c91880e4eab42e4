package neural_test

import (
	"testing"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/optimize"
)

// lastIterate returns where a method has got to after two epochs.
func lastIterate(t *testing.T, f *neural.Function, method optimize.Method) (x []float64) {
	t.Helper()
	must(optimize.Minimize(t.Context(), f.Problem, f.Start, method, optimize.Settings{Trace: func(r optimize.Result) { x = r.X }}))
	return plus(x, -1, f.Start)
}

func TestQuickBatchesTakeTheProblemsOwnSteps(t *testing.T) {
	eachKind(t, func(t *testing.T, o neural.Options) {
		t.Helper()
		o.Settings.Plain = true
		o.Hidden = append([]int{64}, o.Hidden[1:]...) // rows of that length are padded
		f := must(neural.NewFunction(t.Context(), awkward(o.Family, 41, 6), o))
		tuning := optimize.Tuning{Batching: optimize.Batching{Step: 0.01, BatchSize: 10, Epochs: 2}}
		for _, name := range []string{"adam", "sgd"} {
			quick, plain := must(f.Method(linear.Solver(name), tuning)), must(optimize.Named(name, tuning))
			near(t, name, lastIterate(t, f, quick), lastIterate(t, f, plain), 1e-3)
		}
	})
}

func TestWideBatchesTakeTheProblemsOwnSteps(t *testing.T) {
	data := awkward(linear.Softmax, 61, 200)
	_, data.X = thinned(data.X)
	f := must(neural.NewFunction(t.Context(), data, neural.Options{Family: linear.Softmax, Hidden: []int{6, 5}, L2: 0.01}))
	tuning := optimize.Tuning{Batching: optimize.Batching{Step: 0.01, BatchSize: 10, Epochs: 2}}
	for _, name := range []string{"sgd", "svrg"} {
		quick, plain := must(f.Method(linear.Solver(name), tuning)), must(optimize.Named(name, tuning))
		near(t, name, lastIterate(t, f, quick), lastIterate(t, f, plain), 1e-3)
	}
	// Adam moves a feature's weights only in the batches that have it, so its steps are its own.
	start := must(f.Problem.At(t.Context(), f.Start)).F
	tuning.Epochs = 30
	if run := must(optimize.Minimize(t.Context(), f.Problem, f.Start, must(f.Method(linear.Adam, tuning)), optimize.Settings{})); run.F > 0.75*start {
		t.Errorf("Adam went from %g to %g", start, run.F)
	}
}

// Steps too short to matter leave the mean over an epoch's batches at the objective itself.
func TestTheRunningCostIsTheObjective(t *testing.T) {
	eachKind(t, func(t *testing.T, o neural.Options) {
		t.Helper()
		o.AllRows, o.Solver, o.Tuning.Batching = true, linear.Adam, optimize.Batching{Step: 1e-5, BatchSize: 10, Epochs: 3}
		for _, features := range []int{6, 200} {
			data := awkward(o.Family, 40, features)
			if features > 6 {
				_, data.X = thinned(data.X)
			}
			var last float64
			o.Settings.Trace = func(r optimize.Result) { last = r.F }
			result := must(neural.Fit(t.Context(), data, o))
			near(t, "the last objective", []float64{last}, []float64{result.Objective}, 1e-3)
		}
	})
}

// Batches of four rows would find codes that hardly vary, if each took the KL of its own means.
func TestSmallBatchesFindTheMinimumUnderKL(t *testing.T) {
	o := neural.Options{Family: neural.Autoencoder, Hidden: []int{2}, SparsityWeight: 1, Rate: 0.3, L2: 1e-4, AllRows: true, Solver: "trust-region"}
	data := curved(o.Family, 64, 2, 1)
	exact := must(neural.Fit(t.Context(), data, o))
	o.Solver, o.Start, o.Tuning.Batching = linear.Adam, exact.Model, optimize.Batching{BatchSize: 4, Epochs: 100, Step: 0.01}
	var last float64
	o.Settings.Trace = func(r optimize.Result) { last = r.F }
	must(neural.Fit(t.Context(), data, o))
	near(t, "the last objective", []float64{last}, []float64{exact.Objective}, 0.01)
}

func TestRanksTrainAsOneProcessDoes(t *testing.T) {
	for _, o := range []neural.Options{
		{Family: linear.Softmax}, {Family: linear.Huber, Solver: "hessian-free", Holdout: 0.2, Activation: neural.Tanh},
		{Family: neural.Autoencoder}, {Family: linear.Logistic, Tuning: optimize.Tuning{Batching: optimize.Batching{BatchSize: 4}}},
	} {
		data := awkward(o.Family, 120, 20)
		if o.Family == linear.Logistic {
			_, data.X = thinned(data.X)
		}
		o.Hidden, o.L2, o.Delta, o.Settings.MaxPasses = []int{4}, 0.01, 10, 4
		alone := must(neural.Fit(t.Context(), data, o))
		err := cluster.Run(3, func(g *cluster.Group) error {
			var rows []int
			for i := []int{0, 5, 70}[g.Rank()]; i < []int{5, 70, 120}[g.Rank()]; i++ {
				rows = append(rows, i)
			}
			share := data.Select(rows)
			share.Ranks = g
			result, err := neural.Fit(t.Context(), share, o)
			if err == nil {
				near(t, string(o.Family), result.Model.Layers[0].Weights, alone.Model.Layers[0].Weights, 1e-4)
			}
			return err
		})
		if err != nil {
			t.Errorf("%s: %v", o.Family, err)
		}
	}
}
