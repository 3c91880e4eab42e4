package nadir

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/dataset"
	"github.com/nadir/nadir/internal/holdout"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/validate"
)

func (f *fitting) neuralOptions() (o neural.Options, err error) {
	given := f.options
	o = neural.Options{
		Family: f.rows.Family, Hidden: given.Hidden, Activation: given.Activation, L2: f.model.training.L2,
		Sparsity: given.Sparsity, SparsityWeight: given.SparsityWeight, Rate: given.SparsityRate,
		Standardize: f.linear.Standardize, Impute: f.linear.Impute, Delta: given.Delta, Seed: given.Seed,
		Holdout: given.EarlyStopping, AllRows: given.AllRows, Solver: given.Solver, Tuning: given.Tuning, Settings: f.linear.Settings,
	}
	o.Settings.Patience = given.Patience
	if len(o.Hidden) == 0 {
		o.Hidden = []int{min(max(f.rows.Encoding.Len()/2, 1), 64)}
	}
	o.Start, err = f.start.Network()
	return o, err
}

// trainNetwork fits a network, which as a rule holds some rows out to stop by.
func (f *fitting) trainNetwork(ctx context.Context) (s solution, err error) {
	if err := checkSharedNetwork(f.rows); err != nil {
		return s, err
	}
	rows, err := f.rows.InPieces(ctx, f.splitting.Scheme)
	if err != nil {
		return s, err
	}
	f.model.training.L2 = f.options.penalty(rows).L2 // there may now be more rows
	o, err := f.neuralOptions()
	if err != nil {
		return s, err
	}
	var draw *Draw
	if share := o.HeldShare(rows.Share.Total); share != 0 {
		if o.Held, draw, err = f.heldFromNetwork(ctx, rows, share); err != nil {
			return s, fmt.Errorf("early stopping: %w", err)
		}
		if o.Held != nil {
			o.Holdout = 0
		}
	}
	result, err := neural.Fit(ctx, rows.Data, o)
	if result.Model == nil {
		return s, rows.Locate(rows.Table, err)
	}
	err = f.adoptNetwork(result, err)
	if held := rows.Select(result.Held); held.Share.Total > 0 && f.stoppedEarly(held, draw) && result.Status != optimize.Diverged {
		s.held = held
	}
	return s, err
}

// heldFromNetwork lists the rows that are to stop a network's training, or returns nil if the network
// is to choose them. If they were drawn, and no model that it starts from has seen them, it says how.
func (f *fitting) heldFromNetwork(ctx context.Context, rows *dataset.Set, share float64) ([]int, *Draw, error) {
	splitter, err := f.splitter(ctx, rows)
	switch {
	case err != nil:
		return nil, nil, err
	case !splitter.CanDraw(share):
		split, err := f.holdOut(splitter, share)
		return split.Test, nil, err
	case !f.journal.State().FairSplits: // the first release let the network choose
		return nil, nil, nil
	}
	before := f.drawOfInit()
	held, draw, err := splitter.Draw(ctx, share, (*holdout.Draw)(before))
	if f.start != nil && before == nil {
		draw = nil
	}
	return held, (*Draw)(draw), err
}

// drawOfInit returns the draw of the model to start from, if it has one and had the same columns.
func (f *fitting) drawOfInit() *Draw {
	from := f.options.Init
	if from == nil || from.training.EarlyStop == nil || from.training.EarlyStop.Draw == nil {
		return nil
	}
	theirs, _ := from.schema.Inputs()
	ours, _ := f.rows.Inputs()
	slices.Sort(theirs)
	slices.Sort(ours)
	if draw := from.training.EarlyStop.Draw; slices.Equal(theirs, ours) && len(draw.Below) == max(len(f.rows.Classes), 1) {
		return draw
	}
	return nil
}

// adoptNetwork completes the model with the outcome of a network's fit.
func (f *fitting) adoptNetwork(result neural.Result, err error) error {
	if (result.Status == optimize.Stalled || result.Status == optimize.Limit) && result.Model.Activation == neural.ReLU {
		if result.Status == optimize.Stalled { // the run can only suspect the gradient
			result.Reason = "no step makes progress"
		}
		reason := option.Sprintf("%s; ReLU has corners, where no gradient need vanish, so end the fit by %s or %s, or use %s tanh",
			result.Reason, option.EarlyStopping, option.MaxPasses, option.Activation)
		result.Reason = reason.WithFlags() // as the model file has its remarks
		err = option.Errorf("%w (%s): %s", optimize.ErrNotConverged, result.Status, reason)
	}
	m, training := f.model, &f.model.training
	m.predictor, m.deviation = result.Model, result.Deviation
	training.Status, training.Reason, training.Solver, training.Delta = result.Status, result.Reason, result.Solver, result.Delta
	training.Objective, training.Iterations, training.Passes = result.Objective, result.Iterations, toTenths(result.Passes)
	if used := result.Options; used.Sparsity != neural.NoSparsity {
		training.Sparsity = &Sparsity{Kind: used.Sparsity, Weight: used.SparsityWeight}
		if used.Sparsity == neural.KL {
			training.Sparsity.Rate = used.Rate
		}
	}
	return err
}

// scoreHeld scores the rows that stopped the training. A model is worth keeping even if that fails.
func (f *fitting) scoreHeld(ctx context.Context, held *dataset.Set) {
	m := f.model
	scores, err := held.Scores(ctx, m.predictor, held.Data.X, held.Data.Offsets)
	if held.Agree(err) != nil {
		return
	}
	p := held.Kind().Predictions(scores, held.Data.Y, held.Weights)
	if !held.Shared() {
		m.stoppedBy = &p
	}
	m.training.EarlyStop.Scores = validate.Estimates{}
	for metric, score := range held.Score(ctx, p, f.rows.AffordableMetrics()...) {
		m.training.EarlyStop.Scores[metric] = validate.Estimate{Mean: score, StdErr: math.NaN()}
	}
}
