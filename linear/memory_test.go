package linear

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/nadir/nadir/internal/memory"
	"github.com/nadir/nadir/linear/internal/hessian"
)

func TestALimitChangesTheRouteOrRefuses(t *testing.T) {
	defer memory.SetLimit(0)
	rows, y := simulate(rand.New(rand.NewPCG(4, 4)), Softmax, 600, 100)
	d, o := Data{X: dense(rows), Y: y}, Options{Family: Softmax}
	planner := problemOf(t, d, 1e-3, o).Planner()
	free, want := planner.Plan(1e6), fit(t, d, 1e-3, o)

	memory.SetLimit(10e6)
	if limited := planner.Plan(1e6); free.Shape != hessian.Whole || limited.Shape != hessian.Blocks {
		t.Errorf("the plans are %+v and, under a limit, %+v", free, limited)
	}
	memory.SetLimit(int64(memory.Live()) + 10e6)
	near(t, "the objective", []float64{fit(t, d, 1e-3, o).Objective}, []float64{want.Objective}, 1e-8)

	memory.SetLimit(30e3)
	if _, err := Fit(t.Context(), d, 1e-3, o); !errors.As(err, new(*memory.Error)) {
		t.Errorf("with no room for the scores: %v", err)
	}
}
