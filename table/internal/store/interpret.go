package store

import (
	"cmp"
	"math"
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

// A Doubt is a cell that keeps a column from being used as numbers.
type Doubt struct {
	Row int    `json:"row"`
	Why string `json:"why"` // ends with the field of the option that settles it, if any does
}

// Text reads Why, which is as converted files hold it.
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
	ForModel   bool     // so only what training found is looked for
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
	c.Doubt, c.Dressed = v.Doubt, v.value != nil || v.Doubt != nil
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

// Apply reads some cells of the column in that way.
func (v Verdict) Apply(c *Cells) {
	c.Reading, c.Notation = v.Reading, v.Notation
	if kept := v.Kept(c.Declared); len(kept) > 0 {
		*c = *c.Keeping(kept)
	}
	if v.inPoints {
		for i, value := range c.Values {
			c.Values[i] = Shift(value, -2)
		}
	}
	if v.value == nil {
		return
	}
	values, missing := make([]float64, c.Spellings.Len()), make([]bool, c.Spellings.Len())
	for k := range values {
		value, ok := v.value(Tidy(c.Spellings.At(k)))
		if values[k], missing[k] = value, ok && math.IsNaN(value); !ok {
			values[k] = math.NaN()
		}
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

// enough reports whether so many cells decide what the column is. Ratios, seasons
// and codes can look like times or months, which therefore need nine tenths.
func (in *interpreter) enough(cells int, unit Unit, certain bool) bool {
	return cells > 0 && (in.hints.trainedOn(unit) || certain && 2*cells >= in.Present || 10*cells >= 9*in.Present)
}

func (in *interpreter) doubt(cell mark, why string) { in.Doubt = &Doubt{int(cell) - 1, why} }

// settle gives the words their values, unless bare numbers among them would be on another scale.
func (in *interpreter) settle(unit Unit, value func(word string) (float64, bool)) {
	switch {
	case (unit == Date || unit == Time) && in.Bare > 0:
		in.doubt(in.Bare, "a bare number among "+string(unit)+"s")
	case unit == Percent && in.hints.Percent == "" && in.NonZero > 0:
		in.doubt(in.NonZero, "a bare number among percentages; say what it means with "+option.Percent.Field)
	default:
		in.Unit, in.value = unit, value
	}
}

// A clockSurvey sums up the words that may be times.
type clockSurvey struct {
	Cells                int
	TwoParts, ThreeParts mark
}

func (s *clockSurvey) note(w word) bool {
	c, ok := parseDuration(w.text)
	if !ok {
		return false
	}
	if s.Cells += w.count; c.hasSeconds {
		s.ThreeParts.note(w.first)
	} else {
		s.TwoParts.note(w.first)
	}
	return true
}

func (s *clockSurvey) add(later clockSurvey, rows int) {
	s.Cells += later.Cells
	s.TwoParts.merge(later.TwoParts, rows)
	s.ThreeParts.merge(later.ThreeParts, rows)
}

func (in *interpreter) times() bool {
	s := in.Clocks
	// 30 days beside "never" is a level, as 10 mg is beside "placebo".
	areLevels := s.Cells < in.Words && in.Measures.Amounts.Cells >= s.Cells && !in.hints.trainedOn(Time)
	if !in.plausible(s.Cells) || !in.enough(s.Cells, Time, false) || areLevels {
		return false
	}
	if s.TwoParts > 0 && s.ThreeParts > 0 {
		in.doubt(max(s.TwoParts, s.ThreeParts), "where times have two parts and three, so minutes could be taken for hours; write them alike")
		return true
	}
	in.settle(Time, func(word string) (float64, bool) {
		c, ok := parseDuration(word)
		return c.seconds / 3600, ok
	})
	return true
}

// An amountSurvey sums up the words that may be prices or percentages.
type amountSurvey struct {
	Cells            int
	Unit             Unit // the first
	WithUnit, Unlike mark // the first cell in that unit, and in another
	// Some amount needs the one decimal mark or the other, or is like $1,200.
	Point, Comma, English bool
	// Whether some amount, and some percentage, can be read in each notation.
	Readable, ReadablePercent [Wary + 1]bool
}

func (s *amountSurvey) note(w word) bool {
	a, ok := parseAmount(w.text)
	if ok {
		s.count(w, a)
	}
	return ok
}

func (s *amountSurvey) count(w word, a amount) {
	one := amountSurvey{Cells: w.count, Unit: a.unit}
	if a.unit != "" {
		one.WithUnit = w.first
	}
	_, asPoint := Point.Parse(a.number)
	_, asComma := Comma.Parse(a.number)
	one.Point, one.Comma, one.English = !asComma, !asPoint, a.isEnglish()
	for n := range Wary + 1 {
		if !s.Readable[n] || a.unit == Percent && !s.ReadablePercent[n] {
			_, one.Readable[n] = a.value(n)
			one.ReadablePercent[n] = one.Readable[n] && a.unit == Percent
		}
	}
	s.add(one, 0)
}

func (s *amountSurvey) add(later amountSurvey, rows int) {
	s.Cells += later.Cells
	if s.Unit = cmp.Or(s.Unit, later.Unit); later.Unit.same(s.Unit) {
		s.WithUnit.merge(later.WithUnit, rows)
		s.Unlike.merge(later.Unlike, rows)
	} else {
		s.Unlike.merge(later.WithUnit, rows)
	}
	s.Point, s.Comma, s.English = s.Point || later.Point, s.Comma || later.Comma, s.English || later.English
	for n := range s.Readable {
		s.Readable[n] = s.Readable[n] || later.Readable[n]
		s.ReadablePercent[n] = s.ReadablePercent[n] || later.ReadablePercent[n]
	}
}

func (in *interpreter) amounts(asFractions bool) {
	s := in.Amounts
	if !in.plausible(s.Cells) {
		return
	}
	if !in.oneUnit(s) {
		return
	}
	notation := in.notation(s)
	if !s.Readable[notation] || s.Unit == Percent && !s.ReadablePercent[notation] {
		return
	}
	in.settle(s.Unit, func(word string) (float64, bool) {
		a, isAmount := parseAmount(word)
		v, ok := a.value(notation)
		if a.unit == Percent && asFractions {
			v = Shift(v, -2)
		}
		return v, isAmount && ok && (s.Unit != Percent || a.unit == Percent)
	})
}

func (in *interpreter) oneUnit(s amountSurvey) bool {
	if s.Unlike > 0 {
		in.doubt(s.Unlike, "among amounts in "+string(s.Unit)+"; give them all one unit")
	}
	return s.Unlike == 0
}

// notation lets amounts show the decimal mark, if nothing else has.
func (in *interpreter) notation(s amountSurvey) Notation {
	switch {
	case in.Notation != Plain:
	case s.Comma && !s.Point && !in.Fractions:
		in.Notation = Comma
	case !s.Comma && (s.Point || s.English):
		in.Notation = Point
	}
	return in.Notation
}
