package optimize

import (
	"errors"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// When the stages of a [lagrangian] fail, it minimises the violations alone. That finds
// a better place to go on from, or shows that the problem is infeasible or unbounded.

// recall follows a stage that ran far from the constraints, or fell without end. It goes back to them from
// there, and returns that point if it is the lower. Only a fall that survives this makes the run [Unbounded].
func (l *lagrangian) recall(from, far *Point, end error) (*Point, error) {
	kept, penalties := *l, slices.Clone(l.penalties)
	defer func() { *l, l.penalties, l.run.memory = kept, penalties, nil }()
	l.measure(far)
	back, err := l.restore(far, l.patience())
	switch {
	case err != nil && verdict(err).status != Infeasible:
		return nil, err
	case err != nil || !(back.parts.objective.F < from.parts.objective.F) || !l.holdsAt(back):
		back = from
	case l.run.scales.escaped(back) || verdict(end).status == Unbounded && l.holdsAt(far):
		*l = kept
		// So far out, rounding would hide that constraints contradict each other.
		if _, err := l.restore(from, l.run.maxIterations); err != nil {
			return nil, err
		}
		l.enter(back)
		if errors.Is(end, errAstray) {
			end = endEscaped(&l.problem, back.parts.objective.F, back.X)
		}
		return nil, end
	}
	if maxAbs(back.X) <= 10*maxAbs(from.X) {
		kernel.Scale(10, penalties)
	}
	return back, nil
}

// holdsAt reports whether each constraint holds to a millionth of its own terms, however large the other coordinates are.
func (l *lagrangian) holdsAt(at *Point) bool {
	for i, violation := range l.violations(at) {
		c, value := l.problem.Constraints[i], at.parts.constraints[i]
		allowed := 1e-6 * value.sensitivity()
		if c.Lower == c.Upper { // its terms may all be zero
			allowed += DefaultTol * norm(value.Grad)
		}
		if violation > allowed {
			return false
		}
	}
	return true
}

// restoreEither also tries from the start, since a weak penalty may have let the run fall where the constraints cannot be met.
func (l *lagrangian) restoreEither(at, start *Point) (*Point, error) {
	restored, err := l.restore(at, l.run.maxIterations)
	if verdict(err).status != Infeasible {
		return restored, err
	}
	l.lambda = make([]float64, len(l.lambda))
	l.measure(start)
	return l.restore(start, l.run.maxIterations)
}

// restore leaves f out, and minimises the violations alone. It returns a point
// that is as nearly feasible as it can find, or the ending for a minimum that is not feasible.
func (l *lagrangian) restore(from *Point, iterations int) (*Point, error) {
	r, kept := l.run, l.augmented
	tol := max(r.scales.tol, DefaultTol)
	defer func(l1 []float64) { l.augmented, r.f.l1, r.memory = kept, l1, nil }(r.f.l1)
	l.weight, l.lambda, r.f.l1, r.memory = 0, make([]float64, len(l.rho)), nil, nil
	first := r.result.Iterations
	end := r.descend(l.method, l.enter(from), func(at *Point) error {
		if l.meets(at, tol) || r.result.Iterations-first > iterations {
			return errRoughly
		}
		return nil
	})
	at := r.f.lowest
	switch status := verdict(end).status; {
	case errors.Is(end, errRoughly) || status == Stalled || status == Converged && l.meets(at, 100*tol) || at.parts.violation == 0:
		return at, nil
	case status != Converged && status != Unbounded:
		return nil, end
	}
	violations := l.violations(at)
	i := largestAt(violations)
	at.parts.multipliers = slices.Repeat([]float64{math.NaN()}, len(violations))
	return nil, endAs(Infeasible, "no point nearby meets the constraints; at the nearest, %s is broken by %.3g",
		l.problem.Constraints[i].name(i), violations[i])
}
