package screen

import (
	"cmp"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// fewestRows are needed to tell a leak from luck.
const fewestRows = 20

// GivesAway returns a test of whether one column all but determines y: in the order of such
// a column, neighbouring rows hardly differ in their targets. The rows must be in random order.
func GivesAway(y []float64, amounts bool) func(column []float64) bool {
	// The share of the differences between random neighbours that may remain.
	const mostMismatches, mostSquaredRanks = 0.04, 0.01
	never := func([]float64) bool { return false }
	if len(y) < fewestRows {
		return never
	}
	roughness, most := mismatches, mostMismatches
	if amounts {
		y, roughness, most = ranks(y), squaredSteps, mostSquaredRanks
	}
	least := roughness(slices.Sorted(slices.Values(y)))
	byChance := roughness(y) - least
	if mismatches(y) < fewestRows/2 || byChance < fewestRows/2 {
		return never // too little varies to tell
	}
	return func(column []float64) bool { return roughness(inOrderOf(column, y))-least <= most*byChance }
}

// inOrderOf returns y in the order of x, with ties as they were.
func inOrderOf(x, y []float64) []float64 {
	order := make([]int, len(x))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(x[a], x[b]), a-b) })
	return kernel.Pick(y, order)
}

// ranks replaces each value by its place among the distinct ones, so that no outlier dominates.
func ranks(values []float64) []float64 {
	distinct := slices.Compact(slices.Sorted(slices.Values(values)))
	places := make([]float64, len(values))
	for i, value := range values {
		place, _ := slices.BinarySearch(distinct, value)
		places[i] = float64(place)
	}
	return places
}

func mismatches(y []float64) (n float64) {
	for i, v := range y[1:] {
		if v != y[i] {
			n++
		}
	}
	return n
}

func squaredSteps(y []float64) (sum float64) {
	for i, v := range y[1:] {
		sum += (v - y[i]) * (v - y[i])
	}
	return sum
}
