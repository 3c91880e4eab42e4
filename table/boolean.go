package table

import (
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/table/internal/store"
)

// booleans holds pairs of false and true.
var booleans = []string{"false", "true", "no", "yes", "0", "1", "f", "t", "n", "y"}

// TruthSpellings lists, in lower case, the texts that can stand for false and true.
func TruthSpellings() []string { return slices.Clone(booleans) }

// booleanIndex returns the place of a text in booleans, or -1.
func booleanIndex(text string) int {
	if len(text) > len("false.") {
		return -1
	}
	return booleanKeyIndex([]byte(store.LevelKey(text)))
}

func booleanKeyIndex(key []byte) int {
	return slices.IndexFunc(booleans, func(text string) bool { return len(text) == len(key) && strings.EqualFold(text, string(key)) })
}

// booleanValue returns 0 for a spelling of false and 1 for one of true, and otherwise -1.
func booleanValue(text string) int { return booleanIndex(text) % 2 }

// allBooleans reports whether levels are nothing but false and true. A letter counts
// only beside its opposite, since the N among T and F is a third answer.
func allBooleans(levels []level) bool {
	has := map[string]bool{}
	for _, l := range levels {
		k := booleanIndex(l.Text)
		if k < 0 {
			return false
		}
		has[booleans[k]] = true
	}
	return has["f"] == has["t"] && has["n"] == has["y"]
}

// findBooleans returns the positions of false and true among levels, or nil unless each has just one.
// Beside other levels they must be whole words: 0 and 1 beside 2 are counts, and F and T beside M are codes.
func findBooleans(levels []string) []int {
	found := []int{unknownLabel, unknownLabel}
	for k, text := range levels {
		switch value := booleanValue(text); {
		case value < 0 || len(levels) > 2 && len(store.LevelKey(text)) == 1:
		case found[value] >= 0:
			return nil
		default:
			found[value] = k
		}
	}
	if slices.Contains(found, unknownLabel) {
		return nil
	}
	return found
}

// isBinary reports whether a column of bare numbers holds only 0 and 1.
func (c Column) isBinary() bool {
	isOther := func(v float64) bool { return v != 0 && v != 1 && !math.IsNaN(v) }
	return !c.anywhere(c.cells.Unit != "" || first(c.len(), func(row int) bool { return isOther(c.value(row)) }) >= 0)
}

// withBooleans gives false and true their values, if the field takes them.
func (f *Field) withBooleans(cells *store.Cells) *store.Cells {
	if !f.Binary || cells.Spellings.Len() == 0 {
		return cells
	}
	read := *cells
	read.Values = slices.Clone(cells.Values)
	for i := range read.Values {
		if !cells.IsWord(i) {
			continue
		}
		if value := booleanValue(cells.Text(i)); value >= 0 {
			read.Values[i] = float64(value)
		}
	}
	return &read
}
