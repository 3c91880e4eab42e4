package store

import (
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/option"
)

// A Unit is what a column's cells were written as: one of these, a currency's sign,
// a unit of measure such as kg, or nothing for bare numbers.
type Unit string

// The units that are converted.
const (
	Date    Unit = "date" // in days since 1970
	Time    Unit = "time" // in hours
	Percent Unit = "%"    // as a fraction
)

// isAmount reports whether u is a currency or a unit of measure.
func (u Unit) isAmount() bool { return u != "" && u != Date && u != Time && u != Percent }

// IsMeasure reports whether u is a unit of measure.
func (u Unit) IsMeasure() bool { return u.isAmount() && !currency().MatchString(string(u)) }

// Agrees reports whether values in this unit can be given to a model that was trained on another.
func (u Unit) Agrees(trained Unit) bool {
	return u.same(trained) || u == "" && trained.isAmount() || trained == "" && currency().MatchString(string(u))
}

// A Reading is how the words of a column were taken for numbers. It passes from one
// batch of rows to the next, so that the whole column is read in one way. Its JSON is part of the binary format.
type Reading struct {
	Unit  Unit      `json:"unit,omitempty"`
	Order DateOrder `json:"date_order,omitempty"` // if the dates needed one
	// FirstYear begins the century that a year of two digits is in. It is 0 for dates
	// that are read as by a model file of version 1.
	FirstYear int  `json:"first_year,omitempty"`
	Assumed   bool `json:"-"` // nothing in the column shows Order, which is that of training
}

// A Doubt is an ambiguous cell, which keeps a column from being used as numbers.
type Doubt struct {
	Row int    `json:"row"`
	Why string `json:"why"` // ends with the Go name of the option that resolves it, if there is one
}

// Text turns Why into a message. Why is a plain string because converted files store it.
func (d *Doubt) Text() option.Text {
	for _, name := range []option.Name{option.Dates, option.Decimal, option.Percent} {
		if words, found := strings.CutSuffix(d.Why, name.Field); found {
			return option.Text{{Words: words}, {Option: name}}
		}
	}
	return option.Text{{Words: d.Why}}
}

// Within returns the doubt if it is among some rows, and counts from the first of them.
func (d *Doubt) Within(from, to int) *Doubt {
	if d == nil || d.Row < from || d.Row >= to {
		return nil
	}
	return &Doubt{d.Row - from, d.Why}
}

// Hints is what the user and the model say about a column.
type Hints struct {
	Order      DateOrder
	Percent    string // "points" if 12% is a bare 12, "fraction" if it is 0.12
	NotMissing []string
	Trained    *Reading // of the column in training, if it was numeric
	ForModel   bool     // the rows are for a trained model, so only its units are looked for
}

func (h Hints) trainedOn(unit Unit) bool { return h.Trained != nil && h.Trained.Unit == unit }

// Interpret gives values to the dates, times, prices, percentages and measures in a column
// that is mostly such. They keep their spellings.
func (c *Cells) Interpret(h Hints) {
	var s Survey
	if c.Spellings.Len() > 0 || len(c.Blanks) > 0 && (c.HasNulls || len(h.NotMissing) > 0) {
		s = c.survey(h.Trained == nil)
	}
	v := s.Decide(c.Notation, c.Reading, h)
	v.Apply(c)
	c.Doubt, c.Interpreted = v.Doubt, v.value != nil || v.Doubt != nil
}

// A Verdict is how to read every part of a column.
type Verdict struct {
	Reading
	Notation Notation
	Doubt    *Doubt

	text     bool                              // the column is not of numbers
	kept     []string                          // the usual spellings of a missing cell that are words here
	inPoints bool                              // bare numbers are percentages
	value    func(word string) (float64, bool) // nil if words stay words; NaN is a missing cell
}

// Apply interprets one part of the column.
func (v Verdict) Apply(c *Cells) {
	c.Reading, c.Notation = v.Reading, v.Notation
	if kept := v.Kept(c.Declared); len(kept) > 0 {
		*c = *c.Keeping(kept)
	}
	if v.inPoints {
		for i, value := range c.Values {
			c.Values[i] = MovePoint(value, -2)
		}
	}
	if v.value == nil {
		return
	}
	values, missing := make([]float64, c.Spellings.Len()), make([]bool, c.Spellings.Len())
	for k := range values {
		value, ok := v.value(Normalize(c.Spellings.At(k)))
		values[k], missing[k] = orNaN(value, ok), ok && math.IsNaN(value)
	}
	for i := range c.Values {
		if !c.IsWord(i) {
			continue
		}
		k := c.Codes[i] - 1
		if c.Values[i] = values[k]; missing[k] {
			c.Codes[i] = 0
		}
	}
}

// An interpreter tries the readings of one column.
type interpreter struct {
	*Survey
	Verdict
	hints Hints
}

// Decide returns how to read the surveyed cells, given their notation and how any before them were read.
func (s *Survey) Decide(n Notation, before Reading, h Hints) Verdict {
	wasPercent := h.trainedOn(Percent)
	in := interpreter{s, Verdict{Reading: before, Notation: n, inPoints: wasPercent && h.Percent == "points"}, h}
	if !in.dates() && !in.times() && !in.measures() {
		in.amounts(h.Percent != "points" || wasPercent)
	}
	if h.Percent != "" && in.Unit == Percent && (h.Trained != nil || h.Percent == "points") {
		in.Unit = ""
	}
	if h.Percent != "" && in.Unit == "" && wasPercent {
		in.Unit = Percent
	}
	in.decideMissing()
	return in.Verdict
}

