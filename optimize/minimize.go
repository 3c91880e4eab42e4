package optimize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
)

// A Method is a way to descend. Its value holds parameters only, so one may
// serve many runs at once.
type Method interface {
	// Minimize steps from start for as long as [Run.Continue] allows.
	Minimize(r *Run, start *Point) error
}

const (
	// DefaultTol is the tolerance of the zero [Settings].
	DefaultTol = 1e-9
	// RoundingFloor is a tolerance that goes on for as long as float64 allows.
	RoundingFloor = math.SmallestNonzeroFloat64

	defaultMaxIterations = 10_000
)

// Settings say when to stop. The zero value gives the defaults.
type Settings struct {
	// Tol is how close to get. For a Problem that proves its gap it bounds
	// (f − f*)/f. For any other it bounds Newton's step in every coordinate,
	// relative to that coordinate's size.
	Tol float64
	// MaxIterations defaults to 10,000.
	MaxIterations int
	// Trace, if set, sees the start and every iteration. It must not change X.
	Trace func(Result)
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
	Interrupted Status = "interrupted" // the context ended
	Failed      Status = "failed"      // the function returned an error, or was not finite at the start
)

// ErrNotConverged is wrapped by the error of a run that ends as [Stalled],
// [Limit] or [Unbounded].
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

	Iterations, Evaluations, HessianProducts int
}

// Minimize descends from x, which it leaves unchanged. A nil method means
// [LBFGS]. The error is nil only if the run converged; the Result holds the
// best point found in any case.
func Minimize(ctx context.Context, p Problem, x []float64, m Method, s Settings) (Result, error) {
	s.Tol = cmp.Or(s.Tol, DefaultTol)
	s.MaxIterations = cmp.Or(s.MaxIterations, defaultMaxIterations)
	if m == nil {
		m = LBFGS{}
	}
	r := &Run{ctx: ctx, problem: p, settings: s, extent: make([]float64, len(x))}
	r.result = Result{X: slices.Clone(x), F: math.NaN(), Gap: math.Inf(1)}
	return r.finish(r.descend(m))
}

func (r *Run) descend(m Method) error {
	switch s := r.settings; {
	case r.problem.At == nil:
		return errors.New("the problem has no function")
	case !(s.Tol > 0) || s.MaxIterations < 0:
		return fmt.Errorf("the tolerance (%g) and the iteration limit (%d) must be positive", s.Tol, s.MaxIterations)
	case !allFinite(r.result.X):
		return errors.New("the start is not finite")
	}
	start, err := r.At(r.result.X)
	switch {
	case err != nil:
		return err
	case !isFinite(start.F):
		return fmt.Errorf("the function is %v at the start", start.F)
	case !allFinite(start.Grad):
		j := slices.IndexFunc(start.Grad, func(g float64) bool { return !isFinite(g) })
		return fmt.Errorf("coordinate %d of the gradient is %v at the start", j, start.Grad[j])
	}
	r.start, r.criterion = start, newCriterion(r, start)
	if err := m.Minimize(r, start); err != nil {
		return err
	}
	return cmp.Or[error](r.ended, &ending{Stalled, "the method gave up"})
}

// An ending is a verdict on a run. It travels as an error so that it can
// come from anywhere, a line search too.
type ending struct {
	status Status
	reason string
}

func (e *ending) Error() string {
	return fmt.Sprintf("%v (%s): %s", ErrNotConverged, e.status, e.reason)
}
func (e *ending) Unwrap() error { return ErrNotConverged }

func (r *Run) finish(err error) (Result, error) {
	result := r.result
	// Not errors.As: a wrapped ending is that of a run inside the function.
	end, ours := err.(*ending) //nolint:errorlint // see above
	if ours && end.status == Converged {
		result.Status, result.Reason = Converged, end.reason
		return result, nil
	}
	if r.lowest != nil {
		result.X, result.F = r.lowest.X, r.lowest.F
	}
	switch {
	case ours:
		// A run has fled if it has gone so far that its start is lost in rounding.
		if far := maxAbs(result.X); r.start != nil && far*epsilon > orOne(maxAbs(r.start.X)) {
			end = &ending{Unbounded, fmt.Sprintf("the function fell to %.3g as a coordinate grew to %.3g", result.F, far)}
		}
		result.Status, result.Reason, err = end.status, end.reason, end
	case r.ctx.Err() != nil:
		result.Status, result.Reason = Interrupted, err.Error()
	default:
		result.Status, result.Reason = Failed, err.Error()
	}
	return result, err
}
