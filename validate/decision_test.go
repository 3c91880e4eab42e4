package validate_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/nadir/nadir/validate"
)

// The reference tries every threshold, by the definitions.
func TestTheScoresOfThePositiveClass(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		p := validate.Predictions{Threshold: 0.3}
		for row := range 40 {
			probability := float64(1+rng.IntN(9)) / 10 // with ties, some at the threshold
			p.Values, p.Weights = append(p.Values, 1-probability, probability), append(p.Weights, float64(rng.IntN(3)+max(2-row, 0)))
			if p.Y = append(p.Y, 0); row == 0 || row > 1 && rng.Float64() < probability {
				p.Y[row] = 1
			}
		}
		at := func(threshold float64) (precision, recall, f1 float64) {
			var hits, called, members float64
			for row, y := range p.Y {
				if members += y * p.Weights[row]; p.Values[2*row+1] >= threshold {
					hits, called = hits+y*p.Weights[row], called+p.Weights[row]
				}
			}
			return hits / max(called, 1), hits / members, 2 * hits / (called + members)
		}
		var area, reached, best, squares, total float64
		for tenths := 9; tenths > 0; tenths-- {
			precision, recall, f1 := at(float64(tenths) / 10)
			area, reached, best = area+precision*(recall-reached), recall, max(best, f1)
		}
		for row, y := range p.Y {
			miss := y - p.Values[2*row+1]
			squares, total = squares+p.Weights[row]*miss*miss, total+p.Weights[row]
		}
		_, _, f1 := at(p.Threshold)
		_, _, chosen := at(p.BestThreshold())
		got := p.Score(validate.AveragePrecision, validate.F1, validate.Brier)
		for i, miss := range []float64{got[validate.AveragePrecision] - area, got[validate.F1] - f1, got[validate.Brier] - squares/total, chosen - best} {
			if !(math.Abs(miss) < 1e-12) {
				t.Fatalf("figure %d is off by %v", i, miss)
			}
		}
	}
}

func TestOneClassHasNoPrecisionToSpeakOf(t *testing.T) {
	for _, y := range []float64{0, 1} {
		p := validate.Predictions{Values: []float64{0.2, 0.8, 0.6, 0.4}, Y: []float64{y, y}}
		got := p.Score(validate.AveragePrecision, validate.F1)
		if !math.IsNaN(got[validate.AveragePrecision]) || !math.IsNaN(got[validate.F1]) || !math.IsNaN(p.BestThreshold()) {
			t.Errorf("class %v alone has %v, and the threshold %v", y, got, p.BestThreshold())
		}
	}
}
