package lasso

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/nadir/nadir/internal/kernel"
)

// modelAt is the model's value, by its definition, for steps that end along the projected path.
func modelAt(f freeSet, c Curvature, direction []float64, length float64) (value float64) {
	step := func(at int) float64 { return min(max(length*direction[at], f.lower[at]), f.upper[at]) }
	for a, v := range f.variables {
		value += v.Slope*step(a) + v.L1Change(step(a)) + v.L2*step(a)*step(a)/2
		for b, other := range f.variables {
			value += step(a) * hessianEntry(*v, *other, c) * step(b) / 2
		}
	}
	return value
}

func TestAProjectedSearchEndsAtItsFirstMinimum(t *testing.T) {
	rng, stopped := rand.New(rand.NewPCG(5, 5)), 0
	for trial := range 12 {
		variables, c := randomModel(rng, 9, 1+2*(trial%2), trial%4 < 2)
		all, direction := make([]*Variable, len(variables)), make([]float64, len(variables))
		for at := range variables {
			all[at] = &variables[at]
			all[at].Zero, all[at].L2, all[at].Slope = all[at].Zero/10, float64(trial%3), 30*rng.NormFloat64()
		}
		s := NewSolver(0)
		s.begin(all, c)
		f := s.freeSet(all)
		kernel.Axpy(-math.Pow(1e3, float64(trial%3)), f.slopes, direction)
		length := s.projectedSearch(t.Context(), f, append([]float64{}, direction...))
		least := modelAt(f, c, direction, length)
		for _, share := range []float64{0, 0.5, 0.999, 1.001} {
			if value := modelAt(f, c, direction, share*length); value <= least {
				t.Errorf("trial %d: the model is %v at %v of the way, and %v at the end", trial, value, share, least)
			}
		}
		for at, v := range all {
			slope := v.Slope + v.L2*v.Step
			for _, other := range all {
				slope += hessianEntry(*v, *other, c) * other.Step
			}
			if stopped += int(kernel.Bit(v.Step == v.Zero)); math.Abs(s.slope(v)-slope) > 1e-9 {
				t.Errorf("trial %d: variable %d has the slope %v, not %v", trial, at, s.slope(v), slope)
			}
		}
	}
	if stopped < 12 {
		t.Errorf("only %d variables met their breakpoints", stopped)
	}
}
