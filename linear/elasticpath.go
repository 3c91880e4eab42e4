package linear

import (
	"cmp"
	"context"
	"math"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/optimize"
)

// LargestL1 is like [Fitter.Penalties] for the L1 penalty. Largest is the least
// that leaves every penalised coefficient at zero. The error is a [NullFitError]
// if there is no such fit.
func (f *Fitter) LargestL1(ctx context.Context) (largest, decisive float64, err error) {
	result, x, err := f.fitElastic(ctx, Penalty{L1: math.MaxFloat64}, Auto, optimize.Settings{})
	if err != nil {
		return 0, 0, &NullFitError{result, err}
	}
	f.start = x
	e := f.elastic
	null, err := e.at(ctx, x) // which costs no pass after prox-newton
	if err != nil {
		return 0, 0, err
	}
	density, err := e.design.Density(ctx, e.weights)
	if err != nil {
		return 0, 0, err
	}
	decisive = math.Inf(1)
	for j := range e.design.Scale {
		unit, free := f.factor(j)*f.penaltyUnit(j), e.term(j)
		if free.L1 = 0; unit == 0 {
			continue
		}
		for _, g := range null.Grad[j*e.outputs : (j+1)*e.outputs] {
			largest = max(largest, math.Abs(free.Violation(0, g))/unit)
		}
		// By this penalty a feature has entered if its correlation with the
		// slopes is a tenth. One that is mostly zero is judged by the rows that have it.
		decisive = min(decisive, 0.1*e.slopeSizeAt(null.F)/unit/math.Sqrt(density[j]))
	}
	if largest == 0 { // no penalty makes any difference
		return 1, 1, nil
	}
	const most = 1e280
	return min(largest, most), min(max(decisive, 1/most), largest, most), nil
}

// A NullFitError says that the features which the penalty leaves free could not be fitted by themselves.
type NullFitError struct {
	Result Result
	Err    error
}

func (e *NullFitError) Error() string { return e.Err.Error() }
func (e *NullFitError) Unwrap() error { return e.Err }

// Advance takes several fitters most of the way to their fits under a penalty.
// It changes no answer, but folds of one wide, dense matrix get there sooner,
// because one pass checks all the features for them all. Together they
// keep about so many bytes, as in [Fitter.Trim].
func Advance(ctx context.Context, fitters []*Fitter, p Penalty, bytes int) error {
	if err := p.check(); err != nil || !worthAdvancing(fitters, p) {
		return err
	}
	designs, slopes, errs := make([]*design.Design, len(fitters)), make([][][]float64, len(fitters)), make([]error, len(fitters))
	reached, misfits := make([][]float64, len(fitters)), make([]float64, len(fitters))
	kernel.Parallel(len(fitters), func(m int) {
		f := fitters[m]
		e := f.elasticUnder(p)
		var at *optimize.Point
		if at, errs[m] = e.at(ctx, f.start); errs[m] == nil {
			reached[m], errs[m] = e.set.improve(ctx, f.start, at.Grad, f.options.Settings.Tol)
		}
		designs[m], slopes[m], misfits[m] = e.design, e.set.slopes, e.set.misfit
		f.Trim(bytes / len(fitters))
	})
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	grads, err := design.MulTogether(ctx, designs, slopes)
	if err != nil {
		return err
	}
	for m, f := range fitters {
		e, x := f.elastic, reached[m]
		f.start, e.known = x, evaluation{x: x, grad: grads[m], penalty: e.penalty, f: misfits[m] + e.addPenalty(grads[m], x)/2}
	}
	return nil
}

func worthAdvancing(fitters []*Fitter, p Penalty) bool {
	const mostSlopes = 1 << 22
	var designs []*design.Design
	for _, f := range fitters {
		d, solver := f.objective.design, f.options.Solver
		if !solver.takesProxNewton() || d.Ranks() != nil || f.objective.outputs != fitters[0].objective.outputs ||
			d.Width() < d.Rows() || len(fitters)*max(d.Rows(), d.Width())*f.objective.outputs > mostSlopes {
			return false
		}
		designs = append(designs, d)
	}
	return p.L1 > 0 && len(fitters) > 1 && design.Shareable(designs)
}
