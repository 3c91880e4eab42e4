package neural

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/memory"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
)

// A Function is what a fit minimises, for a caller to study or to minimise in its
// own way. Its variables are, layer by layer, the weights and then the biases,
// for centred inputs and amounts of unit spread.
type Function struct {
	Problem optimize.Problem // on the rows that are not held out
	Start   []float64
	Held    []int // the data's rows that are held out

	options     Options
	blank       Model
	train, held *subset // held may be nil
}

// NewFunction checks the data, learns its columns' scales and holds out the rows
// that the options call for. An autoencoder ignores the targets.
func NewFunction(ctx context.Context, data linear.Data, o Options) (*Function, error) {
	o, err := o.withDefaults()
	if err != nil {
		return nil, err
	}
	loss, err := newLoss(ctx, data, o)
	if err != nil {
		return nil, err
	}
	features, outputs := len(loss.Mean), len(loss.Intercept)
	if Reconstructs(o.Family) {
		outputs = features
	}
	s := newShape(o.Family, o.Activation, slices.Concat([]int{features}, o.Hidden, []int{outputs}))
	if s.size() > MaxWeights {
		return nil, fmt.Errorf("layers of sizes %v have %.0f weights, and the limit is %d", s.sizes, s.size(), MaxWeights)
	}
	if err := o.checkStart(s); err != nil {
		return nil, err
	}
	if err := data.Ranks.Agree(memory.Check("training the network", s.leastMemory())); err != nil {
		return nil, err
	}
	f := &Function{options: o}
	view := func(t design.Transform) *design.Design { return design.Shared(data.Ranks, loss.X, t) }
	if f.blank, err = blank(ctx, loss, view, o); err != nil {
		return nil, err
	}
	if err := f.holdOut(ctx, f.allRows(s, loss, view), data); err != nil {
		return nil, err
	}
	f.Problem, f.Start = f.train.problem(), f.start()
	return f, nil
}

func newLoss(ctx context.Context, data linear.Data, o Options) (*linear.Loss, error) {
	if data.X == nil {
		return nil, errNoFeatures
	}
	rows, cols := data.X.Dims()
	if cols == 0 {
		return nil, errNoFeatures
	}
	if Reconstructs(o.Family) { // the features and weights are checked as for any model
		if data.Offsets != nil {
			return nil, fmt.Errorf("%s takes no offset", o.Family)
		}
		data.Y, o.Family = make([]float64, rows), linear.LeastSquares
	}
	fitter, err := linear.NewFitter(ctx, data, linear.Options{Family: o.Family, Standardize: o.Standardize, Impute: o.Impute, Delta: o.Delta})
	if err != nil {
		return nil, err
	}
	return fitter.Loss(), nil
}

// leastMemory is in bytes. Every solver keeps about eight vectors of the weights, and most keep a dozen or more.
func (s shape) leastMemory() float64 { return 8 * 8 * s.size() }

func (f *Function) allRows(s shape, loss *linear.Loss, view func(design.Transform) *design.Design) *subset {
	o, m := f.options, f.blank
	shared := &objective{shape: s, loss: loss, l2: o.L2, sparsity: o.Sparsity, beta: o.SparsityWeight, rate: o.Rate}
	t := design.Transform{Shift: m.Center, Scale: m.Scale, Fill: m.Fill}
	if s.tied {
		// Centred inputs decouple the weights from the biases, which makes every method faster.
		if shared.origin = make([]float64, len(m.Center)); s.biased {
			t.Shift = loss.Mean
		}
		for j, center := range m.Center {
			shared.origin[j] = (t.Shift[j] - center) * m.Scale[j]
		}
	}
	return &subset{objective: shared, design: view(t), rows: kernel.UpTo(len(loss.Weights)), factor: 1}
}

// random returns a generator for one use of the seed.
func (f *Function) random(use uint64) *rand.Rand { return rand.New(rand.NewPCG(f.options.Seed, use)) }

// start is the given model, or random weights whose biases give the targets' mean.
func (f *Function) start() []float64 {
	if f.options.Start != nil {
		return f.variablesOf(f.options.Start)
	}
	o := f.train.objective
	x := o.glorot(f.random(1))
	layers := split(o.shape, x)
	first, last := layers[0], layers[len(layers)-1]
	if !o.tied {
		copy(last.bias, o.loss.Intercept)
		return x
	}
	for k := range first.bias {
		if o.sparsity == KL {
			first.bias[k] = logit(o.rate)
		}
	}
	for j := range last.bias {
		last.bias[j] = logit(min(max(o.origin[j], 0.01), 0.99))
	}
	return x
}

func logit(p float64) float64 { return math.Log(p / (1 - p)) }

// adamSteps are longer than a network's, since tied weights have to grow far beyond their start.
var adamSteps = map[linear.Family]float64{Autoencoder: 0.03, ICA: 0.01}

// Method returns the method that a solver stands for here. A batch defaults to 128 rows,
// or fewer if the data has few. Adam's step defaults to 0.001, or 0.03 for an [Autoencoder]
// and 0.01 for [ICA], and it averages each epoch's iterates unless the settings are Plain.
func (f *Function) Method(solver linear.Solver, tuning optimize.Tuning) (optimize.Method, error) {
	if solver == linear.Auto || solver == "" {
		solver = linear.Adam
	}
	if solver == linear.Adam {
		tuning.Step = cmp.Or(tuning.Step, adamSteps[f.options.Family], 1e-3)
		tuning.Average = tuning.Average || !f.options.Settings.Plain
	}
	tuning.BatchSize = f.batchSize(tuning)
	switch {
	case tuning.Sparse != nil:
	case f.train.touchesFewColumns(tuning.BatchSize):
		tuning.Sparse = f.train.sparseTerms
	case solver != linear.SVRG: // SVRG converges to more digits than single precision has
		tuning.Sparse = f.train.singleTerms
	}
	return optimize.Named(string(solver), tuning)
}

func (f *Function) batchSize(tuning optimize.Tuning) int {
	return cmp.Or(tuning.BatchSize, min(max(f.Problem.Terms/32, 16), 128))
}
