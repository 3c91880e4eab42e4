package store

import (
	"cmp"
	"math"
)

// A Unit is what a column's cells were written as: one of these, a currency's sign,
// or nothing for bare numbers.
type Unit string

// The units other than currencies.
const (
	Date    Unit = "date" // in days since 1970
	Time    Unit = "time" // in hours
	Percent Unit = "%"    // as a fraction
)

func (u Unit) isCurrency() bool { return u != "" && u != Date && u != Time && u != Percent }

// Agrees reports whether values in the two units can be compared.
func (u Unit) Agrees(other Unit) bool {
	return u == other || u == "" && other.isCurrency() || other == "" && u.isCurrency()
}

// A Reading is how the words of a column were taken for numbers. It passes from one
// batch of rows to the next, so that the whole column is read in one way.
type Reading struct {
	Unit    Unit
	Order   DateOrder // if the dates needed one
	Assumed bool      // nothing in the column shows Order, which is that of training
}

// A Doubt is a cell that keeps a column from being used as numbers.
type Doubt struct {
	Row int    `json:"row"`
	Why string `json:"why"`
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
	Order   DateOrder
	Percent string   // "points" if 12% is a bare 12, "fraction" if it is 0.12
	Trained *Reading // of the column in training, if it was numeric
}

func (h Hints) trainedOn(unit Unit) bool { return h.Trained != nil && h.Trained.Unit == unit }

// Interpret gives values to the dates, times, prices and percentages in a column
// that is mostly such. They keep their spellings.
func (c *Cells) Interpret(h Hints) {
	var s Survey
	if c.Spellings.Len() > 0 {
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

	measures bool                              // so NA is missing, even in a file that has nulls
	inPoints bool                              // bare numbers are percentages
	value    func(word string) (float64, bool) // nil if words stay words
}

// Apply reads some cells of the column in that way.
func (v Verdict) Apply(c *Cells) {
	c.Reading, c.Notation = v.Reading, v.Notation
	if v.measures && c.HasNulls {
		*c = *c.Without(NewMissing(UsualMissing))
	}
	if v.inPoints {
		for i, value := range c.Values {
			c.Values[i] = Shift(value, -2)
		}
	}
	if v.value == nil {
		return
	}
	values := make([]float64, c.Spellings.Len())
	for k := range values {
		var ok bool
		if values[k], ok = v.value(Tidy(c.Spellings.At(k))); !ok {
			values[k] = math.NaN()
		}
	}
	for i := range c.Values {
		if c.IsWord(i) {
			c.Values[i] = values[c.Codes[i]-1]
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
	if !in.dates() && !in.times() {
		in.amounts(h.Percent != "points" || wasPercent)
	}
	if h.Percent != "" && in.Unit == Percent && (h.Trained != nil || h.Percent == "points") {
		in.Unit = ""
	}
	if h.Percent != "" && in.Unit == "" && wasPercent {
		in.Unit = Percent
	}
	in.measures = s.Type != Categories && (in.value != nil || s.Bare > 0 && s.Words == 0 && (s.Type != Strings || s.Fractions))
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
		in.doubt(in.NonZero, "a bare number among percentages; say what it means with read.Options.Percent")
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
	c, ok := parseClock(w.text)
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
	s.TwoParts.note(later.TwoParts.after(rows))
	s.ThreeParts.note(later.ThreeParts.after(rows))
}

func (in *interpreter) times() bool {
	s := in.Clocks
	if !in.plausible(s.Cells) || !in.enough(s.Cells, Time, false) {
		return false
	}
	if s.TwoParts > 0 && s.ThreeParts > 0 {
		in.doubt(max(s.TwoParts, s.ThreeParts), "where times have two parts and three, so minutes could be taken for hours; write them alike")
		return true
	}
	in.settle(Time, func(word string) (float64, bool) {
		c, ok := parseClock(word)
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
	if !ok {
		return false
	}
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
	return true
}

func (s *amountSurvey) add(later amountSurvey, rows int) {
	s.Cells += later.Cells
	if s.Unit = cmp.Or(s.Unit, later.Unit); later.Unit == s.Unit {
		s.WithUnit.note(later.WithUnit.after(rows))
		s.Unlike.note(later.Unlike.after(rows))
	} else {
		s.Unlike.note(later.WithUnit.after(rows))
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
	if s.Unlike > 0 {
		in.doubt(s.Unlike, "among amounts in "+string(s.Unit)+"; give them all one unit")
		return
	}
	// The amounts may show the decimal mark, if nothing else has.
	switch {
	case in.Notation != Plain:
	case s.Comma && !s.Point && !in.Fractions:
		in.Notation = Comma
	case !s.Comma && (s.Point || s.English):
		in.Notation = Point
	}
	notation := in.Notation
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
