package main

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/diagnose"
	"github.com/nadir/nadir/optimize"
)

// findMinima is [optimize.BestOf] for a formula, which is cheap enough to look
// beyond each stationary point and keep only those that are minima.
func findMinima(ctx context.Context, p optimize.Problem, names []string, starts [][]float64, m optimize.Method, s optimize.Settings) (optimize.Survey, error) {
	const restarts = 2
	s.EscapeSaddles, starts = true, slices.Clone(starts)
	for round := 0; ; round++ {
		survey, outcome := optimize.BestOf(ctx, p, starts, m, s)
		outcome = nameVariables(&survey.Best, outcome, names)
		again := false
		for i, run := range survey.Runs {
			if run.Status != optimize.Converged {
				continue
			}
			landing, err := diagnose.Beyond(ctx, p, starts[i], run.X, s.Tol)
			switch {
			case err != nil:
				survey.Best.Status, survey.Best.Reason = optimize.Interrupted, err.Error()
				return survey, err
			case landing.Lower != nil && round < restarts:
				starts[i], again = landing.Lower, true
			case landing.Endless != nil:
				outcome = disown(&survey, run, outcome, describeLanding(landing, names))
			}
		}
		if !again {
			return survey, outcome
		}
	}
}

// disown takes back the claim that a run ended at a minimum.
func disown(survey *optimize.Survey, run optimize.Result, outcome error, reason string) error {
	survey.Minima = slices.DeleteFunc(survey.Minima, func(m optimize.Minimum) bool { return slices.Equal(m.X, run.X) })
	if !slices.Equal(survey.Best.X, run.X) {
		return outcome
	}
	survey.Best.Status, survey.Best.Reason = optimize.Stalled, reason
	return fmt.Errorf("%w (%s): %s", optimize.ErrNotConverged, optimize.Stalled, reason)
}

func describeLanding(l diagnose.Landing, names []string) string {
	j, way := floats.MaxIdx(l.Endless), "grows"
	if l.Endless[j] < floats.Norm(l.Endless, math.Inf(1)) {
		j, way = floats.MinIdx(l.Endless), "falls"
	}
	if l.Pole {
		return fmt.Sprintf("the function has a pole in %s, where it changes ever faster", names[j])
	}
	return fmt.Sprintf("the function levels off as %s %s, and never turns", names[j], way)
}
