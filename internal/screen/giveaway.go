package screen

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/table"
)

// fewestRows are needed to tell a leak from luck.
const fewestRows = 20

// Leaks names those of a table's fields that each all but determine the target, and those of the rest that do so
// together. The table is the one that the rows came from. It passes over the later rows of any copies.
func (r Rows) Leaks(t *table.Table, fields []table.Field, copies []int) (alone, together []string) {
	const mostRows = 2000
	// In random order, so that ties learn nothing from a file that is sorted by its target.
	share := r.share()
	rows := rand.New(rand.NewPCG(1, 1)).Perm(share.Total)
	if copies != nil {
		seen := make([]bool, len(copies))
		rows = slices.DeleteFunc(rows, func(row int) (again bool) {
			again, seen[copies[row]] = seen[copies[row]], true
			return again
		})
	}
	rows = rows[:min(len(rows), mostRows)]
	sample, y := t.Select(share.Own(rows)), valuesAt(share, rows, kernel.Pick(r.Y, share.Own(rows)))
	leaks := givesAway(y, r.Amounts)
	var names []string
	var numbers [][]float64
	for _, field := range fields {
		if x := valuesAt(share, rows, sortKeys(sample, field)); leaks(x) {
			alone = append(alone, field.Name)
		} else if r.Amounts && field.Levels == nil {
			names, numbers = append(names, field.Name), append(numbers, x)
		}
	}
	return alone, kernel.Pick(names, combination(numbers, y))
}

// sortKeys returns a field's numbers, or the positions of its levels.
func sortKeys(t *table.Table, field table.Field) []float64 {
	column, _ := t.Find(field.Name) // the encoding was learned from it
	if field.Levels != nil {
		return lists.Map(column.ClassIndices(field.Levels), func(k int) float64 { return float64(k) })
	}
	values, _ := column.Floats() // the fit has read them already
	return values
}

// givesAway returns a test of whether one column all but determines y: in the order of such
// a column, neighbouring rows hardly differ in their targets. The rows must be in random order.
func givesAway(y []float64, amounts bool) func(column []float64) bool {
	// The share of the differences between random neighbours that may remain.
	const mostMismatches, mostSquaredSteps = 0.04, 0.01
	never := func([]float64) bool { return false }
	if len(y) < fewestRows {
		return never
	}
	roughness, most := mismatches, mostMismatches
	if amounts {
		y, roughness, most = rankTransform(y), squaredSteps, mostSquaredSteps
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
	order := lists.UpTo(len(x))
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(x[a], x[b]), a-b) })
	return kernel.Pick(y, order)
}

// rankTransform replaces each value by its place among the distinct ones, so that no outlier dominates.
func rankTransform(values []float64) []float64 {
	distinct := slices.Compact(slices.Sorted(slices.Values(values)))
	return lists.Map(values, func(value float64) float64 {
		place, _ := slices.BinarySearch(distinct, value)
		return float64(place)
	})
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
