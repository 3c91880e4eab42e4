package table

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/table/internal/store"
)

// declaredLevels reports whether the column's file calls it categories, or strings of which none
// is a date or an amount. A string of digits is a code.
func (c Column) declaredLevels() bool {
	if c.cells.Type != store.Strings {
		return c.cells.Type == store.Categories
	}
	spellings, _ := c.spellings(context.Background())
	return !c.anywhere(c.cells.Doubt != nil || slices.ContainsFunc(spellings, func(l level) bool {
		return !store.IsDigits(l.text) && (!math.IsNaN(l.value) || dressedNumber().MatchString(l.text))
	}))
}
