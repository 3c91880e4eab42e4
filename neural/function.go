package neural

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/lists"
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
	s := newShape(o.Family, o.Activation, len(loss.Mean), o.Hidden, len(loss.Intercept))
	if err := o.checkShape(s); err != nil {
		return nil, err
	}
	if err := data.Ranks.Agree(memory.Check("training the network", s.leastMemory())); err != nil {
		return nil, err
	}
	view := func(t design.Transform) *design.Design { return design.Shared(data.Ranks, loss.X, t) }
	f := &Function{options: o, blank: blank(ctx, loss, view, o)}
	if err := cmp.Or(f.holdOut(ctx, f.allRows(s, loss, view), data), ctx.Err()); err != nil {
		return nil, err
	}
	f.Problem, f.Start = f.train.problem(), f.start()
	return f, nil
}

func newLoss(ctx context.Context, data linear.Data, o Options) (*linear.Loss, error) {
	var rows, cols int
	if data.X != nil {
		rows, cols = data.X.Dims()
	}
	if cols == 0 {
		return nil, errors.New("there are no features")
	}
	if Reconstructs(o.Family) { // the features and weights are checked as for any model
		if data.Offsets != nil {
			return nil, fmt.Errorf("%s takes no offset", o.Family)
		}
		data.Y, o.Family = make([]float64, rows), linear.LeastSquares
	}
	asLinear := linear.Options{Family: o.Family, Standardize: o.Standardize, Impute: o.Impute, Delta: o.Delta}
	fitter, err := linear.NewFitter(ctx, data, asLinear)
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
	return &subset{objective: shared, design: view(t), rows: lists.UpTo(len(loss.Weights)), factor: 1}
}

// random returns a generator for one use of the seed.
func (f *Function) random(use uint64) *rand.Rand { return rand.New(rand.NewPCG(f.options.Seed, use)) }

// start is the given model, or random weights whose biases give the targets' mean.
func (f *Function) start() []float64 {
	if f.options.Start != nil {
		return f.variablesOf(f.options.Start)
	}
	o, random := f.train.objective, f.random(1)
	x := make([]float64, o.variables())
	layers := split(o.shape, x)
	for _, l := range layers {
		limit := math.Sqrt(6 / float64(l.w.Rows+l.w.Cols)) // preserves variance from layer to layer (Glorot and Bengio, 2010)
		for i := range l.w.Data {
			l.w.Data[i] = limit * (2*random.Float64() - 1)
		}
	}
	first, last := layers[0], layers[len(layers)-1]
	if !o.tied {
		copy(last.bias, o.loss.Intercept)
		return x
	}
	if o.sparsity == KL {
		floats.AddConst(logit(o.rate), first.bias)
	}
	for j := range last.bias {
		last.bias[j] = logit(min(max(o.origin[j], 0.01), 0.99))
	}
	return x
}

func logit(p float64) float64 { return math.Log(p / (1 - p)) }
