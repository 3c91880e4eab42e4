package store

import "strings"

// A Notation is a way of writing numbers. All of them take a typographic minus sign,
// and thousands set apart by a no-break space or an apostrophe.
type Notation uint8

// The notations, by how they write one and a half thousand.
const (
	Plain Notation = iota // 1500.0
	Point                 // also 1,500.0
	Comma                 // 1500,0 or 1.500,0
	Wary                  // as Plain, but takes no 1.500, which may be either
)

func (n Notation) mark() byte {
	if n == Comma {
		return ','
	}
	return '.'
}

// typographic gives every separator that can only mean thousands one spelling.
var typographic = strings.NewReplacer("\u00a0", "'", "\u202f", "'", "’", "'")

// Parse reads s if it is a number in this notation.
func (n Notation) Parse(s string) (value float64, ok bool) {
	if n == Wary {
		if value, ok = Plain.Parse(s); !strings.Contains(s, ".") {
			return value, ok
		}
		other, both := Comma.Parse(s)
		return value, ok && (!both || other == value)
	}
	if value, ok = Parse(s); ok && (n != Comma || !strings.Contains(s, ".")) {
		return value, true
	}
	if s == "" || s[len(s)-1]-'0' > 9 {
		return 0, false
	}
	if rest, negative := strings.CutPrefix(s, "−"); negative {
		s = "-" + rest
	}
	whole, fraction, hasFraction := strings.Cut(s, string(n.mark()))
	if i := strings.IndexAny(whole, ".,'\u00a0\u202f’"); i >= 0 {
		whole = typographic.Replace(whole)
		separator := whole[i]
		digits := whole[skipSign(whole, 0):]
		if n == Plain && separator == ',' || !inThousands(digits, separator) && !inLakhs().MatchString(digits) {
			return 0, false
		}
		whole = strings.ReplaceAll(whole, string(separator), "")
	}
	if hasFraction {
		return Parse(whole + "." + fraction)
	}
	return Parse(whole)
}

// inLakhs matches the Indian grouping, 12,34,567.
var inLakhs = Pattern(`^[1-9]\d?(,\d\d)+,\d{3}$`)

// inThousands reports whether s is digits with a separator before every third from the end.
func inThousands(s string, separator byte) bool {
	if len(s)%4 == 0 || s[0] == '0' {
		return false
	}
	for i := range len(s) {
		if (len(s)-i)%4 == 0 {
			if s[i] != separator {
				return false
			}
		} else if s[i]-'0' > 9 {
			return false
		}
	}
	return true
}

// ParseAny reads a cell in whichever notation fits.
func ParseAny(cell string) (float64, bool) {
	if value, ok := Point.Parse(cell); ok {
		return value, true
	}
	return Comma.Parse(cell)
}

// IsNumber reports whether a cell is a number in some notation.
func IsNumber(cell string) bool {
	_, ok := ParseAny(cell)
	return ok
}
