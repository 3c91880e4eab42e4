package store

import (
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/internal/lists"
)

// UsualMissing holds the usual spellings of a missing cell, none longer than four bytes.
// Case matters, because Na is an element and Nan a name. Converted files depend on the order.
var UsualMissing = []string{"", "?", "NA", "N/A", "n/a", "N/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NaT", "null", "Null", "NULL", `\N`}

// IsMissing reports whether text is one of them.
func IsMissing(text string) bool { return usualIndex(text) >= 0 }

func usualIndex(text string) int {
	if len(text) > 4 {
		return -1
	}
	return slices.Index(UsualMissing, text)
}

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
	return IsMissing(text) || m.Lists(text)
}

// Lists reports whether text is one of these spellings.
func (m Missing) Lists(text string) bool { return slices.Contains(m.texts, text) }

// HasValue reports whether value stands for a missing cell.
func (m Missing) HasValue(value float64) bool { return slices.Contains(m.values, value) }

// Without returns c with the cells in m blanked. It copies only if there are any.
func (c *Cells) Without(m Missing) *Cells {
	if len(m.texts) == 0 {
		return c
	}
	blanked := c
	for i, value := range c.Values {
		blank := at(c.Blanks, i)
		if !m.HasValue(value) && (!c.Spelled(i) || !m.Lists(c.Text(i))) && (blank == 0 || !m.Lists(UsualMissing[blank])) {
			continue
		}
		if blanked == c {
			clone := *c
			clone.Values, clone.Codes, clone.Blanks = slices.Clone(c.Values), slices.Clone(c.Codes), slices.Clone(c.Blanks)
			blanked = &clone
		}
		blanked.Values[i] = math.NaN()
		clear(clip(blanked.Codes, i, i+1))
		clear(clip(blanked.Blanks, i, i+1))
	}
	return blanked
}

// Keeping returns c with a usual spelling of a missing cell, such as NA, as a word if it is among
// the levels, and otherwise as missing. It copies only if a cell changes.
func (c *Cells) Keeping(levels []string) *Cells {
	if len(c.Blanks) == 0 || len(levels)+len(c.Codes) == 0 {
		return c
	}
	kept := lists.Map(UsualMissing, func(text string) bool { return slices.Contains(levels, text) })
	for i, k := range c.Blanks {
		if k != 0 && kept[k] != c.Spelled(i) {
			return c.respelled(kept)
		}
	}
	return c
}

func (c *Cells) respelled(kept []bool) *Cells {
	r := *c
	r.Codes = make([]int32, max(len(c.Codes), len(c.Blanks)))
	r.Spellings.Text, r.Spellings.Ends = slices.Clip(c.Spellings.Text), slices.Clip(c.Spellings.Ends)
	copy(r.Codes, c.Codes)
	codes := make([]int32, len(kept))
	for i, k := range c.Blanks {
		if k == 0 {
			continue
		}
		if kept[k] && codes[k] == 0 {
			codes[k] = r.Spellings.Append(UsualMissing[k])
		}
		r.Codes[i] = codes[k]
	}
	return &r
}

// A codeSurvey sums up the words that look like codes of countries or regions, among which NA is one too.
type codeSurvey struct {
	Cells    int
	Distinct distinctTexts
}

func (s *codeSurvey) observe(w word) bool {
	isCapital := func(b byte) bool { return b-'A' < 26 }
	pair := len(w.text) == 2 && isCapital(w.text[0]) && isCapital(w.text[1])
	if !pair && w.text != "EMEA" && w.text != "APAC" && w.text != "LATAM" {
		return false
	}
	s.Cells += w.count
	s.Distinct.add(w.text)
	return true
}

func (s *codeSurvey) add(later codeSurvey) {
	s.Cells += later.Cells
	s.Distinct.add(later.Distinct...)
}

// decideMissing chooses the usual spellings of a missing cell that are words here. A numeric column has none.
func (in *interpreter) decideMissing() {
	numbers := in.value != nil || in.Bare > 0 && in.Words == 0 && (in.Type != Strings || in.Fractions)
	if in.text = !numbers || in.Type == Categories; !in.text {
		return
	}
	if in.kept = in.hints.NotMissing; len(in.Codes.Distinct) > 1 && 10*in.Codes.Cells >= 9*in.Present {
		in.kept = append(slices.Clip(in.kept), "NA")
	}
}

// Kept returns the usual spellings of a missing cell that are words in a part of the column.
func (v Verdict) Kept(part Declared) []string {
	if v.text && part.HasNulls {
		return UsualMissing
	}
	return v.kept
}
