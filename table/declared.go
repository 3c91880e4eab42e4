package table

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/table/internal/store"
)

// declaredLevels reports whether the column's file calls it categories, or strings of which none
// is a date or an amount. A string of digits is a code.
func (c Column) declaredLevels() bool {
	if c.cells.Type != store.Strings && c.cells.Type != store.LooseStrings {
		return c.cells.Type == store.Categories
	}
	spellings, _ := c.spellings(context.Background())
	amounts := slices.ContainsFunc(spellings, func(l level) bool {
		return !store.IsDigits(l.Text) && (!math.IsNaN(l.Value) || dressedNumber().MatchString(l.Text))
	})
	if c.anywhere(amounts || c.cells.Doubt != nil) {
		return false
	}
	return c.cells.Type == store.Strings || likeCodes(c.allSpellings(spellings))
}

// likeCodes tells codes from counts that were written as strings: codes recur, and are few or of one length.
func likeCodes(spellings []level) bool {
	const few = 20
	cells, oneLength := 0, true
	for _, l := range spellings {
		cells, oneLength = cells+l.Count, oneLength && len(l.Text) == len(spellings[0].Text)
	}
	return 2*len(spellings) <= cells && (oneLength || len(spellings) <= few)
}

var errFormulas = errors.New("formulas that were never worked out; " +
	"open the workbook in a spreadsheet, recalculate it and save it")

// checkFormulas refuses a column whose values are not in its workbook.
func (c Column) checkFormulas() error {
	if c.cells.Type != store.Formulas {
		return nil
	}
	return fmt.Errorf("%s: column %q has %w", c.title(), c.Name(), errFormulas)
}
