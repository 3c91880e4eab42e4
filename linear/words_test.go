package linear

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// documents returns raw counts of words. A few documents are very long, and some of those have a near copy in another class.
func documents(rng *rand.Rand, n, words, classes int) Data {
	var rows [][]float64
	var y []float64
	for i := range n {
		class, length, row := i%classes, 12, make([]float64, words)
		if i%23 == 0 {
			length = 3000
		}
		for range length {
			word := int(math.Pow(float64(words), rng.Float64()))
			row[(word+7*class*rng.IntN(2))%words]++
		}
		if rows, y = append(rows, row), append(y, float64(class)); i%46 == 0 {
			twin := slices.Clone(row)
			twin[rng.IntN(words)]++
			rows, y = append(rows, twin), append(y, float64((class+1)%classes))
		}
	}
	return Data{X: sparse(rows), Y: y}
}

func TestSoftmaxOnRawCountsReachesItsOptimum(t *testing.T) {
	skipIfShort(t)
	rng := rand.New(rand.NewPCG(14, 14))
	for trial, p := range []Penalty{{L1: 3e-3}, {L1: 3e-4}, {L1: 1e-3, L2: 1e-3}, {L1: 1e-3}} {
		const words = 150
		d, o := documents(rng, 200, words, 5), Options{Family: Softmax}
		if trial == 3 {
			_, cols := d.X.Dims()
			o.Lower, o.Upper = slices.Repeat([]float64{-0.2}, cols), slices.Repeat([]float64{1}, cols)
		}
		result := fitUnder(t, d, p, o)
		value := plainElastic(result.Model, d, p, o)
		near(t, "objective", []float64{result.Objective}, []float64{value}, 1e-12)
		if result.Gap > 1e-9 {
			t.Errorf("%+v: the gap is %g after %d iterations", p, result.Gap, result.Iterations)
		}
		for range 40 {
			list, j := result.Model.Coef[rng.IntN(5)], rng.IntN(words)
			w := list[j]
			for _, list[j] = range []float64{w - 1e-4, w + 1e-4} {
				if gain := 1 - plainElastic(result.Model, d, p, o)/value; gain > result.Gap+1e-14 {
					t.Fatalf("%+v: a step gains %g, and the gap is %g", p, gain, result.Gap)
				}
			}
			list[j] = w
		}
	}
}
