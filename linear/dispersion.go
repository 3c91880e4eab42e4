package linear

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/optimize"
)

// Estimate returns the options' family with any parameter that the rows are to decide: the negative binomial's α.
// That is the likeliest under a fit with next to no penalty, so one value serves a whole path.
// Every fit begins with it, and leaves the result in [Model.Family].
func Estimate(ctx context.Context, data Data, o Options) (Family, error) {
	parameter := family.Of(o.Family).Parameter
	if parameter == nil || parameter.Estimate == nil {
		return o.Family, nil
	}
	const mostRounds, steady = 50, 1e-7
	pilot, value := Options{NoIntercept: o.NoIntercept, Impute: o.Impute, Seed: o.Seed}, parameter.Value
	if data.X != nil {
		_, features := data.X.Dims()
		pilot.Standardize = slices.Repeat([]bool{true}, features)
	}
	var last *Model
	for range mostRounds {
		pilot.Family = o.Family.With(value)
		f, err := NewFitter(ctx, data, pilot)
		if err != nil {
			return "", err
		}
		if last, err = f.refit(ctx, last); err != nil {
			return "", err
		}
		rows, before := f.objective.Loss.Rows(), value
		scores, err := last.Scores(ctx, f.x, rows.Offsets)
		if err := f.objective.Design.Agree(err); err != nil {
			return "", err
		}
		if value = parameter.Estimate(*rows, scores, before); math.Abs(value-before) <= steady*value {
			break
		}
	}
	return o.Family.With(value), nil
}

// refit makes a pilot fit, from an earlier one if there is one. Its ridge is felt only if the rows are too few for
// the features, which would otherwise fit away the noise.
func (f *Fitter) refit(ctx context.Context, from *Model) (*Model, error) {
	const faint, crowded = 1e-10, 0.5
	x := f.objective.Design
	p := Penalty{L2: faint * f.objective.Base.Curvature}
	if crowding := float64(x.Width()) / float64(x.AllRows()); crowding > crowded {
		p.L2 = crowding
	}
	if from != nil {
		if err := f.StartFrom(from, p); err != nil {
			return nil, err
		}
	}
	fit, err := f.fit(ctx, p, optimize.Settings{Tol: 1e-12, MinChange: 1e-13, MaxIterations: 200}, false)
	if errors.Is(err, optimize.ErrNotConverged) {
		err = nil
	}
	return fit.Model, err
}
