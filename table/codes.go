package table

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/table/internal/store"
)

// isPadded reports whether text is a whole number with leading zeros, such as 02134.
func isPadded(text string) bool { return len(text) > 1 && text[0] == '0' && store.IsDigits(text) }

// isLong reports whether text is a whole number that a float64 cannot tell from its neighbours.
// Trailing zeros, which a time in nanoseconds may have, do not count.
func isLong(text string, value float64) bool {
	digits := strings.TrimLeft(text, "+-")
	return math.Abs(value) >= 1<<53 && store.IsDigits(digits) && len(strings.Trim(digits, "0")) > 15
}

// spellsCodes reports whether a column of numbers looks like codes: integers that are
// very long or have leading zeros. A stray 05 among 5 and 7 is not enough.
func (c Column) spellsCodes() bool {
	if !c.anywhere(c.cells.Unit == "" && c.cells.Spellings.Len() > 0) {
		return false
	}
	padded, width, long, fractions := 0, math.MaxInt32, false, false
	for row := 0; row < c.len() && !fractions; row++ {
		v := c.value(row)
		if fractions = finite(v) && v != math.Trunc(v); !c.cells.Spelled(c.at(row)) {
			continue
		}
		text := c.Text(row)
		if long = long || isLong(text, v); isPadded(text) {
			padded, width = padded+1, min(width, len(text))
		}
	}
	if c.anywhere(fractions) {
		return false
	}
	least, unpadded := math.Pow10(slices.Min(fromAll(c.view, width))-1), 0
	for row := range c.len() {
		if c.value(row) < least && !c.cells.Spelled(c.at(row)) {
			unpadded++
		}
	}
	return c.anywhere(long) || c.total(padded) > c.total(unpadded)
}

// declaredLevels reports whether the column's file calls it categories, or strings of which none
// is a date or an amount. A string of digits is a code.
func (c Column) declaredLevels() bool {
	if c.cells.Type != store.Strings && c.cells.Type != store.LooseStrings {
		return c.cells.Type == store.Categories
	}
	spellings, _ := c.spellings(context.Background())
	amounts := slices.ContainsFunc(spellings, func(l level) bool {
		return !store.IsDigits(l.Text) && (!math.IsNaN(l.Value) || formattedNumber().MatchString(l.Text))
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
