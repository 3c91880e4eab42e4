package store

import (
	"math"
	"slices"
	"strings"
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
	Row int
	Why string
}

// Hints is what the user and the model say about a column.
type Hints struct {
	Order   DateOrder
	Percent string   // "points" if 12% is a bare 12, "fraction" if it is 0.12
	Trained *Reading // of the column in training, if it was numeric
}

// A word is a spelling that is no plain number, and what it may stand for.
type word struct {
	text            string
	code            int32
	firstRow, count int
}

// An interpreter tries the readings of one column.
type interpreter struct {
	*Cells
	hints         Hints
	words         []word
	present, bare int // cells; those that are plain numbers
}

// Interpret gives values to the dates, times, prices and percentages in a column
// that is mostly such. They keep their spellings.
func (c *Cells) Interpret(h Hints) {
	in := interpreter{Cells: c, hints: h}
	wasPercent := h.Trained != nil && h.Trained.Unit == Percent
	if wasPercent && h.Percent == "points" {
		for i, v := range c.Values {
			c.Values[i] = Shift(v, -2)
		}
	}
	if len(c.spellings) > 0 && in.collect() && !in.dates() && !in.times() {
		in.amounts(h.Percent != "points" || wasPercent)
	}
	if h.Percent != "" && c.Unit == Percent && (h.Trained != nil || h.Percent == "points") {
		c.Unit = ""
	}
	if h.Percent != "" && c.Unit == "" && wasPercent {
		c.Unit = Percent
	}
}

// collect lists the words, and reports whether there are any.
func (in *interpreter) collect() bool {
	in.words = make([]word, len(in.spellings))
	for i := range in.Values {
		switch code := in.code(i); {
		case in.Missing(i):
			continue
		case !in.IsWord(i):
			in.bare++
		case in.words[code-1].count == 0:
			in.words[code-1] = word{Tidy(in.spellings[code-1]), code, i, 1}
		default:
			in.words[code-1].count++
		}
		in.present++
	}
	in.words = slices.DeleteFunc(in.words, func(w word) bool { return w.count == 0 })
	return len(in.words) > 0
}

// A parsed is a word that one of the parsers took.
type parsed[T any] struct {
	word
	as T
}

// parseWords returns the words that parse, or none if those that do not are most of the column.
func parseWords[T any](in *interpreter, parse func(string) (T, bool)) (taken []parsed[T]) {
	failed := 0
	for _, w := range in.words {
		if as, ok := parse(w.text); ok {
			taken = append(taken, parsed[T]{w, as})
		} else if failed += w.count; 2*failed > in.present && in.hints.Trained == nil {
			return nil
		}
	}
	return taken
}

// valuesOf returns the value of each spelling by its code, or NaN, and how many cells have one.
func valuesOf[T any](in *interpreter, words []parsed[T], value func(T) (float64, bool)) (values []float64, cells int) {
	values = slices.Repeat([]float64{math.NaN()}, len(in.spellings)+1)
	for _, w := range words {
		if v, ok := value(w.as); ok {
			values[w.code], cells = v, cells+w.count
		}
	}
	return values, cells
}

// enough reports whether so many cells decide what the column is. Ratios, seasons
// and codes can look like times or months, which therefore need nine tenths.
func (in *interpreter) enough(cells int, unit Unit, certain bool) bool {
	if in.hints.Trained != nil && in.hints.Trained.Unit == unit {
		return cells > 0
	}
	return cells > 0 && (certain && 2*cells >= in.present || 10*cells >= 9*in.present)
}

// settle gives the words their values, unless bare numbers among them would be on another scale.
func (in *interpreter) settle(values []float64, unit Unit) {
	why := map[Unit]string{
		Date: "a bare number among dates", Time: "a bare number among times",
		Percent: "a bare number among percentages; say what it means with --percent",
	}[unit]
	if unit == Percent && in.hints.Percent != "" {
		why = ""
	}
	for i, v := range in.Values {
		if why != "" && !math.IsNaN(v) && (v != 0 || unit != Percent) {
			in.Doubt = &Doubt{i, why}
			return
		}
	}
	in.Unit = unit
	for i, code := range in.codes[:min(len(in.codes), len(in.Values))] {
		if v := values[code]; !math.IsNaN(v) {
			in.Values[i] = v
		}
	}
}

func (in *interpreter) times() bool {
	clocks := parseWords(in, parseClock)
	values, cells := valuesOf(in, clocks, func(c clock) (float64, bool) { return c.seconds / 3600, true })
	if !in.enough(cells, Time, false) {
		return false
	}
	if i := slices.IndexFunc(clocks, func(c parsed[clock]) bool { return c.as.hasSeconds != clocks[0].as.hasSeconds }); i >= 0 {
		in.Doubt = &Doubt{clocks[i].firstRow, "where times have two parts and three, so minutes could be taken for hours; write them alike"}
	} else {
		in.settle(values, Time)
	}
	return true
}

func (in *interpreter) amounts(asFractions bool) {
	amounts := parseWords(in, parseAmount)
	var unit Unit
	for _, a := range amounts {
		if unit == "" {
			unit = a.as.unit
		} else if a.as.unit != "" && a.as.unit != unit {
			in.Doubt = &Doubt{a.firstRow, "among amounts in " + string(unit) + "; give them all one unit"}
			return
		}
	}
	in.adoptNotation(amounts)
	values, cells := valuesOf(in, amounts, func(a amount) (float64, bool) {
		v, ok := a.value(in.Notation)
		if a.unit == Percent && asFractions {
			v = Shift(v, -2)
		}
		return v, ok && (unit != Percent || a.unit == Percent)
	})
	if cells > 0 {
		in.settle(values, unit)
	}
}

// adoptNotation lets the amounts show the decimal mark, if nothing else has.
func (in *interpreter) adoptNotation(amounts []parsed[amount]) {
	if in.Notation != Plain || len(amounts) == 0 {
		return
	}
	point := slices.ContainsFunc(in.Values, func(v float64) bool { return math.Abs(v-math.Trunc(v)) > 0 }) || len(in.decimals) > 0
	comma, shownByWords, english := false, false, false
	for _, a := range amounts {
		_, asPoint := Point.Parse(a.as.number)
		_, asComma := Comma.Parse(a.as.number)
		shownByWords, comma = shownByWords || !asComma, comma || !asPoint
		english = english || (a.as.unit == "$" || a.as.unit == "£") && strings.Contains(a.as.number, ",")
	}
	switch {
	case comma && !point && !shownByWords:
		in.Notation = Comma
	case !comma && (shownByWords || english):
		in.Notation = Point
	}
}
