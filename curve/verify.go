package curve

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/optimize"
)

// verify looks at the end of a run by the Jacobian, which the run does not have. The
// gradient vanishes on a plateau or a saddle too, and there is no Newton step
// along a valley of minima. The error says why the end is no minimum.
func (f *fitter) verify(ctx context.Context, start []float64, result *Result) error {
	m := f.model
	at, err := optimize.Evaluate(ctx, m.Problem(), result.X)
	if err != nil {
		return err
	}
	end, err := m.axesAt(ctx, result.X, lists.Filter(lists.UpTo(len(start)), func(j int) bool { return m.bounds().Presses(at, j) })...)
	if err != nil {
		return err
	}
	result.DegreesOfFreedom = m.Rows() - len(end.sigma)
	result.Undetermined = m.named(end.undetermined)

	// The residuals are orthogonal to every change that the parameters can make.
	orthogonal := end.gain(end.distances(0)) <= max(4*at.Rounding, f.options.Tol*at.F)
	switch {
	case at.F <= 4*at.Rounding: // nothing is lower than zero
	case orthogonal && !f.lostRank(ctx, start, result.X, end):
		if least, err := leastCurvature(at, end.units); err != nil {
			return err
		} else if least < -1e-6 {
			return errors.New("the fit ended at a saddle; start the parameters at different values")
		}
	case result.Status == optimize.Converged && isolated(at, start):
	default:
		return m.explain(end)
	}
	if result.Status != optimize.Converged {
		result.Status, result.Reason = optimize.Converged, "the residuals are as small as float64 allows"
	}
	return m.spread(ctx, result)
}

// lostRank reports whether the Jacobian has a lower rank at the end than elsewhere. If not,
// the model cannot tell some parameters apart anywhere, as in a·b·x.
func (f *fitter) lostRank(ctx context.Context, start, last []float64, end *axes) bool {
	if len(end.sigma)+len(end.held) == len(start) {
		return false
	}
	const trials = 8
	for b, tried := f.perturb(start), 0; tried < trials; tried++ {
		for _, j := range end.held {
			b[j] = last[j]
		}
		if elsewhere, err := f.model.axesAt(ctx, b, end.held...); err == nil && len(elsewhere.sigma) > len(end.sigma) {
			return true
		}
		b = f.fill(f.model, unknown(len(b)))
	}
	// A parameter with no effect at all is on a plateau, unless a bound or a column of zeros explains it.
	return len(end.held) == 0 && slices.Contains(end.units, math.Inf(1)) &&
		!slices.ContainsFunc(f.model.Columns, func(column []float64) bool { return floats.Norm(column, 1) == 0 })
}

// isolated reports whether the function rises measurably within the parameters'
// own sizes in every direction, as it does at b = 0 for b²·x, whose Jacobian vanishes there.
func isolated(at *optimize.Point, start []float64) bool {
	units := make([]float64, len(start))
	for j := range units {
		units[j] = 1 / max(math.Abs(start[j]), math.Abs(at.X[j]))
	}
	least, err := leastCurvature(at, units)
	return err == nil && least > 1e-6*at.F
}

// leastCurvature returns the Hessian's least eigenvalue in the given units, less its possible error.
func leastCurvature(at *optimize.Point, units []float64) (float64, error) {
	scaled := make([]float64, len(units))
	s, err := optimize.Lanczos{}.Extremes(func(dst, v []float64) error {
		err := at.Hessian(dst, floats.DivTo(scaled, v, units))
		floats.Div(dst, units)
		return err
	}, len(units))
	return s.Least.Value - 16*epsilon*math.Abs(s.Greatest.Value), err
}

// explain names the parameters behind an end that is no minimum.
func (m *Model) explain(end *axes) error {
	if suspects := m.named(end.undetermined); suspects != nil {
		return fmt.Errorf("the fit went where the data do not determine %s; try another start, or a simpler curve",
			strings.Join(suspects, ", "))
	}
	step := end.move(make([]float64, len(end.units)), end.distances(0)) // the one that is still wanted
	floats.Mul(step, end.units)
	longest := floats.Norm(step, math.Inf(1))
	return fmt.Errorf("no step lowers the residuals, though they have not settled in %s; try another start",
		strings.Join(m.named(func(j int) bool { return math.Abs(step[j]) >= longest/2 }), ", "))
}

func (m *Model) named(chosen func(j int) bool) (names []string) {
	for j, name := range m.Parameters {
		if chosen(j) {
			names = append(names, name)
		}
	}
	return names
}

// undetermined reports whether parameter j has a part in an axis that was lost in rounding.
func (a *axes) undetermined(j int) bool {
	return !slices.Contains(a.held, j) && floats.Norm(a.v.RawRowView(j)[len(a.sigma):], 2) > 1e-8
}
