package additive

import (
	"context"
	"errors"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/optimize"
)

// newton is the projected Newton method (Bertsekas, 1982), with its steps found by conjugate gradients.
// They are preconditioned by the Hessian of a fit that is already near the optimum.
type newton struct {
	*objective
	blocks []*block
	// corners is set for a loss whose curvature jumps from one iteration to the next.
	corners *corners
}

func (newton) Traits() optimize.Traits { return optimize.Traits{Bounds: true, MaxIterations: 200} }

func (m newton) Minimize(r *optimize.Run, at *optimize.Point) error {
	var held []bool
	for first := true; r.Continue(at); first = false {
		if m.corners != nil {
			m.corners.form(r.Context(), m.blocks, at.X)
		}
		if active := m.activeSet(at); first || m.corners != nil || !slices.Equal(active, held) {
			if err := m.factor(r.Context(), active); err != nil {
				return err
			}
			held = active
		}
		d, err := m.direction(r, at, held)
		if err != nil {
			return err
		}
		if m.corners != nil {
			kernel.Scale(m.corners.bestStep(r.Context(), at.X, d), d)
		}
		if at, err = r.Armijo(at, d); err != nil {
			return err
		}
	}
	return nil
}

// activeSet marks the coefficients that their slopes press against a bound. It is nil if there are no bounds.
func (m newton) activeSet(at *optimize.Point) (active []bool) {
	for j, bound := range m.lower {
		active = append(active, at.X[j] <= bound && at.Grad[j] > 0)
	}
	return active
}

func (m newton) factor(ctx context.Context, active []bool) error {
	first, ridges, next := map[*term]int{}, map[*term]float64{}, 0
	for at, t := range m.terms {
		first[t], ridges[t], next = next, m.ridges[at], next+len(t.coef)
	}
	held := func(t *term, at int) bool { return active != nil && active[first[t]+at] }
	for _, b := range m.blocks {
		if err := b.factor(ctx, func(t *term) float64 { return ridges[t] }, held); err != nil {
			return err
		}
	}
	return nil
}

func (m newton) direction(r *optimize.Run, at *optimize.Point, held []bool) ([]float64, error) {
	hold := func(v []float64) {
		for j, active := range held {
			if active {
				v[j] = 0
			}
		}
	}
	solver := optimize.CG{Tol: 0.02, MaxIterations: 200}
	if m.base.Quadratic && held == nil { // the model is exact
		solver.Tol = 1e-8
	}
	free, enough := objective{terms: m.terms, ridges: m.ridges}, r.Tolerance(at)/2
	solver.Stop = func(_, residual []float64) bool { return free.gap(nil, residual) < enough }
	solver.Precondition = func(dst, v []float64) {
		copy(dst, v)
		m.precondition(dst)
		hold(dst)
	}
	downhill := slices.Clone(at.Grad)
	kernel.Scale(-1, downhill)
	hold(downhill)
	step, err := solver.Solve(func(dst, v []float64) error {
		defer hold(dst)
		return at.Hessian(dst, v)
	}, downhill)
	return step.X, err
}

func (m newton) precondition(v []float64) {
	parts := map[*term][]float64{}
	for at, part := range m.split(v) {
		parts[m.terms[at]] = part
	}
	for _, b := range m.blocks {
		b.solve(lists.Map(b.terms, func(t *term) []float64 { return parts[t] }))
	}
	kernel.RemoveMean(v, len(m.base.Intercept))
}

// minimize takes the fit's terms to the optimum of an objective.
func (f *fit) minimize(ctx context.Context, o *objective, joint int, s optimize.Settings) (optimize.Result, error) {
	if f.hasWordsAlone() {
		return f.minimizeWords(ctx, o, s)
	}
	method := newton{objective: o, blocks: partition(f.terms, joint)}
	for _, b := range method.blocks {
		b.form(ctx, f.curvature)
	}
	return f.descend(ctx, method, s)
}

// descend runs Newton's method from the fit's terms, and leaves them at its answer.
func (f *fit) descend(ctx context.Context, method newton, s optimize.Settings) (optimize.Result, error) {
	o := method.objective
	start := slices.Concat(lists.Map(f.terms, func(t *term) []float64 { return t.coef })...)
	kernel.RemoveMean(start, f.scores.Cols)
	for j, bound := range o.lower {
		start[j] = max(start[j], bound)
	}
	problem := optimize.Problem{At: o.at, Lower: o.lower, Floor: 0x1p-52 * o.base.Size, Meter: func() float64 { return o.passes }}
	s.Together = o.rows.Any
	run, err := optimize.Minimize(ctx, problem, start, method, s)
	for at, part := range o.split(run.X) {
		f.terms[at].coef = part
	}
	return run, err
}

// polish finishes a fit on its own rows, closely enough to score it. Backfitting knows nothing of words or bounds.
func (f *fit) polish(ctx context.Context) error {
	o := newObjective(f, f.likelihood)
	_, err := f.minimize(ctx, o, searchBlock, optimize.Settings{Tol: 1e-2})
	if err != nil && !errors.Is(err, optimize.ErrNotConverged) {
		return err
	}
	f.scores = f.outputs(ctx, f.frame)
	f.differentiate()
	return nil
}
