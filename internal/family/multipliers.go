package family

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/nadir/nadir/optimize"
)

// A Solve minimises a smooth loss plus the fit's penalty, from where the last one ended, and proves its gap.
// It returns the loss's state at the answer.
type Solve func(Loss, optimize.Settings) (run optimize.Result, state []float64, err error)

// Minimize minimises the pinball loss itself, by the method of multipliers (Rockafellar, 1976). Each round solves
// for an envelope about the slopes that the last one ended with, and is one iteration of the result.
//
// No envelope is above the pinball loss, so whatever bounds its optimum from below bounds the true one too.
func (l *Pinball) Minimize(s optimize.Settings, solve Solve) (result optimize.Result, err error) {
	const mostRounds, mostFailures, roundingGap = 100, 10, 1e-13
	spread := cmp.Or(l.mean(sizesOf(l.targets)), l.base.Width)
	m := multipliers{Pinball: l, width: l.base.Width, slopes: l.middleSlopes(), leastSize: roundingShare * spread}
	tol, began := max(cmp.Or(s.Tol, optimize.DefaultTol), roundingGap), time.Now()
	for result.Gap = 1; ; {
		inner, before := s, result.F
		inner.Tol, inner.MaxIterations = max(min(result.Gap, 1)*ahead, roundingGap/4), 0
		inner.Trace, inner.Journal, inner.MinChange = nil, nil, 0
		if s.MaxPasses > 0 {
			inner.MaxPasses = max(s.MaxPasses-result.Passes, 1)
		}
		if s.MaxTime > 0 {
			inner.MaxTime = max(s.MaxTime-time.Since(began), 1)
		}
		run, err := m.round(inner, solve)
		run.Iterations, run.Passes, run.Elapsed = result.Iterations+1, result.Passes+run.Passes, time.Since(began)
		if result = run; s.Trace != nil && run.Status != optimize.Failed {
			s.Trace(result)
		}
		switch {
		case err != nil && run.Status != optimize.Limit && run.Status != optimize.Stalled:
			return result, err
		case result.Gap <= tol:
			result.Status, result.Reason = optimize.Converged, "the proven gap is within the tolerance"
			return result, nil
		case run.Status == optimize.Stalled && m.failures == mostFailures:
			return giveUp(result, optimize.Stalled, "rounding keeps a smaller gap from being proven")
		case run.Status == optimize.Stopped || m.failures == mostFailures:
			return result, err
		case s.MinChange > 0 && math.Abs(before-result.F) <= s.MinChange*before:
			result.Status, result.Reason = optimize.Stopped, fmt.Sprintf("the function changed by less than %g of itself", s.MinChange)
			return result, nil
		case result.Iterations >= cmp.Or(s.MaxIterations, mostRounds):
			return giveUp(result, optimize.Limit, fmt.Sprintf("stopped at the limit of %d iterations", result.Iterations))
		}
	}
}

func giveUp(result optimize.Result, status optimize.Status, reason string) (optimize.Result, error) {
	result.Status, result.Reason = status, reason
	return result, fmt.Errorf("%w (%s): %s", optimize.ErrNotConverged, status, reason)
}

// With these, a round divided the gap by about twenty on diabetes, diamonds, randhie and California housing.
const (
	narrower, narrowest = 0.2, 1e-6 // the next width over this one, and over the first
	ahead               = 1e-3      // a round's tolerance over the last gap
)

// The loss follows the residuals' rounding, and not its square. So a gap is of at least this share of the targets' spread.
const roundingShare = 5e-6

// multipliers is the state of the method.
type multipliers struct {
	*Pinball
	width     float64
	slopes    []float64
	failures  int     // rounds in which the solver gave up
	bound     float64 // the highest that has been proven to lie below the optimum
	leastSize float64 // that the gap is divided by
}

// round solves for one envelope, and gives the objective and the gap of the pinball loss at its answer.
func (m *multipliers) round(s optimize.Settings, solve Solve) (optimize.Result, error) {
	e := m.envelope(m.width, m.slopes)
	run, residuals, err := solve(&e, s)
	if residuals == nil {
		run.Gap, run.Proven = math.Inf(1), false
		return run, err
	}
	constant := m.Sum(func(i int) float64 { return m.Weights[i] * m.width * m.slopes[i] * m.slopes[i] / 2 })
	m.bound = max(m.bound, run.F-run.Gap*max(run.F, epsilon*e.base.Size)-constant)
	run.F += m.Sum(func(i int) float64 {
		rounded, slope := e.at(residuals[i])
		miss := residuals[i] - m.width*m.slopes[i]
		m.slopes[i] = slope
		return m.Weights[i] * (max(-m.quantile*miss, (1-m.quantile)*miss) - rounded)
	})
	run.F = max(run.F, 0)
	run.Gap, run.Proven = max((run.F-m.bound)/max(run.F, m.leastSize), epsilon), true
	if run.Status == optimize.Converged {
		m.width = max(m.width*narrower, narrowest*m.base.Width)
	} else { // the slopes' rounding grows as the width shrinks, and may have defeated the proof
		m.width /= narrower
		m.failures++
	}
	return run, err
}
