package graph

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/nadir/nadir/internal/lists"
)

func TestSweepsInBatchesKeepWFeasibleAndRaiseItsDeterminant(t *testing.T) {
	const n = 90
	for _, rows := range []int{20, 400} {
		p := must(covarianceOf(t, chain(2, rows, n, 0.7, 0.5)).problem(Options{}))
		p.l1 = 0.15
		a, before := p.newAscent(p.shrunk(t.Context())), math.Inf(-1)
		for sweep := range 6 {
			a.sweep(t.Context())
			w := mat.NewDense(n, n, a.w.Data)
			var factor mat.Cholesky
			if !mat.Equal(w, w.T()) || !factor.Factorize(mat.NewSymDense(n, a.w.Data)) {
				t.Fatalf("%d rows, sweep %d: W is not symmetric and positive definite", rows, sweep)
			}
			for k, value := range a.w.Data {
				if math.Abs(value-p.s.Data[k]) > 1.06*p.penalty(k/n, k%n) {
					t.Fatalf("%d rows, sweep %d: entry %d is %v, and S has %v", rows, sweep, k, value, p.s.Data[k])
				}
			}
			if factor.LogDet() < before-0.05 { // an inexact row may overstep a little
				t.Errorf("%d rows, sweep %d: log det W fell from %v to %v", rows, sweep, before, factor.LogDet())
			}
			before = factor.LogDet()
		}
		if len(a.fitters) < 4 {
			t.Errorf("%d rows: the largest batch had %d", rows, len(a.fitters))
		}
	}
}

func TestAGapFromTheSweepsAloneIsTrue(t *testing.T) {
	for seed := range uint64(5) {
		c := covarianceOf(t, chain(seed, 50, 60, 0.6, 1))
		best := must(Fit(t.Context(), c, 0.2, exact))
		for _, tol := range []float64{1e-4, 1e-7, 1e-9} {
			g := must(Fit(t.Context(), c, 0.2, Options{Tol: tol}))
			if gap := (g.Objective - best.Objective) / 60; gap > g.Gap || g.Gap > tol {
				t.Errorf("seed %d, tolerance %g: the gap is %g, and %g was claimed", seed, tol, gap, g.Gap)
			}
		}
	}
}

func TestStrongestKeepsTheLargestExcess(t *testing.T) {
	for _, excess := range [][]float64{{3, 1, 9, 2, 8, 1, 1}, {0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1}, {5, 5, 1, 5, 5, 5}} {
		kept := strongest(lists.UpTo(len(excess)), excess, 2)
		if len(kept) == 0 || len(kept) > 2 || !slices.ContainsFunc(kept, func(j int) bool { return excess[j] == slices.Max(excess) }) {
			t.Errorf("kept %v of %v", kept, excess)
		}
	}
}
