package compare_test

import (
	"math"
	"testing"

	"github.com/nadir/nadir/compare"
	"github.com/nadir/nadir/optimize"
)

func TestARecorderThinsALongRunAndKeepsItsEnds(t *testing.T) {
	var r compare.Recorder
	x := make([]float64, 2)
	for i := range 1_000_000 {
		x[0] = float64(i)
		r.Trace(optimize.Result{Iterations: i, X: x})
	}
	run := r.Runs()[0]
	if len(run) > 5000 || run[0].X[0] != 0 || run[499].X[0] != 499 || run[len(run)-1].X[0] != 999_999 {
		t.Errorf("%d steps, the last at %v", len(run), run[len(run)-1].X)
	}
}

func TestARecorderKeepsTheLowestOfManyRuns(t *testing.T) {
	var r compare.Recorder
	for run := range 1000 {
		r.Trace(optimize.Result{F: 1e6, Passes: float64(run)})
		r.Trace(optimize.Result{Iterations: 1, F: math.Abs(float64(run - 600))})
	}
	if lowest := r.Through(0); len(r.Runs()) > 202 || lowest[0].Passes != 600 {
		t.Errorf("of %d runs the lowest is %v", len(r.Runs()), lowest)
	}
}
