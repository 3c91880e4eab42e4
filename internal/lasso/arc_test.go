package lasso

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/nadir/nadir/internal/kernel"
)

// modelAt is the model's value, by its definition, for steps that end along an arc.
func modelAt(f face, c Curvature, direction []float64, length float64) (value float64) {
	step := func(at int) float64 { return min(max(length*direction[at], f.lower[at]), f.upper[at]) }
	for a, v := range f.variables {
		value += v.Slope*step(a) + v.Rise(step(a)) + v.L2*step(a)*step(a)/2
		for b, other := range f.variables {
			value += step(a) * hessian(*v, *other, c) * step(b) / 2
		}
	}
	return value
}

func TestAnArcEndsAtItsFirstMinimum(t *testing.T) {
	rng, stopped := rand.New(rand.NewPCG(5, 5)), 0
	for trial := range 12 {
		variables, c := randomModel(rng, 9, 1+2*(trial%2), trial%4 < 2)
		all, direction := make([]*Variable, len(variables)), make([]float64, len(variables))
		for at := range variables {
			all[at] = &variables[at]
			all[at].Kink, all[at].L2, all[at].Slope = all[at].Kink/10, float64(trial%3), 30*rng.NormFloat64()
		}
		s := NewSolver(0)
		s.begin(all, c)
		f := s.faceOf(all)
		kernel.Axpy(-math.Pow(1e3, float64(trial%3)), f.slopes, direction)
		length := s.followArc(t.Context(), f, append([]float64{}, direction...))
		least := modelAt(f, c, direction, length)
		for _, share := range []float64{0, 0.5, 0.999, 1.001} {
			if value := modelAt(f, c, direction, share*length); value <= least {
				t.Errorf("trial %d: the model is %v at %v of the way, and %v at the end", trial, value, share, least)
			}
		}
		for at, v := range all {
			slope := v.Slope + v.L2*v.Step
			for _, other := range all {
				slope += hessian(*v, *other, c) * other.Step
			}
			if stopped += int(kernel.Bit(v.Step == v.Kink)); math.Abs(s.slope(v)-slope) > 1e-9 {
				t.Errorf("trial %d: variable %d has the slope %v, not %v", trial, at, s.slope(v), slope)
			}
		}
	}
	if stopped < 12 {
		t.Errorf("only %d variables met their kinks", stopped)
	}
}

func TestIterationCopesWithEveryLevelOfACategory(t *testing.T) {
	const rows, levels = 4000, 125
	rng := rand.New(rand.NewPCG(6, 6))
	c, slopes, all := Curvature{H: [][]float64{make([]float64, rows)}}, make([]float64, rows), make([]*Variable, 2*levels)
	for id := range all { // the two categories' levels have the same sum, and opposite signs
		all[id] = &Variable{ID: id, Term: Term{L1: 0.01, Kink: float64(id/levels*2-1) * (1 + rng.Float64()), Lower: -1e30, Upper: 1e30}}
	}
	for i := range rows {
		c.H[0][i], slopes[i] = 1, rng.NormFloat64()/10
		for _, v := range []*Variable{all[i%levels], all[levels+rng.IntN(levels)]} {
			v.Column.Indices, v.Column.Values = append(v.Column.Indices, int32(i)), append(v.Column.Values, 1)
		}
	}
	for _, v := range all {
		v.Slope, v.Curvature = c.Measure(v, slopes)
	}
	s := NewSolver(0)
	s.begin(all, c)
	s.patience = leastPatience
	s.descendFace(t.Context(), all, 0.6*s.costOfUpdate(all), 1e-20)
	if f := s.faceOf(freeOf(all)); len(f.slopes) == len(all) || kernel.Dot(f.slopes, f.slopes) > 1e-12 {
		t.Errorf("%d of %d are free, with slopes whose squares sum to %v", len(f.slopes), len(all), kernel.Dot(f.slopes, f.slopes))
	}
}

func TestIterationDoesNotChaseRoundingAlongAFlatDirection(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 7))
	for trial := range 10 {
		variables, c := randomModel(rng, 6, 1, false)
		all := make([]*Variable, len(variables))
		for at := range variables {
			v := &variables[at]
			v.Column, v.Curvature, v.Slope = variables[at/3*3].Column, variables[at/3*3].Curvature, math.Nextafter(variables[at/3*3].Slope, rng.NormFloat64())
			v.Term, all[at] = Term{Lower: math.Inf(-1), Upper: math.Inf(1)}, v
		}
		s := NewSolver(0)
		s.begin(all, c)
		step := s.faceOf(all).conjugate(t.Context(), s, mostPatience, 0, 0)
		if apart := math.Abs(step[0]-step[1]) + math.Abs(step[3]-step[4]); !(apart < 0.1) {
			t.Errorf("trial %d: equal columns take the steps %v", trial, step)
		}
	}
}
