package store

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/option"
)

// measurePattern refuses leading zeros, since they mark a code.
var measurePattern = Pattern(`^([-+−]?(?:(?:0|[1-9][\d.,'’]*)?[.,]\d+|[1-9][\d']*|0))` +
	` ?((?:sq\.? |fl\.? )?[\pL°][\pL°/²³·]*\.?| \pL+[23])$`)

// parseMeasure reads a number that is followed by its unit: 1248 CC, 4.5kg, 17.3 km/kg.
func parseMeasure(text string) (a amount, ok bool) {
	if text == "" || text[0]-'0' > 9 && !strings.ContainsAny(text[:1], "-+.,") && !strings.HasPrefix(text, "−") {
		return a, false
	}
	m := measurePattern().FindStringSubmatch(text)
	if m == nil || currency().MatchString(m[2]) || strings.EqualFold(m[2], "am") || strings.EqualFold(m[2], "pm") {
		return a, false
	}
	if a = (amount{number: m[1], unit: Unit(strings.TrimSpace(m[2]))}); !a.unit.isAmount() {
		a.unit += "s" // so that the unit of "1 time" differs from [Time]
	}
	return a, IsNumber(a.number)
}

// Measure splits a cell such as 4.5 kg into its number and the key of its unit, which is "" for any other cell.
func Measure(text string) (number, unit string) {
	if a, ok := parseMeasure(Normalize(text)); ok {
		return a.number, a.unit.key()
	}
	return text, ""
}

// key is equal for CC and cc, and for year and years, but not for mW and MW, or m and ms.
func (u Unit) key() string {
	key := NameKey(string(u))
	if len(key) > 2 {
		return strings.TrimSuffix(key, "s")
	}
	return key
}

func (u Unit) same(other Unit) bool {
	return u == other || u.isAmount() && other.isAmount() && u.key() == other.key()
}

// A measureSurvey sums up the words that may be numbers with a unit.
type measureSurvey struct {
	Amounts         amountSurvey
	Numbers, Others distinctTexts // the numbers in the measures, and the words that are not measures
	// Plain says that some measure has decimals or a space, which codes such as 3A and 1980s lack.
	Plain bool
}

func (s *measureSurvey) observe(w word) bool {
	a, ok := parseMeasure(w.text)
	if !ok {
		s.Others.add(w.text)
		return false
	}
	s.Amounts.count(w, a)
	s.Numbers.add(a.number)
	s.Plain = s.Plain || strings.ContainsAny(w.text, " .,")
	return true
}

func (s *measureSurvey) add(later measureSurvey, rows int) {
	s.Amounts.add(later.Amounts, rows)
	s.Numbers.add(later.Numbers...)
	s.Others.add(later.Others...)
	s.Plain = s.Plain || later.Plain
}

// haveOneUnit requires the unit in every cell: 10mg beside placebo is a level, and 5k beside 900 is not 5.
// It also requires three different numbers, since two fit as well as levels, and many if they could be codes such as 3A.
func (in *interpreter) haveOneUnit() bool {
	s := in.Measures
	enough := len(s.Numbers) > FewLevels || len(s.Numbers) > 2 && s.Plain
	return enough && s.Amounts.Unlike == 0 && in.NonZero == 0 && in.Type != Categories &&
		!slices.ContainsFunc(s.Others, func(word string) bool { return !s.Amounts.Unit.same(Unit(word)) })
}

// measures reads numbers that share a unit. The unit alone is a missing cell.
func (in *interpreter) measures() bool {
	s, trained := in.Measures.Amounts, in.hints.Trained
	unit := s.Unit
	if trained != nil && trained.Unit.isAmount() && in.Amounts.Unit == "" {
		unit = cmp.Or(unit, trained.Unit)
	}
	switch {
	case trained == nil && (in.hints.ForModel || !in.haveOneUnit()) || !unit.IsMeasure():
		return false
	case trained != nil && !unit.Agrees(trained.Unit):
		in.doubt(s.WithUnit, "in a unit that training did not have; write it as in training")
		return true
	case !in.checkOneUnit(s):
		return true
	}
	notation := in.notation(s)
	if s.Cells > 0 && !s.Readable[notation] {
		in.doubt(s.WithUnit, "where the decimal mark is in doubt; give it to "+option.Decimal.Field)
		return true
	}
	in.accept(unit, func(word string) (float64, bool) {
		if a, ok := parseMeasure(word); ok {
			return a.value(notation)
		}
		if v, ok := notation.Parse(word); ok {
			return v, true
		}
		return math.NaN(), unit.same(Unit(word))
	})
	return true
}
