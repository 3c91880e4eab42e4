package linear

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/spd"
	"github.com/nadir/nadir/linear/internal/hessian"
	"github.com/nadir/nadir/optimize"
)

// Penalties returns two landmarks for a search over the penalty. At largest
// there is next to no fit. By decisive even the feature in the smallest units,
// or most like the others, is nearly free: a rise in held-out loss below it is
// due to overfitting, and no feature is still waiting for its turn.
func (f *Fitter) Penalties(ctx context.Context) (largest, decisive float64, err error) {
	o := f.problem(Penalty{}, newWorkspace(f.options.Seed))
	release, err := o.reserve(ctx, Auto)
	if err != nil {
		return 0, 0, err
	}
	defer release()
	start, err := o.At(ctx, o.InterceptOnly())
	if err != nil {
		return 0, 0, err
	}
	density := o.Design.Density(ctx, o.Weights)
	unexplained, err := f.unexplained(ctx)
	if err != nil {
		return 0, 0, err
	}
	gain, decisive := 0.0, math.Inf(1) // a penalty λ lets the loss fall by gain/λ at most
	for j := range o.Design.Scale {
		unit := f.penaltyUnit(j) * math.Sqrt(f.factor(j))
		if unit == 0 {
			continue
		}
		for _, g := range start.Grad[j*o.Outputs : (j+1)*o.Outputs] {
			gain += g / unit * g / unit / 2
		}
		// At this penalty the feature's coefficient is halved. One that is
		// mostly zero is judged by the rows that have it.
		halving := o.Base.Curvature / unit / unit
		largest, decisive = max(largest, 100*halving), min(decisive, halving*f.effectiveCurvature()*unexplained[j]/density[j]/10)
	}
	if start.F > 0 {
		largest = max(largest, gain/(0.01*start.F))
	}
	largest, decisive = withinRange(largest, decisive)
	return largest, decisive, ctx.Err()
}

// withinRange leaves room to multiply the landmarks.
func withinRange(largest, decisive float64) (float64, float64) {
	if largest == 0 { // no penalty makes any difference
		return 1, 1
	}
	const most = 1e280
	return min(largest, most), min(max(decisive, 1/most), largest, most)
}

// unexplained returns the share of each column's variance that the earlier columns
// do not explain, as for an end time beside a start time. It is 1 for a column
// that they determine exactly, and for all if there are too many to factor.
func (f *formulation) unexplained(ctx context.Context) ([]float64, error) {
	n, width := f.objective.Design.AllRows(), f.objective.Design.Width()
	unexplained := slices.Repeat([]float64{1}, width)
	if width > 1000 || n < 2*width { // in wide data, chance alone explains every column
		return unexplained, nil
	}
	var sample design.Sample
	for row := range f.objective.Design.Rows() {
		if f.objective.Design.Uniform(f.options.Seed, row)*float64(n) < float64(20*width+1000) {
			sample.Add(row, f.objective.Weights[row])
		}
	}
	gram := f.objective.Design.Gram(ctx, sample, false)
	// A determined column's pivot is made of the shift alone, and grows with it.
	factor, shift, err := spd.Factor(ctx, gram, hessian.LeastShift)
	shifted, _, shiftedErr := spd.Factor(ctx, gram, 10*shift)
	for j := range unexplained {
		if pivot := factor.Row(j)[j]; shifted.Row(j)[j] < 1.5*pivot {
			unexplained[j] = min(pivot*pivot/gram.Row(j)[j], 1)
		}
	}
	return unexplained, cmp.Or(err, shiftedErr)
}

// effectiveCurvature is the share of the baseline's curvature that holds the rows at their distance from it.
// It is small if Huber's δ is, and a penalty must then be as much smaller to leave a feature free.
func (f *formulation) effectiveCurvature() float64 {
	if delta := f.objective.Base.Delta; delta > 0 && f.objective.Base.Loss > 0 {
		return min(delta*delta/f.objective.Base.Loss, 1)
	}
	return 1
}

// LargestL1 is like [Fitter.Penalties] for the L1 penalty. Largest is the least
// that leaves every penalised coefficient at zero. The error is a [NullFitError]
// if there is no such fit.
func (f *Fitter) LargestL1(ctx context.Context) (largest, decisive float64, err error) {
	o := f.problem(Penalty{L1: math.MaxFloat64}, f.work)
	if result, err := f.solve(ctx, o, Auto, optimize.Settings{}); err != nil {
		return 0, 0, &NullFitError{result, err}
	}
	null, err := o.workingSets().At(ctx, f.start) // which costs no pass after prox-newton
	if err != nil {
		return 0, 0, err
	}
	f.beginPath()
	density := o.Design.Density(ctx, o.Weights)
	decisive = math.Inf(1)
	for j := range o.Design.Scale {
		unit, free := f.objective.L1Factors[j], o.Term(j)
		if free.L1 = 0; unit == 0 {
			continue
		}
		for _, g := range null.Grad[j*o.Outputs : (j+1)*o.Outputs] {
			largest = max(largest, math.Abs(free.Violation(0, g))/unit)
		}
		// By this penalty a feature has entered if its correlation with the
		// slopes is a tenth. One that is mostly zero is judged by the rows that have it.
		decisive = min(decisive, 0.1*o.SlopeSize(null.F*f.effectiveCurvature())/unit/math.Sqrt(density[j]))
	}
	largest, decisive = withinRange(largest, decisive)
	return largest, decisive, ctx.Err()
}

// A NullFitError says that the features which the penalty leaves free could not be fitted by themselves.
type NullFitError struct {
	Result Result
	Err    error
}

func (e *NullFitError) Error() string { return e.Err.Error() }

func (e *NullFitError) Unwrap() error { return e.Err }
