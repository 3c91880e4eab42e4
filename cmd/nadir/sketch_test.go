package main

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/effect"
	"github.com/nadir/nadir/internal/lists"
)

func TestACurveIsPutInWords(t *testing.T) {
	axis := effect.Axis{Points: floats.Span(make([]float64, 21), 0, 20)}
	for want, curve := range map[string]func(x float64) float64{
		"rises":                          func(x float64) float64 { return x + math.Mod(x, 2)*2 },
		"falls":                          func(x float64) float64 { return -x },
		"is level":                       func(float64) float64 { return 1 },
		"peaks near 8":                   func(x float64) float64 { return -math.Abs(x - 8) },
		"dips near 12":                   func(x float64) float64 { return math.Abs(x - 12) },
		"rises, and levels off near 5":   func(x float64) float64 { return min(x, 5) },
		"is level, then falls from 15":   func(x float64) float64 { return -max(x, 15) },
		"rises between 9 and 10":         func(x float64) float64 { return min(max(x, 9), 10) },
		"highest near 5, lowest near 15": func(x float64) float64 { return math.Sin(x * math.Pi / 10) },
	} {
		if got := newSketch(axis, lists.Map(axis.Points, curve), nil).trend(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAPlotLeavesOutALongTailOfFewRows(t *testing.T) {
	s := newSketch(effect.Axis{Points: []float64{0, 7, 23, 1000}}, []float64{0, 7, 7, -50}, []float64{0.3, 0.4, 0.299, 0.001})
	if got, want := s.plot()+" "+s.span(), "▁▂▃▄▅▆▇█████████████████ 0 to 23"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
