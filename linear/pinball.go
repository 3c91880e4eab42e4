package linear

import (
	"context"

	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/linear/internal/glm"
	"github.com/nadir/nadir/optimize"
)

// fitPinball fits a quantile by a series of smooth fits, each from the last.
func (f *Fitter) fitPinball(ctx context.Context, loss *family.Pinball, p Penalty, s optimize.Settings) (Result, error) {
	var result Result
	x := f.start
	run, err := loss.Minimize(s, func(smooth family.Loss, s optimize.Settings) (_ optimize.Result, state []float64, err error) {
		form := *f.formulation
		form.objective = glm.New(f.objective.Design, smooth, f.objective.Penalty)
		round := form.fitter()
		round.start, round.given, round.farCells = x, x, f.farCells
		result, err = round.fit(ctx, p, s, true)
		if result.Model != nil {
			x = round.fitted
			if at, failed := form.objective.Evaluator(nil).At(context.WithoutCancel(ctx), x); failed == nil {
				state = at.State()
			}
		}
		return optimize.Result{
			X: x, F: result.Objective, Gap: result.Gap, Status: result.Status, Reason: result.Reason,
			Iterations: result.Iterations, Passes: result.Passes,
		}, state, err
	})
	result.Status, result.Reason, result.Objective, result.Gap = run.Status, run.Reason, run.F, run.Gap
	result.Iterations, result.Passes, f.passes = run.Iterations, run.Passes, f.objective.Design.Passes()
	if f.fitted = x; err == nil {
		f.start = x
	}
	return result, err
}
