package optimize_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/optimize"
)

// spiked is a quadratic whose Hessian is the spike's but for a wrong diagonal, with an L1 term and perhaps bounds.
func spiked(rng *rand.Rand, n int, bounded bool) optimize.Problem {
	s := &optimize.Spike{Diagonal: make([]float64, n), Direction: make([]float64, n)}
	curvature, center := make([]float64, n), make([]float64, n)
	for j := range n {
		s.Diagonal[j], s.Direction[j] = 0.1+rng.Float64(), 3*rng.Float64()
		curvature[j], center[j] = s.Diagonal[j]*(0.5+rng.Float64()), rng.NormFloat64()
	}
	p := function(func(x, grad []float64) float64 {
		d := floats.SubTo(make([]float64, n), x, center)
		floats.AddScaled(floats.MulTo(grad, curvature, d), floats.Dot(s.Direction, d), s.Direction)
		return 1 + floats.Dot(d, grad)/2
	}).problem()
	if p.L1, p.Spike = slices.Repeat([]float64{0.3}, n), s; bounded {
		p.Lower, p.Upper = slices.Repeat([]float64{-0.7}, n), slices.Repeat([]float64{0.9}, n)
		p.Lower[0], p.Upper[1], p.L1[2] = 0.1, 0, 0
	}
	return p
}

// Only the descent is counted, since the cost of the last digits depends on rounding.
func TestASpikeSavesEvaluationsAndChangesNoAnswer(t *testing.T) {
	const n = 200
	solve := func(p optimize.Problem, plain bool) (end optimize.Result, toSixDigits int) {
		var path []optimize.Result
		s := optimize.Settings{Plain: plain, Trace: func(r optimize.Result) { path = append(path, r) }}
		end, err := optimize.Minimize(t.Context(), p, make([]float64, n), optimize.OWLQN{}, s)
		if err != nil {
			t.Fatal(err)
		}
		near := slices.IndexFunc(path, func(r optimize.Result) bool { return r.F <= end.F*(1+1e-6) })
		return end, path[near].Evaluations
	}
	with, without := 0, 0
	for seed := range uint64(8) {
		p := spiked(rand.New(rand.NewPCG(seed, 5)), n, seed%2 == 1)
		got, cost := solve(p, false)
		want, plainCost := solve(p, true)
		if !floats.EqualApprox(got.X, want.X, 1e-3) || got.F > want.F*(1+1e-8) {
			t.Errorf("seed %d: reached %v, and %v without the spike", seed, got.F, want.F)
		}
		with, without = with+cost, without+plainCost
	}
	if 4*with > 3*without { // it is about a half
		t.Errorf("%d evaluations with the spike, and %d without", with, without)
	}
}

func TestAMalformedSpikeIsRefused(t *testing.T) {
	for _, s := range []optimize.Spike{
		{Diagonal: []float64{1}, Direction: []float64{1, 1}},
		{Diagonal: []float64{1, 0}, Direction: []float64{1, 1}},
		{Diagonal: []float64{1, 1}, Direction: []float64{1, inf}},
	} {
		p := bowl.problem()
		p.Spike = &s
		if _, err := optimize.Minimize(t.Context(), p, []float64{0, 0}, nil, optimize.Settings{}); err == nil || !strings.Contains(err.Error(), "spike") {
			t.Errorf("%v gives %v", s, err)
		}
	}
}
