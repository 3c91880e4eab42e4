package table

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/table/internal/store"
)

// What ClassIndices gives for a row that has no class.
const (
	missingLabel = -1
	unknownLabel = -2
)

// Classes returns the distinct labels in the column. If all are numbers they are
// ordered by value, and 1, +1 and 1.0 are the one class "1", but codes such as 007 keep their digits.
// So do 250.1 and 250.10 in a column that is declared to be text or a category.
// Otherwise they are ordered by their text, and yes, Yes and YES are one class under the commonest spelling.
func (c Column) Classes() []string {
	if c.anyWords() || c.anywhere(c.cells.Unit != "") || c.spellsCodes() {
		levels, _ := c.levels(context.Background())
		return ordered(levels)
	}
	seen := map[uint64]bool{}
	for row := range c.len() {
		if v := c.value(row); !math.IsNaN(v) && !seen[floatKey(v)] {
			seen[floatKey(v)] = true
		}
	}
	values := lists.Map(slices.Collect(maps.Keys(seen)), math.Float64frombits)
	if values = c.distinct(values); c.cells.IsText || c.declaredLevels() {
		if levels, _ := c.levels(context.Background()); len(levels) > len(values) {
			return ordered(levels)
		}
	}
	return lists.Map(values, store.Format)
}

// ClassIndices returns the position of each row's label in classes: -1 if the cell is
// missing, and -2 if its label is not there. If all the classes are numbers, labels
// match by value. A spelling such as NA is a label if it is among the classes, and otherwise missing.
func (c Column) ClassIndices(classes []string) []int {
	index := newLevelIndex(classes)
	if index.byValue == nil || c.cells.Spellings.Len() > 0 {
		return c.positionsIn(index)
	}
	indices := make([]int, c.len())
	for row := range indices {
		indices[row] = missingLabel
		if v := c.value(row); !math.IsNaN(v) {
			indices[row] = index.findValue(v)
		}
	}
	return indices
}

// positionsIn is ClassIndices for cells that match by their spelling first.
func (c Column) positionsIn(index levelIndex) []int {
	c.cells = c.cells.Keeping(index.kept)
	spellings, of := c.spellings(context.Background())
	return renumber(of, lists.Map(spellings, index.find))
}

// renumber replaces each row's position by the one that it maps to.
func renumber(of, to []int) []int {
	for row, k := range of {
		if k != missingLabel {
			of[row] = to[k]
		}
	}
	return of
}

// floatKey is a map key for a number, since Go hashes integers faster than floats. Adding 0 turns -0 into 0.
func floatKey(v float64) uint64 { return math.Float64bits(v + 0) }

// A levelIndex finds a cell in a list of levels or classes.
type levelIndex struct {
	levels    []string
	kept      []string // the levels that are usually missing, such as NA
	byBoolean []int    // nil unless false and true are among the levels
	byText    map[string]int
	byKey     map[string]int // unknownLabel where two levels share a key
	byValue   map[uint64]int // nil unless every level is a number of its own
}

func newLevelIndex(levels []string) levelIndex {
	index := levelIndex{
		levels: levels, byBoolean: findBooleans(levels),
		byText: make(map[string]int, len(levels)), byKey: make(map[string]int, len(levels)), byValue: map[uint64]int{},
	}
	for k, text := range levels {
		if index.byText[text] = k; store.IsMissing(text) {
			index.kept = append(index.kept, text)
		}
		key := store.LevelKey(text)
		if _, shared := index.byKey[key]; shared {
			index.byKey[key] = unknownLabel
		} else {
			index.byKey[key] = k
		}
		if v, ok := store.Parse(text); ok {
			index.byValue[floatKey(v)] = k
		}
	}
	if len(index.byValue) < len(levels) {
		index.byValue = nil
	}
	return index
}

func (x *levelIndex) find(cell level) int {
	if k, ok := x.byText[cell.Text]; ok {
		return k
	}
	return x.findAlike(cell.Text, store.AppendLevelKey(make([]byte, 0, 64), cell.Text), cell.Value)
}

// findNumber is find for a number in its shortest spelling, which is its own key.
func (x *levelIndex) findNumber(text []byte, value float64) int {
	if k, ok := x.byText[string(text)]; ok {
		return k
	}
	return x.findAlike(string(text), text, value)
}

// findAlike looks for a level that is spelled in another way.
func (x *levelIndex) findAlike(text string, key []byte, value float64) int {
	if k, ok := x.byKey[string(key)]; ok {
		return k
	}
	if k, ok := x.findRequoted(text); ok {
		return k
	}
	if k := booleanKeyIndex(key); k >= 0 && x.byBoolean != nil {
		return x.byBoolean[k%2]
	}
	// Different long numbers round to one float64, so such a value matches only a level that was printed from it.
	if k := x.findValue(value); k < 0 || !isLong(text, value) || x.levels[k] == store.Format(value) {
		return k
	}
	return unknownLabel
}

// findRequoted adds or removes single quotes, since the reader strips them from some files and not from others.
func (x *levelIndex) findRequoted(text string) (k int, ok bool) {
	if n := len(text); n > 1 && text[0] == '\'' && text[n-1] == '\'' {
		k, ok = x.byText[text[1:n-1]]
	} else {
		quoted := append(make([]byte, 0, 64), '\'')
		k, ok = x.byText[string(append(append(quoted, text...), '\''))]
	}
	return k, ok
}

func (x *levelIndex) findValue(value float64) int {
	if k, ok := x.byValue[floatKey(value)]; ok {
		return k
	}
	return unknownLabel
}
