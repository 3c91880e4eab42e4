package optimize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/nadir/nadir/internal/kernel"
)

// A Method is a way to descend. Its value holds parameters only, so one may
// serve many runs at once.
type Method interface {
	// Minimize steps from start for as long as [Run.Continue] allows.
	Minimize(r *Run, start *Point) error
}

// Traits are what a [Run] must know of an unusual method, which declares them
// by having a method Traits() Traits.
type Traits struct {
	// L1 and Bounds say that it takes problems that have them.
	L1, Bounds bool
	// Noisy says that f may rise and fall by chance, so the run never counts as stalled.
	Noisy bool
	// FixedStep says that its steps are for study, so the run takes none for it when it stalls.
	FixedStep bool
	// ValuesOnly says that it uses no gradient, so its points have none and it has to stop by itself.
	ValuesOnly bool
	// MaxIterations replaces the default of [Settings.MaxIterations].
	MaxIterations int
}

// A Status says how a run ended.
type Status string

// The ways a run can end.
const (
	Converged   Status = "converged"   // the tolerance is met, or float64 allows no better
	Stopped     Status = "stopped"     // by a rule that the user chose, or at the method's normal end
	Diverged    Status = "diverged"    // the iterates blew up
	Stalled     Status = "stalled"     // no step helps, though the point is not stationary
	Limit       Status = "limit"       // the iterations ran out
	Unbounded   Status = "unbounded"   // the function falls without end
	Infeasible  Status = "infeasible"  // no point nearby meets the constraints
	Interrupted Status = "interrupted" // the context ended
	Failed      Status = "failed"      // the function returned an error, or was not finite at the start
)

// ErrNotConverged is wrapped by the error of a run that ends as [Stalled],
// [Limit], [Diverged], [Unbounded] or [Infeasible].
var ErrNotConverged = errors.New("did not converge")

// A Result is the best point of a run, and an account of the run.
type Result struct {
	X      []float64
	F      float64
	Status Status
	Reason string // the status in words

	// Gap is the quantity that [Settings.Tol] bounds, or +Inf if it is unknown.
	Gap float64
	// Proven says that Gap is a bound on (f − f*)/f and not an estimate.
	Proven bool
	// Multipliers has the price of each constraint: the rate at which the best value changes as its limit rises.
	// They are NaN if the run is [Infeasible].
	Multipliers []float64
	// Violation is the most by which X breaks a constraint, in that constraint's unit.
	Violation float64
	// Validation is the latest iterate's score by [Settings.Validate], if that is set.
	Validation float64

	Iterations, Evaluations, HessianProducts int
	// Passes is the work done. An evaluation or a Hessian product is one pass
	// over the data, or its share of one if it is of a sample.
	Passes float64
	// Elapsed leaves out the time spent in [Settings.Trace] and [Run.Monitor].
	Elapsed time.Duration
}

// Minimize descends from x, which it leaves unchanged. A nil method means
// [LBFGS], or [OWLQN] if there is an L1 term. The error is nil only if the run
// is [Converged] or [Stopped]; the Result holds the best point found in any case.
func Minimize(ctx context.Context, p Problem, x []float64, m Method, s Settings) (Result, error) {
	if m == nil {
		m = LBFGS{}
		if p.L1 != nil {
			m = OWLQN{}
		}
	}
	s.Tol = cmp.Or(s.Tol, DefaultTol)
	if s.Together == nil {
		s.Together = func(up bool) bool { return up }
	}
	var augmented *lagrangian
	if len(p.Constraints) > 0 && p.At != nil {
		augmented, p = newLagrangian(p)
	}
	f := newEvaluator(ctx, p, len(x), s.Tol)
	if augmented != nil {
		augmented.f = f
	}
	r := &Run{f: f, scales: f.scales, settings: s, random: rand.NewPCG(s.Seed, stream)}
	r.adopt(m)
	r.journal.run = r
	r.result = Result{X: slices.Clone(x), F: math.NaN(), Gap: math.Inf(1)}
	start, err := r.begin()
	switch {
	case err != nil:
		return r.finish(err)
	case augmented != nil:
		return r.finish(augmented.minimize(r, m, start))
	}
	end := r.descend(m, start, nil)
	if start.differenced && verdict(end).status == Stalled && len(x) <= fewVariables {
		r.adopt(NelderMead{})
		end = r.descend(NelderMead{}, f.lowest, nil)
	}
	return r.finish(end)
}

// adopt readies a run for a method.
func (r *Run) adopt(m Method) {
	r.traits = traitsOf(m)
	r.maxIterations = cmp.Or(r.settings.MaxIterations, r.traits.MaxIterations, defaultMaxIterations)
	r.f.direct, r.scales.tol = r.traits.ValuesOnly, max(r.settings.Tol, epsilon)
}

