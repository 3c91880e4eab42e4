package kernel

import "testing"

func TestLeastSubgradient(t *testing.T) {
	for _, c := range []struct{ grad, x, l1, lower, upper, want float64 }{
		{3, 2, 1, -9, 9, 4}, {3, -2, 1, -9, 9, 2}, {3, 0, 0, -9, 9, 3},
		{3, 0, 1, -9, 9, 2}, {-3, 0, 1, -9, 9, -2}, {0.5, 0, 1, -9, 9, 0}, {-1, 0, 1, -9, 9, 0},
		{3, 0, 1, 0, 9, 0}, {-3, 0, 1, 0, 9, -2}, {-3, 9, 1, 0, 9, 0}, {-0.5, 9, 1, 0, 9, 0.5}, {3, 2, 1, 2, 2, 0},
	} {
		got := []float64{c.grad}
		if LeastSubgradient(got, []float64{c.x}, []float64{c.l1}, []float64{c.lower}, []float64{c.upper}); got[0] != c.want {
			t.Errorf("%+v gives %v", c, got[0])
		}
	}
}
