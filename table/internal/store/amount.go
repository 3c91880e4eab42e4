package store

import (
	"cmp"
	"math"
	"strconv"
	"strings"
)

// Currency matches the sign or code of a currency.
const Currency = `(?:\p{Lu}{0,3}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|BRL|kr\.?|zł|Kč)`

var currency = Pattern(`^` + Currency + `$`)

var amountPattern = Pattern(`^([-+−(]?) ?(` + Currency + `)? ?([-−(]?) ?` +
	`([\d.,'’ ]*\d(?:[eE][-+]?\d+)?|-) ?(\)?) ?(%|` + Currency + `)? ?(\)?)$`)

// An amount is a cell such as $1,200, 12 % or (3.50), split into its number and its unit.
type amount struct {
	number string // with its sign
	unit   Unit
	price  bool
}

func parseAmount(text string) (a amount, ok bool) {
	if strings.ContainsFunc(text, isInNoAmount) {
		return a, false
	}
	m := amountPattern().FindStringSubmatch(text)
	if m == nil {
		return a, false
	}
	sign, before, number, closing, after := m[1]+m[3], m[2], m[4], m[5]+m[7], m[6]
	a = amount{strings.ReplaceAll(number, " ", "'"), Unit(before + after), before+after != "" && after != "%"}
	switch {
	case before != "" && after != "" || (sign == "(") != (closing == ")") || len(closing) > 1:
		return a, false
	case number == "-": // an accountant's zero
		a.number = "0"
		return a, sign == "" && a.unit != "" && a.unit != Percent
	case sign == "(" || sign == "-" || sign == "−":
		a.number = "-" + a.number
	case sign != "" && sign != "+":
		return a, false
	}
	return a, IsNumber(a.number)
}

// isInNoAmount reports whether r is a small letter that neither a [Currency] nor an exponent has. It spares most text the pattern.
func isInNoAmount(r rune) bool { return r >= 'a' && r <= 'z' && !strings.ContainsRune("ekrz", r) }

// value reads the amount. Prices have two decimals as a rule, so 1.200 € is in doubt
// where a bare 1.200 is not.
func (a amount) value(n Notation) (float64, bool) {
	v, ok := n.Parse(a.number)
	if other, both := Comma.Parse(a.number); n == Plain && a.price && both && other != v {
		return 0, false
	}
	return v, ok
}

// MovePoint multiplies by a power of ten by moving the point, so that 12.3% is exactly the number 0.123.
func MovePoint(v float64, places int) float64 {
	if moved, ok := Parse(Format(v) + "e" + strconv.Itoa(places)); ok {
		return moved
	}
	return v * math.Pow10(places)
}

// StripSymbol returns the number in a cell without its currency or percent sign, or else the cell.
func StripSymbol(text string) string {
	if _, plain := Parse(text); !plain && strings.ContainsAny(text, "0123456789") {
		if a, ok := parseAmount(Normalize(text)); ok {
			return a.number
		}
	}
	return text
}

// An amountSurvey sums up the words that may be prices or percentages.
type amountSurvey struct {
	Cells            int
	Unit             Unit     // the first
	WithUnit, Unlike firstRow // the first cell in that unit, and in another
	// Some amount needs the one decimal mark or the other, or is like $1,200.
	Point, Comma, English bool
	// Whether some amount, and some percentage, can be read in each notation.
	Readable, ReadablePercent [Strict + 1]bool
}

func (s *amountSurvey) observe(w word) bool {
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
	one.Point, one.Comma, one.English = !asComma, !asPoint, (a.unit == "$" || a.unit == "£") && strings.Contains(a.number, ",")
	for n := range Strict + 1 {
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
	if !in.plausible(s.Cells) || !in.checkOneUnit(s) {
		return
	}
	notation := in.notation(s)
	if !s.Readable[notation] || s.Unit == Percent && !s.ReadablePercent[notation] {
		return
	}
	in.accept(s.Unit, func(word string) (float64, bool) {
		a, isAmount := parseAmount(word)
		v, ok := a.value(notation)
		if a.unit == Percent && asFractions {
			v = MovePoint(v, -2)
		}
		return v, isAmount && ok && (s.Unit != Percent || a.unit == Percent)
	})
}

func (in *interpreter) checkOneUnit(s amountSurvey) bool {
	if s.Unlike > 0 {
		in.doubt(s.Unlike, "among amounts in "+string(s.Unit)+"; give them all one unit")
	}
	return s.Unlike == 0
}

// notation takes the decimal mark from the amounts, if it is not known yet.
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
