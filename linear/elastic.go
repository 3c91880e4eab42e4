package linear

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/lasso"
	"github.com/nadir/nadir/optimize"
)

// A Penalty is L2/2·‖W‖² + L1·‖W‖₁: ridge, the lasso, or with both the elastic net.
type Penalty struct{ L1, L2 float64 }

func (p Penalty) check() error {
	for _, size := range []float64{p.L1, p.L2} {
		if !(size >= 0) || math.IsInf(size, 1) {
			return fmt.Errorf("the penalty is %v, and it must be finite and not negative", size)
		}
	}
	return nil
}

// An elastic is an objective with an L1 penalty, bounds, or features that its
// penalty leaves free. It lasts from one penalty to the next.
type elastic struct {
	*objective
	moments          design.Moments
	l1, lower, upper []float64 // for each of the design's columns, in its units; the bounds may be nil
	fall             float64   // the share by which it fell, until a working set is chosen
	size             float64   // of the penalty that l1 shares out

	set     workingSet
	known   evaluation // the last, which the next penalty starts from
	settled bool       // prox-newton has nothing left to do on its working set
	patient bool       // no proof is worth trying until then
	failed  attempt    // the last proof that fell short
}

// An evaluation is the smooth part at x, under one L2 penalty.
type evaluation struct {
	x, grad, penalty []float64
	f                float64
	leastL1          float64 // under which the gradient is close enough for a proof; see [elastic.complete]
}

// isElastic reports whether a fit is beyond the smooth solvers' proof.
func (f *Fitter) isElastic(p Penalty) bool {
	o := f.options
	return p.L1 > 0 || o.Lower != nil || o.Upper != nil || p.L2 > 0 && slices.Contains(o.Factors, 0) || o.Solver == ProxNewton
}

// elasticUnder puts the fitter under a penalty.
func (f *Fitter) elasticUnder(p Penalty) *elastic {
	o := &f.objective
	if f.elastic == nil {
		f.elastic = &elastic{objective: o, moments: f.moments, l1: make([]float64, o.design.Width())}
		f.elastic.forget()
		if f.options.Lower != nil || f.options.Upper != nil {
			f.elastic.lower, f.elastic.upper = f.scaleBounds(f.options.Lower, math.Inf(-1)), f.scaleBounds(f.options.Upper, math.Inf(1))
		}
	}
	f.penalize(p)
	e := f.elastic
	for j := 0; e.size != p.L1 && j < len(o.design.Scale); j++ {
		if e.l1[j] = f.factor(j) * f.penaltyUnit(j) * p.L1; e.l1[j] > heaviestPenalty {
			e.l1[j] = heaviestPenalty
		}
	}
	if p.L1 < e.size {
		e.fall = 1 - p.L1/e.size
	}
	e.size, e.failed = p.L1, attempt{}
	return e
}

func (f *Fitter) scaleBounds(bounds []float64, none float64) []float64 {
	scaled := slices.Repeat([]float64{none}, f.objective.design.Width())
	for j, bound := range bounds {
		if scale := f.objective.design.Scale[j]; scale != 0 {
			scaled[j] = bound / scale
		}
	}
	return scaled
}

// keepBounds puts back on its bound each of an output's coefficients that a change of units has moved off it.
func (f *Fitter) keepBounds(coef, x []float64) {
	e := f.elastic
	for j := range coef {
		switch scaled := x[j*e.outputs]; {
		case f.options.Lower != nil && (scaled <= e.lower[j] || coef[j] < f.options.Lower[j]):
			coef[j] = f.options.Lower[j]
		case f.options.Upper != nil && (scaled >= e.upper[j] || coef[j] > f.options.Upper[j]):
			coef[j] = f.options.Upper[j]
		}
	}
}

// term returns the penalties and bounds of the design's column j.
func (e *elastic) term(j int) lasso.Term {
	t := lasso.Term{L1: e.l1[j], L2: e.penalty[j], Lower: math.Inf(-1), Upper: math.Inf(1)}
	if e.lower != nil {
		t.Lower, t.Upper = e.lower[j], e.upper[j]
	}
	return t
}

