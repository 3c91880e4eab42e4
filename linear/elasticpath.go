package linear

import (
	"cmp"
	"context"
	"math"
	"slices"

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
		decisive = min(decisive, 0.1*e.slopeSizeAt(null.F*e.grip())/unit/math.Sqrt(density[j]))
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

// Advance takes several fitters towards their fits under a penalty, and mostly all the way.
// It changes no answer, but folds of one wide, dense matrix get there sooner,
// because one pass checks all the features for them all. Together they
// keep about so many bytes, as in [Fitter.Trim].
//
// Unless it fails, it reports which have arrived: their gap is proven within the tolerance,
// and [HeldOut] predicts by that fit. The others still need [Fitter.FitPenalty].
func Advance(ctx context.Context, fitters []*Fitter, p Penalty, bytes int) (arrived []bool, err error) {
	arrived = make([]bool, len(fitters))
	if err := p.check(); err != nil || !worthAdvancing(fitters, p) {
		return arrived, err
	}
	designs, weights, slopes := make([]*design.Design, len(fitters)), make([][]float64, len(fitters)), make([][][]float64, len(fitters))
	reached, errs := make([]advanced, len(fitters)), make([]error, len(fitters))
	kernel.Parallel(ctx, len(fitters), func(m int) {
		f := fitters[m]
		e := f.elasticUnder(p)
		reached[m], errs[m] = e.advance(ctx, f.start, f.options.Settings.Tol)
		designs[m], weights[m], slopes[m] = e.design, e.weights, e.set.slopes
		f.Trim(bytes / len(fitters))
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	products, err := design.MulTogether(ctx, designs, weights, slopes)
	if err != nil {
		return nil, err
	}
	kernel.Parallel(ctx, len(fitters), func(m int) {
		f := fitters[m]
		f.start, errs[m] = reached[m].x, f.elastic.complete(ctx, reached[m], &products[m], slopes[m])
		if arrived[m] = errs[m] == nil && f.provenAtOnce(ctx, p); arrived[m] {
			f.fitted, f.elastic.settled = f.start, false
		}
	})
	return arrived, cmp.Or(errs...)
}

// provenAtOnce reports whether [Fitter.FitPenalty] would succeed at the known evaluation with no more work.
func (f *Fitter) provenAtOnce(ctx context.Context, p Penalty) bool {
	e, known := f.elastic, f.elastic.known
	gap, _, total := e.bound(known.x, known.f, known.grad, 0)
	return gap <= cmp.Or(f.options.Settings.Tol, optimize.DefaultTol)*total && f.refuseFarCells(ctx, p) == nil &&
		e.checkSeparation(&point{objective: e.objective, ctx: ctx, x: known.x, f: known.f, grad: known.grad}) == nil
}

// advanced is where a working set got to, with the smooth part there and its gradient in the set.
type advanced struct {
	x, grad []float64
	ids     []int
	f       float64
}

func (e *elastic) advance(ctx context.Context, from []float64, tol float64) (a advanced, err error) {
	at, err := e.at(ctx, from)
	if err != nil {
		return a, err
	}
	w := &e.set
	if a.x, err = w.improve(ctx, from, at.Grad, tol); err != nil {
		return a, err
	}
	a.f, a.ids, a.grad = w.misfit, make([]int, len(w.x)), make([]float64, len(w.x))
	for at, x := range w.x {
		v := &w.variables[at]
		a.f, a.ids[at], a.grad[at] = a.f+e.penalty[v.ID/e.outputs]*x*x/2, v.ID, v.Slope
	}
	return a, nil
}

// complete makes a the known evaluation. A coefficient outside the set gets the steepest gradient
// that the rough product allows, which serves the proof as well if the penalty holds it at zero.
func (e *elastic) complete(ctx context.Context, a advanced, product *design.Rough, slopes [][]float64) error {
	grad := product.Steepest()
	doubtful := slices.DeleteFunc(e.beyond(1, a.x, grad), func(id int) bool {
		_, inSet := slices.BinarySearch(a.ids, id)
		return inSet || id >= len(e.design.Scale)*e.outputs || math.Abs(grad[id]) <= e.l1[id/e.outputs]
	})
	var numbers []int
	for _, id := range doubtful {
		numbers = append(numbers, id/e.outputs)
	}
	columns, err := e.set.columns.Get(ctx, numbers)
	if err != nil {
		return err
	}
	for at, id := range doubtful {
		grad[id] = columns[at].Dot(slopes[id%e.outputs])
	}
	for at, id := range a.ids {
		grad[id] = a.grad[at]
	}
	e.known = evaluation{x: a.x, grad: grad, penalty: e.penalty, f: a.f, leastL1: e.size}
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
