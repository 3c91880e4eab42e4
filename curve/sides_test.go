package curve

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestTheSidesOfAnEquation(t *testing.T) {
	ctx, b := t.Context(), []float64{1, 2}
	m := model("log(y) = a + b*x", []float64{0, 1, 2, 3}, []float64{1, math.E, math.E * math.E, 1})
	if name, _, ok := m.Input(); name != "x" || !ok {
		t.Errorf("the input is %q", name)
	}
	for what, pair := range map[string][2][]float64{
		"observed":  {must(m.Observed(ctx)), {0, 1, 2, 0}},
		"fitted":    {must(m.Fitted(ctx, b)), {1, 3, 5, 7}},
		"elsewhere": {must(m.At(ctx, b, []float64{10})), {21}},
		"held out":  {must(m.Refit(ctx, b, []int{0, 1, 2}, []int{3})), {3}},
		"constant":  {must(model("y = c", []float64{0, 1}, []float64{2, 3}).Fitted(ctx, b[1:])), {2, 2}},
	} {
		if !floats.EqualApprox(pair[0], pair[1], 1e-9) {
			t.Errorf("%s: got %v, want %v", what, pair[0], pair[1])
		}
	}
}
