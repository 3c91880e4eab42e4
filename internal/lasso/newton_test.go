package lasso

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

func TestCGCopesWithEveryLevelOfACategory(t *testing.T) {
	const rows, levels = 4000, 125
	rng := rand.New(rand.NewPCG(6, 6))
	c, slopes, all := Curvature{H: [][]float64{make([]float64, rows)}}, make([]float64, rows), make([]*Variable, 2*levels)
	for id := range all { // the two categories' levels have the same sum, and opposite signs
		all[id] = &Variable{ID: id, Term: Term{L1: 0.01, Zero: float64(id/levels*2-1) * (1 + rng.Float64()), Lower: -1e30, Upper: 1e30}}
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
	s.cgIterations = minCGIterations
	s.newtonStep(t.Context(), all, 0.6*s.costOfUpdate(all), 1e-20)
	if f := s.freeSet(lists.Filter(all, (*Variable).isFree)); len(f.slopes) == len(all) || kernel.Dot(f.slopes, f.slopes) > 1e-12 {
		t.Errorf("%d of %d are free, with slopes whose squares sum to %v", len(f.slopes), len(all), kernel.Dot(f.slopes, f.slopes))
	}
}

func TestCGDoesNotChaseRoundingAlongAFlatDirection(t *testing.T) {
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
		step := s.freeSet(all).conjugateGradients(t.Context(), s, maxCGIterations, 0, 0)
		if apart := math.Abs(step[0]-step[1]) + math.Abs(step[3]-step[4]); !(apart < 0.1) {
			t.Errorf("trial %d: equal columns take the steps %v", trial, step)
		}
	}
}
