package optimize_test

import (
	"context"
	"math"
	"testing"

	"github.com/nadir/nadir/optimize"
)

// misleading is 1 + (x − 1)²/2, whose approximate points stand for another function, until one of them is refined.
func misleading(approximate func(x float64) (f, slope float64)) optimize.Problem {
	point := func(f, slope float64) *optimize.Point {
		return &optimize.Point{F: f, Grad: []float64{slope}, Gap: func(float64) (float64, error) { return slope * slope / 2, nil }}
	}
	refined := false
	return optimize.Problem{At: func(_ context.Context, x []float64) (*optimize.Point, error) {
		full := point(1+(x[0]-1)*(x[0]-1)/2, x[0]-1)
		if refined {
			return full, nil
		}
		at := point(approximate(x[0]))
		at.Refine = func() (*optimize.Point, error) { refined = true; return full, nil }
		return at, nil
	}}
}

func TestARoughPointDecidesNothing(t *testing.T) {
	for name, approximate := range map[string]func(float64) (float64, float64){
		"a false minimum": func(x float64) (float64, float64) { return (x - 2) * (x - 2) / 2, x - 2 },
		"a false stall":   func(x float64) (float64, float64) { return x, -1 },
	} {
		got, err := optimize.Minimize(t.Context(), misleading(approximate), []float64{5}, nil, optimize.Settings{})
		if err != nil || math.Abs(got.X[0]-1) > 1e-4 || math.Abs(got.F-1) > 1e-9 || !got.Proven {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}
