package linear

import (
	"context"
	"errors"

	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/optimize"
)

// pilot returns the means for a loss to learn a parameter. Its fits change a copy of the objective.
func (o objective) pilot(ctx context.Context) family.Pilot {
	p := family.Pilot{Rows: o.design.AllRows(), Coefficients: float64(o.intercepts())}
	for _, scale := range o.design.Scale {
		if scale != 0 {
			p.Coefficients++
		}
	}
	p.Uniform = func(row int) float64 { return uniform(0, o.design.Share().First+row) }
	p.Fit = func(l family.Loss, ridge, tol float64) ([]float64, error) {
		o.loss, o.base, o.weights = l, l.Baseline(), l.Rows().Weights
		o.penalty, o.penalised = make([]float64, o.design.Width()), true
		for j := range o.design.Scale {
			o.penalty[j] = ridge
		}
		method, _, err := o.method(Auto, Tuning{})
		if err != nil {
			return nil, err
		}
		settings := optimize.Settings{Tol: tol, MaxIterations: 200}
		run, err := optimize.Minimize(ctx, o.problem(), o.baselinePoint(), method, settings)
		if err != nil && !errors.Is(err, optimize.ErrNotConverged) {
			return nil, err
		}
		at, err := o.at(ctx, run.X)
		if err != nil {
			return nil, err
		}
		return at.state, nil
	}
	return p
}
