// Package proxnewton minimises a linear model's objective under an L1 penalty or bounds. It takes proximal Newton
// steps on a working set of coefficients, and then checks all the others in one pass. It follows Yuan, Ho and Lin (2012)
// and, for the working set, Johnson and Guestrin (2015).
package proxnewton

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/lasso"
	"github.com/nadir/nadir/linear/internal/glm"
	"github.com/nadir/nadir/linear/internal/proof"
	"github.com/nadir/nadir/optimize"
)

const epsilon = 0x1p-52

// A Solver lasts along a path of penalties, and keeps its columns, its factor and its last evaluation from each to the next.
type Solver struct {
	*glm.Evaluator // of the fit under way
	set            workingSet
	known          evaluation

	solved     bool // there is nothing left to do on the working set
	proofTried bool // a proof under this penalty has taken a Newton step
}

// An evaluation is the smooth part at x, under one L2 penalty.
type evaluation struct {
	x, grad, l2 []float64
	f           float64
	leastLasso  float64 // under which the gradient is close enough for a proof; see [Fold.complete]
}

// New returns a solver for objectives of one design and loss.
func New(x *design.Design, seed uint64) *Solver {
	return &Solver{set: workingSet{columns: x.Columns(), solver: lasso.NewSolver(seed)}}
}

// Begin puts the solver under the penalty of a new fit.
func (s *Solver) Begin(e *glm.Evaluator) {
	if s.Evaluator != nil && e.Lasso < s.Lasso {
		s.set.fall = 1 - e.Lasso/s.Lasso
	}
	s.Evaluator, s.set.Objective, s.proofTried = e, e.Objective, false
}

// Allocated reports whether the solver already holds its vectors over the rows.
func (s *Solver) Allocated() bool { return s.set.scores != nil }

// Trim frees what the solver keeps for its next fit, if that is more than about so many bytes.
func (s *Solver) Trim(bytes int) {
	w := &s.set
	// Beyond the columns, only a factor for least squares saves much, and it goes with ten values for each row.
	if !w.columns.Trim(bytes*2/3) && w.curvature.Constant && 80*w.Design.Rows() < bytes/3 {
		return
	}
	w.solver.Forget()
	*w = workingSet{Objective: w.Objective, columns: w.columns, solver: w.solver, fall: w.fall, damping: w.damping}
}

// Problem describes the objective to [Method].
func (s *Solver) Problem() optimize.Problem {
	if s.Lasso < s.known.leastLasso {
		s.known = evaluation{}
	}
	return s.Objective.Problem(func(ctx context.Context, x []float64) (*optimize.Point, error) {
		p, err := s.At(ctx, x)
		if err != nil {
			return nil, err
		}
		gap := func(want float64) (float64, error) { return s.gap(p, want) }
		return &optimize.Point{F: p.F, Grad: p.Grad, Rounding: p.Rounding(), Gap: gap}, nil
	})
}

// At evaluates the objective, with no pass if only the penalty has changed since the last time.
func (s *Solver) At(ctx context.Context, x []float64) (*glm.Point, error) {
	if s.known.grad == nil || !same(s.known.x, x) {
		p, err := s.Evaluator.At(ctx, x)
		if err == nil && p.Single { // the last fit's warm start, which is not exact enough for a proof
			p, err = s.Evaluator.At(ctx, x)
		}
		if err == nil {
			s.known = evaluation{x: x, grad: p.Grad, l2: s.L2, f: p.F}
		}
		return p, err
	}
	k := &s.known
	if !same(k.l2, s.L2) {
		k.grad = slices.Clone(k.grad)
		for id, value := range x {
			change := (s.L2[id/s.Outputs] - k.l2[id/s.Outputs]) * value
			k.f, k.grad[id] = k.f+change*value/2, k.grad[id]+change
		}
	}
	k.x, k.l2 = x, s.L2
	return s.Known(ctx, x, k.f, k.grad), nil
}

// same is [slices.Equal], and quick for a slice and itself.
func same(a, b []float64) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0] || slices.Equal(a, b))
}

// gap spends no Newton step on a proof until the working set is solved, or the run is over.
func (s *Solver) gap(p *glm.Point, want float64) (float64, error) {
	return proof.Nonsmooth(p, want, func(estimate float64) (float64, error) {
		switch {
		case math.IsInf(want, 1):
		case !s.solved || !(estimate <= want):
			return math.Inf(1), nil
		case s.Outputs > 1: // where a closer proof would cost as much as the fit
			estimate = want / 2
		}
		return s.Prove(p, estimate)
	})
}

// Prove bounds the gap at p by the proximal Newton step, which it solves for closely enough to prove a gap of aim.
func (s *Solver) Prove(p *glm.Point, aim float64) (float64, error) {
	s.proofTried = true
	p.State() // which also makes the gradient exact, if it came from [Advance]
	w := &s.set
	w.open(p.Ctx, w.choose(p.X, p.Grad), p.X, false)
	w.measure(p.Ctx, min(aim/max(w.value, math.SmallestNonzeroFloat64)/2, 1e-3), p.Grad)
	if err := p.Ctx.Err(); err != nil {
		return 0, err
	}
	for at := range w.variables {
		w.variables[at].Slope = p.Grad[w.variables[at].ID] // with the very rounding that the step must cancel
	}
	w.solver.Minimize(p.Ctx, w.variables, w.curvature, 0)
	w.charge()
	d := make([]float64, len(p.X))
	for _, v := range w.variables {
		d[v.ID] = v.Step
	}
	return proof.ByStep(p, d), p.Ctx.Err()
}
