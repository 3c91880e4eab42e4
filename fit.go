// Package nadir fits machine-learning models to their optimum, and says how close it got.
//
// [Fit] takes a table to a self-contained [Model], choosing the kind of model
// and its penalty unless told. [FitRows] and [FitMatrix] do the same for slices
// and gonum matrices. [Load] reads a model that [Model.Save] or the command wrote.
//
// To read a file into a table, see package table/read. To minimise a function
// of your own, see package optimize.
package nadir

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table"
)

// Fit fits a model to the rows of t. The error is nil only if the fit
// converged, or [optimize.Stopped] as it was told to. If it wraps
// [optimize.ErrNotConverged] or the context's error, there may be a model too:
// the best so far, with its status in [Model.Training].
func Fit(ctx context.Context, t *table.Table, o Options) (*Model, error) {
	return jointly(ctx, t, o.Ranks, func(ctx context.Context) (*Model, error) { return fitTable(ctx, t, o) })
}

func fitTable(ctx context.Context, t *table.Table, o Options) (*Model, error) {
	task, err := newTask(t.WithContext(ctx), o)
	if err != nil {
		return nil, err
	}
	if !o.scoreOnly {
		m := task.model
		m.setRemarks(slices.Concat(m.encoding.Remarks(task.table, m.target), task.leaks(ctx), m.remarks))
	}
	if task.journal, err = task.openJournal(ctx); err != nil {
		return nil, err
	}
	if task.journal != nil {
		task.linear.Settings.Journal = task.journal
	}
	defer task.journal.close()
	if o.Neural() {
		return task.fitNetwork(ctx)
	}
	if o.EarlyStopping != 0 {
		return task.finish(task.fitEarly(ctx))
	}
	fitter, err := linear.NewFitter(ctx, task.data, task.linear)
	if err != nil {
		return nil, task.model.locate(task.table, err)
	}
	training := &task.model.training
	if !o.fixesPenalty() {
		if partial, err := task.choosePenalty(ctx, fitter); err != nil {
			return task.finish(partial, err)
		}
	}
	if err := task.warmStart(fitter); err != nil {
		return nil, err
	}
	result, err := fitter.FitPenalty(ctx, training.penalty())
	task.journal.close()
	if err == nil && result.Status == optimize.Converged {
		training.Inference, err = task.infer(ctx, result)
	}
	if err == nil && o.KeepPath && training.Validation != nil {
		task.model.path, err = task.tracePath(ctx, fitter)
	}
	if finished := result.Status == optimize.Converged || result.Status == optimize.Stopped; finished && err != nil {
		if ctx.Err() == nil {
			return nil, err
		}
		result.Status, result.Reason = optimize.Interrupted, "interrupted after the fit, before its standard errors or path"
	}
	return task.finish(result, err)
}

// finish completes the model with the outcome of a fit.
func (t *task) finish(result linear.Result, err error) (*Model, error) {
	if result.Model == nil {
		return nil, t.model.locate(t.table, err)
	}
	m, training := t.model, &t.model.training
	m.predictor, m.linear, m.deviation = result.Model, result.Model, result.Deviation
	if training.Delta = result.Delta; training.L1 > 0 {
		m.forgetUnused()
	}
	training.Status, training.Reason, training.Solver = result.Status, result.Reason, result.Solver
	training.Objective, training.Iterations = result.Objective, result.Iterations
	if t.journal != nil {
		result.Passes += t.journal.passes
	}
	training.Passes = math.Round(10*result.Passes) / 10
	if !math.IsInf(result.Gap, 1) {
		training.Gap = &result.Gap
	}
	training.Aliased = m.name(result.Aliased)
	if result.Status == linear.Separated {
		training.Reason = fmt.Sprintf("%s can predict some rows perfectly, so without a penalty the coefficients grow without end; "+
			"use a penalty, or drop the columns", listSome(m.name(result.Separating)))
		err = fmt.Errorf("%w (%s): %s", optimize.ErrNotConverged, result.Status, training.Reason)
	}
	return m, err
}

// forgetUnused zeroes what is known of the features that have no coefficient, which would be most of a sparse model's file.
func (m *Model) forgetUnused() {
	used := m.Used()
	for _, list := range []*[]float64{&m.deviation, &m.linear.Center, &m.linear.Fill} {
		if *list == nil {
			continue
		}
		kept := make([]float64, len(*list))
		for _, j := range used {
			kept[j] = (*list)[j]
		}
		*list = kept
	}
}
