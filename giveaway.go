package nadir

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/screen"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
)

// giveaways names the columns that each all but determine the target, and those of the rest that do so together.
// It passes over the later rows of any copies.
func (t *task) giveaways(copies []int) (alone, together []string) {
	const mostRows = 2000
	if len(t.model.encoding.Fields) == 0 || !t.gathers() {
		return nil, nil
	}
	// In random order, so that ties learn nothing from a file that is sorted by its target.
	rows := rand.New(rand.NewPCG(1, 1)).Perm(t.share.Total)
	if copies != nil {
		seen := make([]bool, len(copies))
		rows = slices.DeleteFunc(rows, func(row int) (again bool) {
			again, seen[copies[row]] = seen[copies[row]], true
			return again
		})
	}
	rows = rows[:min(len(rows), mostRows)]
	mine := t.share.Own(rows)
	sample, y := t.table.Select(mine), pick(t.share, rows, kernel.Pick(t.data.Y, mine))

	amounts := t.model.classes == nil
	givesAway := screen.GivesAway(y, amounts)
	var names []string
	var numbers [][]float64
	for _, field := range t.model.encoding.Fields {
		if x := pick(t.share, rows, sortKeys(sample, field)); givesAway(x) {
			alone = append(alone, field.Name)
		} else if amounts && field.Levels == nil {
			names, numbers = append(names, field.Name), append(numbers, x)
		}
	}
	return alone, kernel.Pick(names, screen.Combination(numbers, y))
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

// leaks says which columns look too good.
func (t *task) leaks(ctx context.Context) (remarks []Remark) {
	alone, together := t.giveaways(nil)
	if len(alone) > 0 { // among copies, any column of numbers seems to
		if copies, _, _ := t.screened().Copies(ctx); copies != nil { // the fit meets any error too
			alone, together = t.giveaways(copies)
		}
	}
	add := func(columns []string, format string) {
		if len(columns) > 0 {
			text := option.Sprintf(format, t.model.target, listSome(columns), option.Drop)
			remarks = append(remarks, Remark{Kind: Leak, Columns: columns, Text: text})
		}
	}
	add(alone, "One column alone all but gives away %s: %s. If it is not known at prediction time, name it in %s.")
	add(together, "These columns together all but give away %s: %s. If they are not known at prediction time, name them in %s.")
	return remarks
}
