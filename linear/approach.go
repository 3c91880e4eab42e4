package linear

import (
	"context"
	"math"

	"github.com/nadir/nadir/internal/memory"
	"github.com/nadir/nadir/linear/internal/gram"
	"github.com/nadir/nadir/optimize"
)

// Approach is [Fitter.FitPenalty] for ranking penalties, where proving a gap takes as long again as closing it.
// It stops once a step changes the objective by at most change of itself, and may report no gap.
func (f *Fitter) Approach(ctx context.Context, p Penalty, change float64) (Result, error) {
	if f.mayApproach(ctx, p) {
		f.beginPath()
		f.resume()
		value, arrived := f.approachByGram(ctx, p, change)
		if !arrived && p.L1 > 0 {
			value, arrived = f.approachByColumns(ctx, p, change)
		}
		if arrived && ctx.Err() == nil {
			return f.arrive(value), nil
		}
	}
	settings := f.options.Settings
	settings.MinChange, settings.Tol = change, max(settings.Tol, change) // dual descent aims at a gap, and takes few iterations
	return f.fit(ctx, p, settings, false)
}

// ApproachesRidge reports whether, under one L2 penalty after another, [Fitter.Approach] takes far less work than proven fits.
func (f *Fitter) ApproachesRidge() bool { return suitsGramUnderL2(f.objective) }

// mayApproach reports whether the methods below apply. They move the start, and leave any error to the fit that follows them.
func (f *Fitter) mayApproach(ctx context.Context, p Penalty) bool {
	return (p.L1 > 0 || p.L2 > 0 && f.ApproachesRidge()) && f.options.Solver.isAuto() && f.objective.Design.Local() &&
		p.check() == nil && f.farCells.check(ctx, f.formulation, p) == nil
}

// beginPath prepares for fits under one penalty after another.
func (f *Fitter) beginPath() {
	if f.gram == nil && suitsGram(f.objective) {
		f.gram = gram.New(f.objective, f.options.Seed)
	}
}

func (f *Fitter) approachByGram(ctx context.Context, p Penalty, change float64) (value float64, arrived bool) {
	if f.gram == nil {
		return 0, false
	}
	release, err := memory.Reserve(ctx, "a path of penalties", f.gram.Bytes(), f.gram.Bytes(), func() { f.Trim(0) })
	if err != nil {
		return 0, false
	}
	defer release()
	f.start, value, arrived = f.gram.Approach(ctx, f.under(p), f.start, change)
	return value, arrived
}

func (f *Fitter) approachByColumns(ctx context.Context, p Penalty, change float64) (value float64, arrived bool) {
	problem := f.problem(p, f.work)
	defer problem.close()
	release, err := problem.reserve(ctx, ProxNewton)
	if err != nil {
		return 0, false
	}
	defer release()
	f.start, value, arrived = problem.workingSets().Approach(ctx, f.start, change)
	return value, arrived
}

// resume starts from the journal's last record, if it has one.
func (f *Fitter) resume() {
	if journal := f.options.Settings.Journal; journal != nil {
		if last := journal.Last(); last != nil && len(last.X) == len(f.start) {
			f.start = last.X
		}
	}
}

// arrive takes the start for the fit, and records it.
func (f *Fitter) arrive(value float64) Result {
	if journal := f.options.Settings.Journal; journal != nil {
		journal.Record(&optimize.State{X: f.start})
	}
	passes := f.objective.Design.Passes()
	result := Result{
		Model: f.model(f.start), Status: optimize.Stopped, Reason: "a step would gain next to nothing", Objective: value, Gap: math.Inf(1),
		Solver: ProxNewton, Delta: f.objective.Base.Delta, Passes: passes - f.passes, Deviation: f.moments.Deviation,
	}
	f.fitted, f.passes = f.start, passes
	return result
}
