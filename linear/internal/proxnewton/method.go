package proxnewton

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/optimize"
)

// Method is the solver as a method of package optimize.
type Method struct {
	*Solver
	Tol float64 // the relative gap to aim at
}

// Traits says that it takes any penalty.
func (Method) Traits() optimize.Traits { return optimize.Traits{L1: true, Bounds: true} }

// Minimize implements [optimize.Method].
func (m Method) Minimize(r *optimize.Run, at *optimize.Point) error {
	// From far above a tiny penalty, descent strays into a flat valley and is slow there. Following the path takes
	// a tenth to a hundredth of the passes on colon, usps and a9a, but more than a fit that goes well, so it is second choice.
	const far, patience = 1e5, 500 // a ratio of penalties, and passes
	defer func() { m.solved = false }()
	start, deadline := at, m.Design.Passes()+patience
	for r.Continue(at) {
		if m.Design.Passes() > deadline {
			if deadline = math.Inf(1); m.excess(start) > far {
				var err error
				if at, err = m.followPath(r, start); at == nil || err != nil {
					return err
				}
			}
		}
		tried := m.solved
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
func (m Method) excess(at *optimize.Point) (most float64) {
	for id, slope := range at.Grad {
		if l1 := m.L1(id / m.Outputs); l1 > 0 {
			most = max(most, math.Abs(slope)/l1)
		}
	}
	return min(most, 1/epsilon)
}

// followPath descends under a larger L1 penalty, and lowers that tenfold at a
// time to the true one. It returns nil if the run ends on the way.
func (m Method) followPath(r *optimize.Run, at *optimize.Point) (*optimize.Point, error) {
	const rounds, loose = 2, 1e-2
	m.set.damping = damping{}
	for multiple := m.excess(at) / 10; multiple > 1; multiple /= 10 {
		raised := m.Penalty
		raised.Lasso *= multiple
		for range rounds {
			m.set.Objective = m.Under(raised)
			x, err := m.improve(r.Context(), at.X, at.Grad, loose, 0)
			if m.set.Objective, m.solved = m.Objective, false; err != nil {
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

// step improves on a point. If the working set was solved there and the run
// goes on, that was not close enough, so it lowers the tolerance until something moves.
func (m *Method) step(ctx context.Context, at *optimize.Point) ([]float64, error) {
	for {
		tried := m.solved
		if tried {
			m.Tol = max(cmp.Or(m.Tol, optimize.DefaultTol)/4, optimize.RoundingFloor)
		}
		x, err := m.improve(ctx, at.X, at.Grad, m.Tol, 0)
		if err != nil || !tried || !m.solved || m.Tol < epsilon || !slices.Equal(x, at.X) {
			return x, err
		}
	}
}

// Approach descends from x until what is left to gain looks like less than a share of the objective, and reports
// whether it got that far. It proves nothing. A proof needs every slope to be right, which takes several times as long.
func (s *Solver) Approach(ctx context.Context, x []float64, share float64) (_ []float64, f float64, arrived bool) {
	const rounds, tol = 10, 1e-3
	defer func() { s.solved = false }()
	for range rounds {
		at, err := s.At(ctx, x)
		if err != nil {
			break
		}
		next, err := s.improve(ctx, x, at.Grad, tol, share)
		if err != nil {
			break
		}
		if slices.Equal(next, x) && s.solved && !s.set.crowded {
			return next, s.set.value, true
		}
		x = next
	}
	return x, 0, false
}

// improve chooses the working set at x, and descends on it until it is optimal
// or it is time to look at the other coefficients again. It leaves the variables' slopes measured.
// It takes no step for less than the [workingSet.negligibleGain] of a share.
func (s *Solver) improve(ctx context.Context, x, grad []float64, tol, share float64) ([]float64, error) {
	const maxSteps, maxPasses = 30, 500
	const loose = 1e-7 // a tolerance far above the rounding that scores gather along a path
	tol = cmp.Or(tol, optimize.DefaultTol)
	w := &s.set
	w.open(ctx, w.choose(x, grad), x, tol >= loose)
	goal, previous, began := 0.0, math.Inf(1), w.solver.Values
	for step := 0; ; step++ {
		w.damping.apply(ctx, w)
		progress := w.measure(ctx, tol, grad)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if w.Outputs > 1 && !s.proofTried {
			progress = w.excuseUnpenalised()
		}
		if step == 0 {
			goal = w.reduction(progress) * progress.Gain
		}
		inRounding := progress.Gain <= epsilon*w.value && progress.Gain > previous/4
		spent := w.columns.Passes(w.solver.Values - began)
		negligible := w.negligibleGain(share)
		s.solved = progress.Violated == 0 || inRounding || progress.Gain <= negligible
		if s.solved || progress.Gain <= goal && spent > 1 || spent > maxPasses || step == maxSteps {
			break
		}
		// A model is worth solving only as closely as it fits the loss, which the last step shows.
		enough := goal / 4
		if !w.curvature.Constant {
			left := progress.Gain / previous
			enough = progress.Gain * max(left*left, math.Sqrt(progress.Gain/w.value))
		}
		w.solver.Minimize(ctx, w.variables, w.curvature, max(min(enough, progress.Gain/10), negligible/2))
		w.search(ctx)
		previous, grad = progress.Gain, nil
	}
	w.charge()
	x = slices.Clone(x)
	for at, v := range w.variables {
		x[v.ID] = w.x[at]
	}
	w.ended = x
	return x, nil
}
