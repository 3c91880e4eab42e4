package optimize

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"
)

const (
	// DefaultTol is the tolerance of the zero [Settings].
	DefaultTol = 1e-9
	// RoundingFloor is a tolerance that goes on for as long as float64 allows.
	RoundingFloor = math.SmallestNonzeroFloat64

	defaultMaxIterations = 10_000
	defaultPatience      = 10
)

// Settings say when to stop. The zero value gives the defaults.
type Settings struct {
	// Tol is how close to get. For a Problem that proves its gap it bounds
	// (f − f*)/f. For any other it bounds Newton's step in every coordinate,
	// relative to that coordinate's size, and far from zero to how far it has moved.
	// It also bounds the move that would meet each constraint.
	Tol float64
	// MaxIterations ends a run as [Limit]. It defaults to 10,000, or more for a method with cheap steps.
	MaxIterations int

	// These rules end a run as [Stopped]. Each is off unless it is set.
	MinChange   float64 // in f over one iteration, relative to f
	MinGradient float64 // the Euclidean norm of [Run.Slope]
	MaxPasses   float64
	MaxTime     time.Duration
	// Together, if set, gives one answer to several processes that run in step, each
	// by a clock of its own. It reports whether MaxTime is up for any.
	Together func(up bool) bool

	// Validate scores every iterate, and lower is better. The run stops when
	// Patience iterations in a row (10 by default) have not improved on the best
	// score. A run that is Stopped or at its Limit returns the point that had it.
	Validate func(x []float64) (float64, error)
	Patience int

	// Deprecated: It has no effect, since every run looks for a way down from a stationary point.
	EscapeSaddles bool
	// Plain ignores the problem's preconditioner and [Spike], for a method as the textbook has it.
	Plain bool
	// Seed starts [Run.Rand].
	Seed uint64
	// Trace, if set, sees the start and every iteration. It must not change X.
	Trace func(Result)
	// Journal, if set, records every iteration, and has the run go on from its last record.
	Journal Journal
}

func (s *Settings) check() error {
	switch {
	case !(s.Tol > 0) || s.MaxIterations < 0:
		return fmt.Errorf("the tolerance (%g) and the iteration limit (%d) must be positive", s.Tol, s.MaxIterations)
	case !(min(s.MinChange, s.MinGradient, s.MaxPasses) >= 0) || s.MaxTime < 0 || s.Patience < 0:
		return errors.New("a stopping rule is negative or NaN")
	}
	return nil
}

// applyRules returns the ending that one of the user's rules calls for, or nil.
func (s *Settings) applyRules(previous, at *Point, cost *account) error {
	switch moved := previous != nil && previous != at; {
	case s.MinChange > 0 && moved && math.Abs(previous.F-at.F) <= s.MinChange*math.Abs(previous.F):
		return endAs(Stopped, "the function changed by less than %g of itself", s.MinChange)
	case s.MinGradient > 0 && norm(at.slope) <= s.MinGradient:
		return endAs(Stopped, "the gradient's norm is below %g", s.MinGradient)
	case s.MaxPasses > 0 && cost.passes() >= s.MaxPasses:
		return endAs(Stopped, "the %g passes are spent", s.MaxPasses)
	case s.MaxTime > 0 && s.Together(time.Since(cost.opened) >= s.MaxTime):
		return endAs(Stopped, "the time of %v is up", s.MaxTime)
	}
	return nil
}

// validation is early stopping: the best score by [Settings.Validate] so far, and where it was.
type validation struct {
	best      *Point
	score     float64
	iteration int
}

// check scores an iterate into the result, and returns the ending if the patience has run out.
func (v *validation) check(s *Settings, at *Point, result *Result) error {
	if s.Validate == nil {
		return nil
	}
	score, err := s.Validate(at.X)
	result.Validation = score
	switch {
	case err != nil:
		return fmt.Errorf("validating: %w", err)
	case v.best == nil || score < v.score || math.IsNaN(v.score):
		*v = validation{at, score, result.Iterations}
	case result.Iterations-v.iteration >= cmp.Or(s.Patience, defaultPatience):
		return endAs(Stopped, "the validation score was best at iteration %d", v.iteration)
	}
	return nil
}
