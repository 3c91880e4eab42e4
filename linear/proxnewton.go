package linear

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lasso"
	"github.com/nadir/nadir/optimize"
)

// ProxNewton is the solver that [Auto] takes for an L1 penalty or bounds.
const ProxNewton Solver = "prox-newton"

func (s Solver) takesProxNewton() bool { return s == "" || s == Auto || s == ProxNewton }

// proxNewton takes proximal Newton steps on a working set of coefficients, and
// then checks all the others in one pass. It follows Yuan, Ho and Lin (2012)
// and, for the working set, Johnson and Guestrin (2015).
type proxNewton struct {
	*elastic
	tol float64
}

func (proxNewton) Traits() optimize.Traits { return optimize.Traits{L1: true, Bounds: true} }

func (m proxNewton) Minimize(r *optimize.Run, at *optimize.Point) error {
	// From far above a tiny penalty, descent overshoots into a flat valley and crawls there. Following the path takes
	// a tenth to a hundredth of the passes on colon, usps and a9a, but more than a fit that goes well, so it is second choice.
	const far, patience = 1e5, 500 // a ratio of penalties, and passes
	start, deadline := at, m.design.Passes()+patience
	for r.Continue(at) {
		if m.design.Passes() > deadline {
			if deadline = math.Inf(1); m.excess(start) > far {
				var err error
				if at, err = m.followPath(r, start); at == nil || err != nil {
					return err
				}
			}
		}
		tried := m.settled
		x, err := m.step(r.Context(), at)
		if err == nil && (!tried || !slices.Equal(x, at.X)) {
			at, err = r.At(x)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// excess is the multiple of the L1 penalty that would hold every coefficient where it is at a point.
func (e *elastic) excess(at *optimize.Point) (most float64) {
	for id, slope := range at.Grad {
		if l1 := e.l1[id/e.outputs]; l1 > 0 {
			most = max(most, math.Abs(slope)/l1)
		}
	}
	return min(most, 1/epsilon)
}

// followPath descends under a larger L1 penalty, and lowers that tenfold at a
// time to the true one. It returns nil if the run ends on the way.
func (m proxNewton) followPath(r *optimize.Run, at *optimize.Point) (*optimize.Point, error) {
	const rounds, loose = 2, 1e-2
	l1, raised := m.l1, make([]float64, len(m.l1))
	m.set.damping = damping{}
	for multiple := m.excess(at) / 10; multiple > 1; multiple /= 10 {
		for range rounds {
			copy(raised, l1)
			kernel.Scale(multiple, raised)
			m.l1 = raised
			x, err := m.set.improve(r.Context(), at.X, at.Grad, loose)
			if m.l1, m.settled = l1, false; err != nil {
				return nil, err
			}
			if at, err = r.At(x); err != nil {
				return nil, err
			}
		}
		if !r.Continue(at) {
			return nil, nil
		}
	}
	return at, nil
}

// step improves on a point. If the working set was settled there and the run
// goes on, that was not close enough, so it lowers the tolerance until something moves.
func (m *proxNewton) step(ctx context.Context, at *optimize.Point) ([]float64, error) {
	for {
		tried := m.settled
		if tried {
			m.tol = max(cmp.Or(m.tol, optimize.DefaultTol)/4, optimize.RoundingFloor)
		}
		x, err := m.set.improve(ctx, at.X, at.Grad, m.tol)
		if err != nil || !tried || !m.settled || m.tol < epsilon || !slices.Equal(x, at.X) {
			return x, err
		}
	}
}

// improve chooses the working set at x, and descends on it until it is optimal
// or it is time to look at the other coefficients again. It leaves the variables' slopes measured.
func (w *workingSet) improve(ctx context.Context, x, grad []float64, tol float64) ([]float64, error) {
	const maxSteps, maxPasses = 30, 500
	const loose = 1e-7 // a tolerance far above the rounding that scores gather along a path
	tol = cmp.Or(tol, optimize.DefaultTol)
	w.settled = false
	if err := w.open(ctx, w.choose(x, grad), x, tol >= loose); err != nil {
		return nil, err
	}
	goal, previous, began := 0.0, math.Inf(1), w.solver.Values
	for step := 0; ; step++ {
		w.damping.apply(ctx, w)
		progress := w.measure(ctx, tol, grad)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if w.outputs > 1 && w.failed == (attempt{}) {
			progress = w.excuseUnpenalised()
		}
		if step == 0 {
			goal = w.reduction(progress) * progress.Gain
		}
		inRounding := progress.Gain <= epsilon*w.value && progress.Gain > previous/4
		spent := w.columns.Passes(w.solver.Values - began)
		if w.settled = progress.Unmet == 0 || inRounding; w.settled || progress.Gain <= goal && spent > 1 || spent > maxPasses || step == maxSteps {
			break
		}
		// A model is worth solving only as closely as it fits the loss, which the last step shows.
		enough := goal / 4
		if !w.curvature.Constant {
			left := progress.Gain / previous
			enough = progress.Gain * max(left*left, math.Sqrt(progress.Gain/w.value))
		}
		if err := w.solver.Minimize(ctx, w.variables, w.curvature, min(enough, progress.Gain/10)); err != nil {
			return nil, err
		}
		if err := w.search(ctx); err != nil {
			return nil, err
		}
		previous, grad = progress.Gain, nil
	}
	w.charge()
	x = slices.Clone(x)
	for at, v := range w.variables {
		x[v.ID] = w.x[at]
	}
	w.ended = x
	return x, ctx.Err()
}

// excuseUnpenalised counts the variables again, giving the unpenalised the least
// slack that another has. Under softmax it takes many steps to bring their
// slopes down to rounding, and the proof's one Newton step mostly does as well.
// It can overshoot in a long row, so once it has failed they are not excused.
func (w *workingSet) excuseUnpenalised() (progress lasso.Progress) {
	least := math.Inf(1)
	for at := range w.variables {
		if v := &w.variables[at]; !v.Unpenalised() {
			least = min(least, v.Slack)
		}
	}
	for at := range w.variables {
		v := &w.variables[at]
		if v.Unpenalised() && !math.IsInf(least, 1) {
			v.Slack = least
		}
		progress.Count(v, v.Slope)
	}
	return progress
}

// reduction is the share of the gain that may be left when the other coefficients are checked again.
func (w *workingSet) reduction(progress lasso.Progress) float64 {
	if w.crowded {
		return 0.1
	}
	values, thresholds := 0.0, 0.0
	for _, v := range w.variables {
		values, thresholds = values+float64(len(v.Column.Values)), thresholds+v.L1*v.L1/(v.Curvature+v.L2)
	}
	// How far the slopes have to move, as a share of their penalties, says how likely it is that others will enter.
	if move := math.Sqrt(progress.Gain / thresholds); move > 0.2 || move > 0.02 && w.columns.Passes(values) > 0.1 {
		return 2e-3
	}
	return 0
}

// search moves along the variables' steps for as far as the objective falls as
// it should. A short move shows a poor model, so it damps the next.
func (w *workingSet) search(ctx context.Context) error {
	const maxHalvings, sufficient = 100, 1e-3
	promised, size := 0.0, 0.0
	for at, v := range w.variables {
		promised, size = promised+v.Slope*v.Step+v.Rise(v.Step), size+w.x[at]*w.x[at]
	}
	rounding := epsilon * (64*w.value + 4*w.slopeSizeAt(w.value)*math.Sqrt(size))
	if !w.solver.Scores(w.change[0]) {
		w.combine(ctx, w.change, func(at int) float64 { return w.variables[at].Step })
	}

	from, before := slices.Clone(w.x), w.value
	w.slopes, w.spare = w.spare, w.slopes
	for halvings := range maxHalvings {
		length := math.Ldexp(1, -halvings)
		for at, v := range w.variables {
			w.x[at] = w.term(v.ID/w.outputs).Land(from[at], length*v.Step)
		}
		if err := w.evaluate(ctx, length); err != nil {
			return err
		}
		if halvings == 0 && w.base.Saturates {
			w.damping.observe(ctx, w, w.spare)
			w.damping.observeLosers(ctx, w, w.spare)
		}
		if w.value <= before+sufficient*length*promised+rounding {
			for k, change := range w.change {
				kernel.Axpy(length, change, w.scores[k])
			}
			w.damping.adapt(w, halvings)
			return nil
		}
	}
	w.damping.adapt(w, maxHalvings)
	copy(w.x, from)
	return w.evaluate(ctx, 0)
}
