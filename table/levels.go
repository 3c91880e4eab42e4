package table

import (
	"cmp"
	"context"
	"math"
	"slices"

	"golang.org/x/text/unicode/norm"
	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/table/internal/store"
)

// A level is one value that occurs in a column. Its exported fields are those that [view.allSpellings] merges.
type level struct {
	Text     string
	Value    float64 // NaN for a word
	Count    int
	firstRow int
	order    int // among the spellings, by their first appearance
}

// spellings returns the column's distinct cells in order of appearance, and for each
// row the position of its spelling, or -1 if the cell is missing. If ctx ends it returns nothing.
func (c Column) spellings(ctx context.Context) (spellings []level, of []int) {
	of = make([]int, c.len())
	byKey, byText := store.KeyMap{}, map[string]int{} // the first counts from 1
	for row := range of {
		if interrupted(ctx, row) {
			return nil, nil
		}
		cell := c.at(row)
		if c.cells.Missing(cell) {
			of[row] = missingLabel
			continue
		}
		key := c.cells.Key(cell)
		k := int(byKey.Get(key)) - 1
		if k < 0 {
			text := c.Text(row)
			if earlier, known := byText[text]; known {
				k = earlier
			} else {
				k = len(spellings)
				spellings = append(spellings, level{Text: text, Value: c.value(row), firstRow: row, order: k})
			}
			if c.cells.Spellings.Repeats {
				byText[text] = k
			} else {
				byKey.Set(key, int32(k+1))
			}
		}
		spellings[k].Count++
		of[row] = k
	}
	return spellings, of
}

// levels returns the column's levels, each under its commonest spelling, and the
// other spellings of each level that has any. If ctx ends it returns only some.
func (c Column) levels(ctx context.Context) (levels []level, merged map[int][]string) {
	spellings, _ := c.spellings(ctx)
	return mergeSpellings(ctx, c.allSpellings(spellings))
}

// mergeSpellings reorders the spellings.
func mergeSpellings(ctx context.Context, spellings []level) (levels []level, merged map[int][]string) {
	slices.SortStableFunc(spellings, func(a, b level) int { return b.Count - a.Count })
	byKey, merged := make(map[string]int, len(spellings)), map[int][]string{}
	keyOf := store.LevelKey
	if allBooleans(spellings) {
		keyOf = func(text string) string { return booleans[booleanValue(text)] }
	}
	for i := 0; i < len(spellings) && !interrupted(ctx, i); i++ {
		s := spellings[i]
		key := keyOf(s.Text)
		k, known := byKey[key]
		if !known {
			byKey[key], s.Text = len(levels), norm.NFC.String(s.Text)
			levels = append(levels, s)
			continue
		}
		levels[k].Count += s.Count
		merged[k] = append(merged[k], s.Text)
	}
	return levels, merged
}

// shares returns the share of the column's cells that each of its levels has, in the order of their names.
func (c Column) shares(names []string, levels []level, weights []float64) []float64 {
	index, shares := newLevelIndex(names), make([]float64, len(names))
	if !c.anywhere(weights != nil) {
		for _, l := range levels {
			shares[index.byText[l.Text]] = float64(l.Count)
		}
	} else {
		// In units of the heaviest row, no sum overflows.
		mine, heaviest := make([]float64, len(names)), slices.Max(fromAll(c.view, floats.Norm(weights, math.Inf(1))))
		for row, k := range c.positionsIn(index) {
			if k >= 0 && weights != nil {
				mine[k] += weights[row] / heaviest
			}
		}
		for _, theirs := range fromAll(c.view, mine) {
			floats.Add(shares, theirs)
		}
	}
	total := floats.Sum(shares)
	if !(total > 0) {
		return nil
	}
	for k := range shares {
		shares[k] /= total
	}
	return shares
}

// ordered returns the spellings of levels, by value if all are numbers and otherwise by text.
func ordered(levels []level) []string {
	numeric := !slices.ContainsFunc(levels, func(l level) bool { return math.IsNaN(l.Value) })
	levels = slices.SortedFunc(slices.Values(levels), func(a, b level) int {
		if numeric && a.Value != b.Value {
			return cmp.Compare(a.Value, b.Value)
		}
		return cmp.Compare(a.Text, b.Text)
	})
	return lists.Map(levels, func(l level) string { return l.Text })
}
