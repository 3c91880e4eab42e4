package family

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestQuantilesAreThoseOfTheSortedValues(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 8))
	values := make([]float64, 100)
	for i := range values {
		values[i] = float64(rng.IntN(41)-20) * []float64{1e-300, 1, 1e100}[i%3]
	}
	sorted, rows := slices.Sorted(slices.Values(values)), Targets{Weights: slices.Repeat([]float64{0.01}, 100)}
	for k := 1; k < len(values); k++ {
		within, between := rows.quantile(values, (float64(k)+0.5)/100), rows.quantile(values, float64(k)/100)
		if within != sorted[k] || between != (sorted[k-1]+sorted[k])/2 {
			t.Errorf("at %d%%: got %v and %v, with %v", k, within, between, sorted[k-1:k+1])
		}
	}
}
