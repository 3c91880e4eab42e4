package leastsq

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/marquardt"
	"github.com/nadir/nadir/optimize"
)

// Options say when to stop. The zero value gives the defaults.
type Options struct {
	// Tol bounds what a Gauss-Newton step would still gain, as a share of the sum. It defaults to [optimize.DefaultTol].
	Tol float64
	// MaxIterations ends a run as [optimize.Limit]. It defaults to 500.
	MaxIterations int
	// Trace, if set, sees the start and every iteration. It must not change X.
	Trace func(optimize.Result)
}

// Solve minimises the problem by Levenberg-Marquardt from start, which it leaves unchanged. The result's F is half
// the sum of the losses, and its Gap is what [Options.Tol] bounds.
//
// The error is as for [optimize.Minimize]. X is nil if the input was refused.
func Solve(ctx context.Context, p *Problem, start []float64, o Options) (optimize.Result, error) {
	o.Tol, o.MaxIterations = cmp.Or(o.Tol, optimize.DefaultTol), cmp.Or(o.MaxIterations, 500)
	s := &solver{ctx: ctx, options: o, began: time.Now(), result: optimize.Result{F: math.NaN(), Gap: math.Inf(1)}}
	err := s.begin(p, start)
	if err == nil {
		err = s.descend()
	}
	switch result := s.report(); {
	case err != nil:
		if result.Status, result.Reason = optimize.Failed, err.Error(); ctx.Err() != nil {
			result.Status = optimize.Interrupted
		}
		return result, err
	case result.Status != optimize.Converged && result.Status != optimize.Stopped:
		return result, fmt.Errorf("%w (%s): %s", optimize.ErrNotConverged, result.Status, result.Reason)
	default:
		return result, nil
	}
}

// A solver is one run. It has its own test of convergence, since it has a factor of JᵀJ, and
// the general one would have to find Newton's step from products alone.
type solver struct {
	ctx       context.Context
	options   Options
	objective *objective
	normal    *normal
	region    marquardt.Region
	at        *optimize.Point
	values    []float64 // of every iterate
	idle      int       // iterations in a row that found no step
	began     time.Time
	result    optimize.Result
}

func (s *solver) begin(p *Problem, start []float64) (err error) {
	if !(s.options.Tol > 0) || s.options.MaxIterations < 0 {
		return fmt.Errorf("the tolerance (%g) and the iteration limit (%d) must be positive", s.options.Tol, s.options.MaxIterations)
	}
	if err := p.check(start); err != nil {
		return err
	}
	start = p.bounds().Clamp(start)
	if s.objective, err = newObjective(s.ctx, p, start); err != nil {
		return err
	}
	at, err := s.evaluate(start)
	switch j := slices.IndexFunc(at.Grad, kernel.NotFinite); {
	case err != nil:
		return err
	case kernel.NotFinite(at.F):
		return fmt.Errorf("the sum of squares is %v at the start", at.F)
	case j >= 0:
		return fmt.Errorf("the derivative by parameter %d is %v at the start", j, at.Grad[j])
	}
	s.at = at
	// Each solve is a factorisation, so the search for a damping begins near the last.
	s.region = marquardt.Region{Bounds: p.bounds(), FirstRadius: math.Inf(1), Memory: 0.1}
	s.normal, err = newNormal(s.ctx, len(start), s.objective.shapes(p.blocks))
	return err
}

func (s *solver) evaluate(x []float64) (*optimize.Point, error) {
	s.result.Evaluations++
	return s.objective.at(s.ctx, x)
}

// descend steps until the run has an ending, or fails.
func (s *solver) descend() error {
	for ; ; s.result.Iterations++ {
		if s.result.Gap = math.Inf(1); s.options.Trace != nil {
			s.options.Trace(s.report())
		}
		s.values = append(s.values, s.at.F)
		if err := s.normal.moveTo(s.objective, s.at); err != nil {
			return err
		}
		next, err := s.review()
		if err != nil || s.result.Status != "" {
			return err
		}
		if s.result.Iterations >= s.options.MaxIterations {
			s.end(optimize.Limit, "stopped at the limit of %d iterations", s.result.Iterations)
			return nil
		}
		if next == nil {
			if next, err = s.region.Step(s.at, s.normal, s.evaluate); err != nil {
				return err
			}
		}
		if s.idle++; next != s.at {
			s.at, s.idle = next, 0
		}
	}
}

func (s *solver) report() optimize.Result {
	result := s.result
	if s.at != nil {
		result.X, result.F = s.at.X, s.at.F
	}
	result.Passes, result.Elapsed = float64(result.Evaluations+result.HessianProducts+result.Iterations), time.Since(s.began)
	return result
}
