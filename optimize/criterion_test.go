package optimize_test

import (
	"context"
	"math"
	"testing"

	"github.com/nadir/nadir/optimize"
)

func TestAProvenGapIsConvergenceHoweverTheRunEnds(t *testing.T) {
	// 1 + x²/2, which gives its gap only when asked for the best proof.
	problem := optimize.Problem{At: func(_ context.Context, x []float64) (*optimize.Point, error) {
		gap := x[0] * x[0] / 2
		return &optimize.Point{F: 1 + gap, Grad: []float64{x[0]}, Gap: func(want float64) (float64, error) {
			if math.IsInf(want, 1) {
				return gap, nil
			}
			return math.Inf(1), nil
		}}, nil
	}}
	for name, settings := range map[string]optimize.Settings{
		"a stall": {Tol: 1e-3}, "a limit": {Tol: 1e-3, MaxIterations: 2}, "a rule": {Tol: 1e-3, MinGradient: 1e-2},
	} {
		if result, err := optimize.Minimize(t.Context(), problem, []float64{3}, nil, settings); err != nil || result.Status != optimize.Converged {
			t.Errorf("after %s: %+v, %v", name, result, err)
		}
	}
	if result, _ := optimize.Minimize(t.Context(), problem, []float64{3}, nil, optimize.Settings{MaxPasses: 1}); result.Status != optimize.Stopped {
		t.Errorf("far from the minimum: %+v", result)
	}
}
