package curve

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/internal/lists"
)

// spread gives a fit that has converged its [Result.root], from s²(JᵀJ)⁻¹. A parameter on a bound is taken to be known.
func (m *Model) spread(ctx context.Context, result *Result) error {
	onBound := lists.Filter(lists.UpTo(len(result.X)), func(j int) bool { return m.bounds().Touches(j, result.X[j]) })
	end, err := m.unweighted().axesAt(ctx, result.X, onBound...)
	if err != nil {
		return err
	}
	result.DegreesOfFreedom, result.Undetermined = m.Rows()-len(end.sigma), m.named(end.undetermined)
	if result.DegreesOfFreedom == 0 && !m.KnownErrors {
		return nil
	}
	variance := 1.0
	if m.loss().Delta > 0 {
		residuals, err := m.residuals(ctx, result.X)
		if err != nil {
			return err
		}
		if variance, err = m.robustVariance(residuals, len(end.sigma)); err != nil || math.IsNaN(variance) {
			return err
		}
	} else if !m.KnownErrors {
		variance = result.RSS / float64(result.DegreesOfFreedom)
	}
	result.root = make([][]float64, len(end.sigma))
	for k, sigma := range end.sigma {
		distances := make([]float64, k+1)
		distances[k] = math.Sqrt(variance) / sigma
		result.root[k] = end.move(make([]float64, len(result.X)), distances)
	}
	return nil
}

// setErrors multiplies the root out, for a model of all the parameters.
func (r *Result) setErrors(m *Model) {
	p := len(r.X)
	rows := make([][]float64, p) // of the root's transpose
	for j, name := range m.Parameters {
		rows[j] = lists.Map(r.root, func(axis []float64) float64 { return axis[j] })
		if !m.Fixed(j) && (r.root == nil || slices.Contains(r.Undetermined, name) || slices.Contains(r.OnBound, name)) {
			rows[j] = nil
		}
	}
	r.StdErr, r.Covariance = unknown(p), make([][]float64, p)
	for j, row := range rows {
		if r.Covariance[j] = unknown(p); row == nil {
			continue
		}
		r.StdErr[j] = floats.Norm(row, 2)
		for k, other := range rows {
			if other != nil {
				r.Covariance[j][k] = floats.Dot(row, other)
			}
		}
	}
}

// Reach returns how many standard errors an interval extends on each side, to hold the truth with a probability
// such as 0.95. It is a quantile of Student's t, or of the normal distribution if the errors are known.
func (m *Model) Reach(r Result, probability float64) float64 {
	switch below := (1 + probability) / 2; {
	case !(probability > 0 && probability < 1):
	case m.KnownErrors:
		return distuv.UnitNormal.Quantile(below)
	case r.DegreesOfFreedom > 0:
		return distuv.StudentsT{Sigma: 1, Nu: min(float64(r.DegreesOfFreedom), 1e7)}.Quantile(below)
	}
	return math.NaN()
}

// StdErrAt returns the standard errors of what [Model.At] gives for a fit, by the delta method.
// They are NaN if the fit has no standard errors, or leaves a parameter undetermined.
func (m *Model) StdErrAt(ctx context.Context, r Result, inputs []float64) (errs []float64, err error) {
	elsewhere, err := m.at(inputs)
	if err != nil {
		return nil, err
	}
	if r.root == nil || r.Undetermined != nil {
		return unknown(len(inputs)), nil
	}
	err = elsewhere.side(m.equation.right).sweep(ctx, r.X, unchanged, func(tape *autodiff.Tape, values []float64) {
		lengths, change := make([]float64, len(values)), make([]float64, len(values))
		for _, axis := range r.root {
			tape.Tangent(change, axis)
			for i, c := range change {
				lengths[i] = math.Hypot(lengths[i], c)
			}
		}
		errs = append(errs, lengths...)
	})
	return errs, err
}