// Maximize is like [Minimize], for the greatest value. An L1 term is subtracted.
func Maximize(ctx context.Context, p Problem, x []float64, m Method, s Settings) (Result, error) {
	if trace := s.Trace; trace != nil {
		s.Trace = func(r Result) { trace(r.Negated()) }
	}
	result, err := Minimize(ctx, Negate(p), x, m, s)
	return result.Negated(), err
}

// Negated turns the result for a problem that [Negate] made into that for the original.
func (r Result) Negated() Result {
	r.F = 0 - r.F // never −0
	if r.Multipliers != nil {
		r.Multipliers = scaled(-1, r.Multipliers)
	}
	return r
}

// descend runs the method, and runs it again from any lower point that the second look finds.
// If there is a watch, it sees each iterate before the criterion does, and may end the descent.
func (r *Run) descend(m Method, start *Point, watch func(*Point) error) error {
	r.watch = watch
	look := secondLook{curvature: curvature{r.f, r.scales, r.settings.Seed, r.Rand()}}
	for {
		r.progress, r.ended, r.scales.linearity = progress{}, nil, linearity{}
		test := &stationarity{curvature: look.curvature, result: &r.result, trigger: r.scales.tol}
		r.criterion = test
		if r.f.direct {
			r.criterion = noCriterion{}
		} else if start.Gap != nil {
			r.criterion = provenGap{r.f, r.settings.Tol, &r.result}
		}
		err := r.f.unlessFailed(m.Minimize(r, start))
		end := cmp.Or(err, r.ended, endAs(Stalled, "the method gave up"))
		// The second look needs a true gradient. It leaves alone a failure, a proof, and a fixed step that has not converged.
		status, at := verdict(end).status, r.current
		exact := at != nil && !r.f.direct && !at.differenced
		if !exact || status == "" || at.Gap != nil || len(at.X) == 0 || status != Converged && r.traits.FixedStep {
			return end
		}
		start, err = look.review(at, end, test, r.result.Iterations)
		if err := cmp.Or(err, r.limit()); err != nil {
			return err
		}
		r.memory = nil
	}
}

// begin checks the input, and returns the first point.
func (r *Run) begin() (*Point, error) {
	p, x := r.f.problem, r.result.X
	if err := cmp.Or(r.settings.check(), p.check(x), r.traits.admit(p), r.journal.open(x)); err != nil {
		return nil, err
	}
	start := r.f.at(r.f.clamp(x))
	if !start.finite() {
		start = offBounds(r.f, start)
	}
	if !isFinite(start.F) {
		return nil, r.f.unlessFailed(fmt.Errorf("%s is %v at the start", cmp.Or(start.undefined, "the function"), start.F))
	}
	if j := slices.IndexFunc(start.Grad, kernel.NotFinite); j >= 0 {
		return nil, r.f.unlessFailed(fmt.Errorf("the derivative by %s is %v at the start", p.name(j), start.Grad[j]))
	}
	if r.scales.start = start; start.differenced {
		r.scales.tol = max(r.scales.tol, differenceTol)
	}
	r.journal.restore()
	return start, r.f.takeErr()
}

// offBounds moves a start just inside the bounds that it lies on, where a root or a logarithm
// has no finite slope. It returns the start itself if that does not help.
func offBounds(f *evaluator, start *Point) *Point {
	x := slices.Clone(start.X)
	for j := range x {
		lower, upper := f.bounds(j)
		step := perturbation * min(orOne(math.Abs(x[j])), upper-lower)
		switch x[j] {
		case lower:
			x[j] += step
		case upper:
			x[j] -= step
		}
	}
	if slices.Equal(x, start.X) {
		return start
	}
	return cmp.Or(f.try(x), start)
}

func traitsOf(m Method) Traits {
	if m, ok := m.(interface{ Traits() Traits }); ok {
		return m.Traits()
	}
	return Traits{}
}

// admit refuses a problem that the method cannot take, and names those that can.
func (t Traits) admit(p Problem) error {
	if len(p.Constraints) > 0 && (t.Noisy || t.ValuesOnly) {
		return errors.New("this method cannot take constraints, since it never settles on a stationary point; use lbfgs")
	}
	takes := func(t Traits) bool { return (t.L1 || p.L1 == nil) && (t.Bounds || !p.constraints().bounded()) }
	if takes(t) {
		return nil
	}
	var able []string
	for _, entry := range named(Tuning{}) {
		if takes(traitsOf(entry.method)) {
			able = append(able, entry.name)
		}
	}
	what := "bounds"
	if p.L1 != nil && !t.L1 {
		what = "an L1 penalty"
	}
	return fmt.Errorf("this method cannot take %s; these can: %s", what, strings.Join(able, ", "))
}
