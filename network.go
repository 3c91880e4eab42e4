package nadir

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/validate"
)

// Architecture makes a model a network. [neural.Options] has the details and the defaults.
//
// A network's L2 is not cross-validated, and defaults to [neural.L2For].
// It trains with Adam and stops early, unless [Solving] says otherwise.
type Architecture struct {
	// Hidden has the units in each hidden layer. An autoencoder has one
	// layer, by default of half as many units as features, and at most 64.
	Hidden     []int
	Activation neural.Activation

	// These are for the models [neural.Autoencoder] and [neural.ICA], which take no target.
	Sparsity                     neural.Sparsity
	SparsityWeight, SparsityRate float64

	// AllRows holds no rows out, so that training does not stop early.
	AllRows bool
}

// Neural reports whether the options are for a network or an autoencoder.
func (o Options) Neural() bool { return len(o.Hidden) > 0 || neural.Reconstructs(o.Model) }

// Network returns the model's network, which must not be changed, or nil if the model is linear.
func (m *Model) Network() *neural.Model {
	network, _ := m.predictor.(*neural.Model)
	return network
}

// reconstructs reports whether the model is an autoencoder, which has no target.
func (m *Model) reconstructs() bool { return neural.Reconstructs(m.family) }

// Sparsity is the penalty on an autoencoder's codes.
type Sparsity struct {
	Kind   neural.Sparsity `json:"kind"`
	Weight float64         `json:"weight"`
	Rate   float64         `json:"rate,omitempty"` // under [neural.KL]
}

// EarlyStop is the rows that were kept out of training, to stop it by. A network has
// their scores too, unless it started from a model that may have seen them. They are a little optimistic, because those rows chose its weights.
type EarlyStop struct {
	Rows   int                `json:"rows"`
	Scores validate.Estimates `json:"scores,omitempty"`
	Draw   *Draw              `json:"draw,omitempty"`
}

// neuralOptions describes the task's network.
func (t *task) neuralOptions() (o neural.Options, err error) {
	given := t.options
	o = neural.Options{
		Family: t.model.family, Hidden: given.Hidden, Activation: given.Activation, L2: t.model.training.L2,
		Sparsity: given.Sparsity, SparsityWeight: given.SparsityWeight, Rate: given.SparsityRate,
		Standardize: t.linear.Standardize, Impute: t.linear.Impute, Delta: given.Delta, Seed: given.Seed,
		Holdout: given.EarlyStopping, AllRows: given.AllRows, Solver: given.Solver, Tuning: given.Tuning, Settings: t.linear.Settings,
	}
	if o.Settings.Patience = given.Patience; len(o.Hidden) == 0 {
		o.Hidden = []int{min(max(t.model.encoding.Len()/2, 1), 64)}
	}
	if given.Init != nil {
		o.Start, err = t.match.network(given.Init.Network())
	}
	return o, err
}

// fitNetwork is [Fit] for a network.
func (t *task) fitNetwork(ctx context.Context) (*Model, error) {
	const mostShared = 100_000_000 // every rank shuffles the numbers of all the rows
	if t.share.Ranks != nil && t.share.Total > mostShared {
		return nil, fmt.Errorf("%d rows are past the limit of %d for a network across ranks", t.share.Total, mostShared)
	}
	t, err := t.inPieces(ctx)
	if err != nil {
		return nil, err
	}
	if t.options.L2 == nil { // there may now be more rows
		t.model.training.L2 = neural.L2For(t.model.family, t.share.Total)
	}
	o, err := t.neuralOptions()
	if err != nil {
		return nil, err
	}
	var draw *Draw
	if share := o.HeldShare(t.share.Total); share != 0 {
		if o.Held, draw, err = t.heldFromNetwork(ctx, share); err != nil {
			return nil, fmt.Errorf("early stopping: %w", err)
		} else if o.Held != nil {
			o.Holdout = 0
		}
	}
	result, err := neural.Fit(ctx, t.data, o)
	if result.Model == nil {
		return nil, t.model.locate(t.table, err)
	}
	if unsettled := result.Status == optimize.Stalled || result.Status == optimize.Limit; unsettled && result.Model.Activation == neural.ReLU {
		if result.Status == optimize.Stalled { // the run can only suspect the gradient
			result.Reason = "no step makes progress"
		}
		reason := option.Sprintf("%s; ReLU has corners, where no gradient need vanish, so end the fit by %s or %s, or use %s tanh",
			result.Reason, option.EarlyStopping, option.MaxPasses, option.Activation)
		result.Reason = reason.WithFlags() // as the model file has its remarks
		err = option.Errorf("%w (%s): %s", optimize.ErrNotConverged, result.Status, reason)
	}
	m, training := t.model, &t.model.training
	m.predictor, m.deviation = result.Model, result.Deviation
	training.Status, training.Reason, training.Solver, training.Delta = result.Status, result.Reason, result.Solver, result.Delta
	training.Objective, training.Iterations, training.Passes = result.Objective, result.Iterations, math.Round(10*result.Passes)/10
	if used := result.Options; used.Sparsity != neural.NoSparsity {
		if training.Sparsity = (&Sparsity{Kind: used.Sparsity, Weight: used.SparsityWeight}); used.Sparsity == neural.KL {
			training.Sparsity.Rate = used.Rate
		}
	}
	if held := t.options.Ranks.Count(len(result.Held)); held > 0 {
		if unseen := t.stoppedEarly(held, draw); unseen && result.Status != optimize.Diverged && !t.options.scoreOnly {
			t.scoreHeld(ctx, result.Held)
		}
	}
	return m, err
}

// scoreHeld scores the rows that stopped the training. A model is worth keeping even if that fails.
func (t *task) scoreHeld(ctx context.Context, rows []int) {
	m, held := t.model, t.data.Select(rows)
	scores, err := m.scorable(ctx, m.predictor, held.X, held.Offsets)
	if held.Ranks.Any(err != nil) {
		return
	}
	p, metrics := m.kind().Predictions(scores, held.Y, kernel.Pick(t.weights, rows)), m.allMetrics()
	if held.Ranks == nil {
		m.stoppedBy = &p
	} else if !t.gathers() {
		metrics = slices.DeleteFunc(metrics, isNoMean)
	}
	m.training.EarlyStop.Scores = validate.Estimates{}
	for metric, score := range scoreAcross(held.Ranks, p, metrics...) {
		m.training.EarlyStop.Scores[metric] = validate.Estimate{Mean: score, StdErr: math.NaN()}
	}
}

// network returns a copy whose inputs are in the matched order. A new input has weights of zero.
func (m match) network(from *neural.Model) (*neural.Model, error) {
	if neural.Reconstructs(from.Family) && (slices.Contains(m, -1) || len(m) != len(from.Center)) {
		return nil, errors.New("an autoencoder can only start from one with the same features")
	}
	to, units := *from, len(from.Layers[0].Bias)
	for _, list := range []*[]float64{&to.Center, &to.Scale, &to.Fill, &to.DecoderBias} {
		if len(*list) > 0 {
			*list = m.arrange(*list)
		}
	}
	to.Layers = slices.Clone(from.Layers)
	to.Layers[0].Weights = make([]float64, len(m)*units)
	for j, place := range m {
		if place >= 0 {
			copy(to.Layers[0].Weights[j*units:], from.Layers[0].Weights[place*units:][:units])
		}
	}
	return &to, nil
}
