package store

import (
	"math"
	"strconv"
	"strings"
)

// Currency matches the sign or code of a currency.
const Currency = `(?:\p{Lu}{0,3}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|BRL|kr\.?|zł|Kč)`

var currency = Pattern(`^` + Currency + `$`)

var amountPattern = Pattern(`^([-+−(]?) ?(` + Currency + `)? ?([-−(]?) ?([\d.,'’ ]*\d(?:[eE][-+]?\d+)?|-) ?(\)?) ?(%|` + Currency + `)? ?(\)?)$`)

// An amount is a number with its ornaments taken off: $1,200, 12 %, (3.50).
type amount struct {
	number string // with its sign
	unit   Unit
	price  bool
}

func parseAmount(text string) (a amount, ok bool) {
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

// value reads the amount. Prices have two decimals as a rule, so 1.200 € is in doubt
// where a bare 1.200 is not.
func (a amount) value(n Notation) (float64, bool) {
	v, ok := n.Parse(a.number)
	if other, both := Comma.Parse(a.number); n == Plain && a.price && both && other != v {
		return 0, false
	}
	return v, ok
}

func (a amount) isEnglish() bool {
	return (a.unit == "$" || a.unit == "£") && strings.Contains(a.number, ",")
}

// Shift multiplies by a power of ten by moving the point, so that 12.3% is exactly the number 0.123.
func Shift(v float64, places int) float64 {
	if moved, ok := Parse(Format(v) + "e" + strconv.Itoa(places)); ok {
		return moved
	}
	return v * math.Pow10(places)
}

// Undress returns the number in a cell without its currency or percent sign, or else the cell.
func Undress(text string) string {
	if _, plain := Parse(text); !plain && strings.ContainsAny(text, "0123456789") {
		if a, ok := parseAmount(Tidy(text)); ok {
			return a.number
		}
	}
	return text
}
