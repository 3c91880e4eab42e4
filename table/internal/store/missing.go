package store

import (
	"math"
	"slices"
	"strings"
)

// UsualMissing holds the usual spellings of a missing cell, none longer than four bytes.
// Case matters, because Na is an element and Nan a name.
var UsualMissing = []string{"", "?", "NA", "N/A", "n/a", "N/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NaT", "null", "Null", "NULL", `\N`}

// IsMissing reports whether text is one of them.
func IsMissing(text string) bool { return len(text) <= 4 && slices.Contains(UsualMissing, text) }

// Missing holds more spellings of a missing cell. A number matches by value.
type Missing struct {
	texts  []string
	values []float64
}

// NewMissing returns the set of the given spellings.
func NewMissing(spellings []string) Missing {
	var m Missing
	for _, text := range spellings {
		text = strings.TrimSpace(text)
		m.texts = append(m.texts, text)
		if value, ok := Parse(text); ok {
			m.values = append(m.values, value)
		}
	}
	return m
}

// HasText reports whether text is one of these spellings or of the usual ones.
func (m Missing) HasText(text string) bool {
	return IsMissing(text) || slices.Contains(m.texts, text)
}

// HasValue reports whether value stands for a missing cell.
func (m Missing) HasValue(value float64) bool { return slices.Contains(m.values, value) }

// Without returns c with the cells in m blanked. It copies only if there are any.
func (c *Cells) Without(m Missing) *Cells {
	if len(m.texts) == 0 {
		return c
	}
	blanked := c
	for i, value := range c.Values {
		code := c.code(i)
		if !m.HasValue(value) && (code == 0 || !slices.Contains(m.texts, c.Spellings.At(int(code-1)))) {
			continue
		}
		if blanked == c {
			clone := *c
			clone.Values, clone.Codes = slices.Clone(c.Values), slices.Clone(c.Codes)
			blanked = &clone
		}
		blanked.Values[i] = math.NaN()
		if code != 0 {
			blanked.Codes[i] = 0
		}
	}
	return blanked
}
