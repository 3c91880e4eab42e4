package nadir

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/nadir/nadir/table"
)

// giveaways names the columns that all but determine the target: in the order of
// such a column, neighbouring rows hardly differ in their targets.
func (t *task) giveaways() (names []string) {
	const (
		fewestRows, mostRows = 20, 2000
		// The share of the differences between random neighbours that may remain.
		mostMismatches, mostSquaredRanks = 0.04, 0.01
	)
	fields := t.model.encoding.Fields
	if len(fields) == 0 || t.share.Total < fewestRows || !t.gathers() {
		return nil
	}
	// In random order, so that ties learn nothing from a file that is sorted by its target.
	rows := rand.New(rand.NewPCG(1, 1)).Perm(t.share.Total)
	rows = rows[:min(len(rows), mostRows)]
	mine := t.share.Own(rows)
	sample, y := t.table.Select(mine), pick(t.share, rows, convert(mine, func(row int) float64 { return t.data.Y[row] }))

	roughness, most := mismatches, mostMismatches
	if t.model.classes == nil {
		y, roughness, most = ranks(y), squaredSteps, mostSquaredRanks
	}
	least := roughness(slices.Sorted(slices.Values(y)))
	byChance := roughness(y) - least
	if mismatches(y) < fewestRows/2 || byChance < fewestRows/2 {
		return nil // too little varies to tell
	}
	for _, field := range fields {
		if x := pick(t.share, rows, sortKeys(sample, field)); roughness(inOrderOf(x, y))-least <= most*byChance {
			names = append(names, field.Name)
		}
	}
	return names
}

// sortKeys returns a field's numbers, or the positions of its levels.
func sortKeys(t *table.Table, field table.Field) []float64 {
	column, _ := t.Find(field.Name) // the encoding was learned from it
	if field.Levels != nil {
		return convert(column.ClassIndices(field.Levels), func(k int) float64 { return float64(k) })
	}
	values, _ := column.Floats() // the fit has read them already
	return values
}

// inOrderOf returns y in the order of x, with ties as they were.
func inOrderOf(x, y []float64) []float64 {
	order := make([]int, len(x))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(x[a], x[b]), a-b) })
	return convert(order, func(i int) float64 { return y[i] })
}

// ranks replaces each value by its place among the distinct ones, so that no outlier dominates.
func ranks(values []float64) []float64 {
	distinct := slices.Compact(slices.Sorted(slices.Values(values)))
	return convert(values, func(v float64) float64 {
		rank, _ := slices.BinarySearch(distinct, v)
		return float64(rank)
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

// remarks says what the user should know about how the table was taken.
func (t *task) remarks() []string {
	remarks := t.model.encoding.Remarks(t.table, t.model.target)
	if names := t.giveaways(); len(names) > 0 {
		remarks = append(remarks, fmt.Sprintf("One column alone all but gives away %s: %s. If it is not known at prediction time, name it in --drop.",
			t.model.target, listSome(names)))
	}
	return remarks
}