func (f *Fitter) fitElastic(ctx context.Context, p Penalty, solver Solver, s optimize.Settings) (Result, []float64, error) {
	e := f.elasticUnder(p)
	if p.L1 < e.known.leastL1 {
		e.known = evaluation{}
	}
	method, solver, err := e.method(solver, f.options.Tuning, s.Tol)
	if err != nil {
		return Result{}, nil, err
	}
	r := route{objective: e.objective, method: method, solver: solver, restore: asItIs}
	if e.patient = solver == ProxNewton; e.patient {
		r.problem = e.problem(e.at)
	} else {
		r.problem = e.generalProblem()
		r.problem.Spike = e.spike()
	}
	result, x, err := f.minimize(ctx, r, f.start, s)
	e.settled = false
	return result, x, err
}

// method is like [objective.method].
func (e *elastic) method(solver Solver, tuning Tuning, tol float64) (optimize.Method, Solver, error) {
	if solver.takesProxNewton() && e.design.Ranks() != nil {
		solver = OWLQN
	}
	if solver.takesProxNewton() {
		return proxNewton{e, tol}, ProxNewton, nil
	}
	return e.objective.method(solver, tuning)
}

// forget drops all that earlier runs left behind.
func (e *elastic) forget() {
	e.set = workingSet{elastic: e, columns: e.design.Columns(), solver: lasso.NewSolver(e.seed)}
	e.known, e.settled, e.failed, e.fall = evaluation{}, false, attempt{}, 0
}

// problem describes the kinks to a method.
func (e *elastic) problem(at func(context.Context, []float64) (*optimize.Point, error)) optimize.Problem {
	p := e.objective.problem()
	p.At, p.Lower, p.Upper = at, e.forEachOutput(e.lower), e.forEachOutput(e.upper)
	if slices.ContainsFunc(e.l1, func(l1 float64) bool { return l1 > 0 }) {
		p.L1 = e.forEachOutput(e.l1)
	}
	return p
}

func (e *elastic) forEachOutput(values []float64) []float64 {
	if values == nil || e.outputs == 1 {
		return values
	}
	all := make([]float64, 0, e.variables())
	for _, value := range values {
		for range e.outputs {
			all = append(all, value)
		}
	}
	return all
}

// generalProblem has all that the methods of package optimize can use.
func (e *elastic) generalProblem() optimize.Problem {
	smooth := e.objective.problem()
	return e.problem(func(ctx context.Context, x []float64) (*optimize.Point, error) {
		at, err := smooth.At(ctx, x)
		if err != nil {
			return nil, err
		}
		at.Gap = (&point{objective: e.objective, ctx: ctx, x: x, f: at.F, grad: at.Grad}).gapUnder(e)
		if e.outputs > 1 { // these take a feature's coefficients to sum to zero, as L2 alone has them
			at.Precondition, at.DenseHessian = nil, nil
		}
		return at, nil
	})
}

// at evaluates for prox-newton, and makes no pass if only the penalty has changed.
func (e *elastic) at(ctx context.Context, x []float64) (*optimize.Point, error) {
	p := &point{objective: e.objective, ctx: ctx, x: x}
	if known := &e.known; known.grad != nil && same(known.x, x) {
		p.f, p.grad = known.f, known.grad
		if !same(known.penalty, e.penalty) {
			p.grad = slices.Clone(p.grad)
			for at, value := range x {
				change := (e.penalty[at/e.outputs] - known.penalty[at/e.outputs]) * value
				p.f, p.grad[at] = p.f+change*value/2, p.grad[at]+change
			}
		}
	} else if err := p.evaluate(); err != nil {
		return nil, err
	} else {
		known.leastL1 = 0
	}
	e.known = evaluation{x: x, grad: p.grad, penalty: e.penalty, f: p.f, leastL1: e.known.leastL1}
	return &optimize.Point{F: p.f, Grad: p.grad, Rounding: p.rounding(), Gap: p.gapUnder(e)}, nil
}

// same is [slices.Equal], and quick for a slice and itself.
func same(a, b []float64) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0] || slices.Equal(a, b))
}

// Trim frees what the fitter has kept to make its next fit quicker, if that is more than about so many bytes.
func (f *Fitter) Trim(bytes int) {
	if f.elastic == nil {
		return
	}
	set := &f.elastic.set
	// Beyond the columns, only a factor for least squares saves much, and it goes with ten values for each row.
	if !set.columns.Trim(bytes*2/3) && set.curvature.Constant && 80*f.objective.design.Rows() < bytes/3 {
		return
	}
	set.solver.Forget()
	*set = workingSet{elastic: f.elastic, columns: set.columns, solver: set.solver, damping: set.damping, charged: set.charged}
}
