package table

import (
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/table/internal/store"
)

// isPadded reports whether text is a whole number with leading zeros, such as 02134.
func isPadded(text string) bool { return len(text) > 1 && text[0] == '0' && store.IsDigits(text) }

// isLong reports whether text is a whole number that a float64 cannot tell from its neighbours.
// Closing zeros, which a time in nanoseconds may have, do not count.
func isLong(text string, value float64) bool {
	digits := strings.TrimLeft(text, "+-")
	return math.Abs(value) >= 1<<53 && store.IsDigits(digits) && len(strings.Trim(digits, "0")) > 15
}

// spellsCodes reports whether a column of numbers is written as codes are: whole, and either
// long or with leading zeros. A stray 05 among 5 and 7 does not make it so.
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