// plausible reports whether a parser took some words, and those that it left are not most of the column.
func (in *interpreter) plausible(taken int) bool {
	return taken > 0 && (2*(in.Words-taken) <= in.Present || in.hints.Trained != nil)
}

// enough reports whether so many cells in a unit decide the column. Half are enough if they can be nothing
// else. Otherwise it takes nine tenths, because ratios, seasons and codes can look like times or months.
func (in *interpreter) enough(cells int, unit Unit, certain bool) bool {
	return cells > 0 && (in.hints.trainedOn(unit) || certain && 2*cells >= in.Present || 10*cells >= 9*in.Present)
}

func (in *interpreter) doubt(cell firstRow, why string) { in.Doubt = &Doubt{int(cell) - 1, why} }

// accept gives the words their values, unless bare numbers among them would be on another scale.
func (in *interpreter) accept(unit Unit, value func(word string) (float64, bool)) {
	switch {
	case (unit == Date || unit == Time) && in.Bare > 0:
		in.doubt(in.Bare, "a bare number among "+string(unit)+"s")
	case unit == Percent && in.hints.Percent == "" && in.NonZero > 0:
		in.doubt(in.NonZero, "a bare number among percentages; say what it means with "+option.Percent.Field)
	default:
		in.Unit, in.value = unit, value
	}
}

// A Survey holds the statistics that decide how a column's words are read. Its size does
// not grow with the rows. Surveys can be merged, so a column that comes in parts, from
// several files or on several machines, is read exactly as it would be whole.
type Survey struct {
	Declared
	Rows, Present, Words int      // cells
	Bare, NonZero        firstRow // the first plain number, and the first other than 0
	Fractions            bool     // some plain number has decimals

	Dates    dateSurvey
	Times    timeSurvey
	Amounts  amountSurvey
	Measures measureSurvey
	Codes    codeSurvey
}

// FewLevels is the most levels that a column can have, with one row each, and still pass for a category.
const FewLevels = 20

// distinctTexts keeps the first distinct texts, up to one more than FewLevels.
type distinctTexts []string

func (f *distinctTexts) add(texts ...string) {
	for _, text := range texts {
		if len(*f) <= FewLevels && !slices.Contains(*f, text) {
			*f = append(slices.Clip(*f), text)
		}
	}
}

// A firstRow is the first row of some kind, counted from 1. It is 0 if there is none.
type firstRow int

func (m *firstRow) observe(row firstRow) {
	if *m == 0 || row > 0 && row < *m {
		*m = row
	}
}

// merge takes in the first row of a later part, which comes after so many rows.
func (m *firstRow) merge(later firstRow, rows int) {
	if later > 0 {
		m.observe(later + firstRow(rows))
	}
}

// A word is a spelling that is no plain number.
type word struct {
	text  string
	first firstRow
	count int
}

// Survey sums up cells that are a part of their column, and have not been interpreted.
func (c *Cells) Survey() Survey { return c.survey(false) }

// survey with giveUp stops trying a reading once most cells have failed it. That is safe only for a whole column.
func (c *Cells) survey(giveUp bool) Survey {
	s := Survey{Declared: c.Declared, Rows: len(c.Values), Fractions: c.hadFractions || len(c.Decimals) > 0}
	words := make([]word, c.Spellings.Len())
	for i, v := range c.Values {
		switch code := at(c.Codes, i); {
		case !math.IsNaN(v):
			s.Present++
			s.Bare.observe(firstRow(i + 1))
			if v != 0 {
				s.NonZero.observe(firstRow(i + 1))
			}
			s.Fractions = s.Fractions || v != math.Trunc(v)
		case code != 0:
			s.Present, s.Words = s.Present+1, s.Words+1
			w := &words[code-1]
			if w.count++; w.count == 1 {
				w.text, w.first = Normalize(c.Spellings.At(int(code-1))), firstRow(i+1)
			}
		}
	}
	words = slices.DeleteFunc(words, func(w word) bool { return w.count == 0 })
	readings := []func(word) bool{s.Dates.observe, s.Times.observe, s.Amounts.observe, s.Measures.observe, s.Codes.observe}
	for _, observe := range readings {
		failed := 0
		for _, w := range words {
			if !observe(w) {
				failed += w.count
			}
			if giveUp && 2*failed > s.Present {
				break
			}
		}
		if giveUp && s.Dates.Full == s.Words {
			break
		}
	}
	return s
}

// Add merges in the survey of the cells that follow.
func (s *Survey) Add(later Survey) {
	s.Type, s.HasNulls = max(s.Type, later.Type), s.HasNulls || later.HasNulls
	s.Bare.merge(later.Bare, s.Rows)
	s.NonZero.merge(later.NonZero, s.Rows)
	s.Dates.add(later.Dates, s.Rows)
	s.Times.add(later.Times, s.Rows)
	s.Amounts.add(later.Amounts, s.Rows)
	s.Measures.add(later.Measures, s.Rows)
	s.Codes.add(later.Codes)
	s.Rows, s.Present, s.Words = s.Rows+later.Rows, s.Present+later.Present, s.Words+later.Words
	s.Fractions = s.Fractions || later.Fractions
}
