package store

import (
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// powersOfTen are those that float64 holds exactly.
var powersOfTen = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// Scan reads the finite decimal number at the start of s and returns it with
// its length, which is 0 if there is none. Unlike [strconv.ParseFloat] it needs
// no pass to find the end, and takes no "inf", "nan" or "0x1p3" for a number.
func Scan[T string | []byte](s T) (value float64, length int) {
	start := skipSign(s, 0)
	var mantissa uint64
	i := start
	for ; i < len(s) && s[i]-'0' <= 9; i++ {
		mantissa = mantissa*10 + uint64(s[i]-'0')
	}
	digits, decimals := i-start, 0
	if i < len(s) && s[i] == '.' {
		point := i
		for i++; i < len(s) && s[i]-'0' <= 9; i++ {
			mantissa = mantissa*10 + uint64(s[i]-'0')
		}
		decimals = i - point - 1
	}
	if digits+decimals == 0 {
		return 0, 0
	}
	end := skipExponent(s, i)
	if end > i || digits+decimals > 19 || mantissa > 1<<53 {
		value, err := strconv.ParseFloat(string(s[:end]), 64)
		if err != nil {
			return 0, 0
		}
		return value, end
	}
	// Both operands are exact, so the quotient is correctly rounded.
	value = float64(int64(mantissa)) / powersOfTen[decimals]
	if s[0] == '-' {
		value = -value
	}
	return value, end
}

func skipSign[T string | []byte](s T, i int) int {
	if i < len(s) && (s[i] == '-' || s[i] == '+') {
		return i + 1
	}
	return i
}

func skipExponent[T string | []byte](s T, i int) int {
	if i == len(s) || s[i]|0x20 != 'e' {
		return i
	}
	end := i
	for j := skipSign(s, i+1); j < len(s) && s[j]-'0' <= 9; j++ {
		end = j + 1
	}
	return end
}

// Parse reads s if the whole of it is a finite decimal number.
func Parse(s string) (value float64, ok bool) {
	value, length := Scan(s)
	return value, length > 0 && length == len(s)
}

// Format spells v with the fewest digits that identify it.
func Format(v float64) string { return string(AppendNumber(make([]byte, 0, 32), v)) }

// AppendNumber appends what [Format] returns.
func AppendNumber(text []byte, v float64) []byte {
	if size := math.Abs(v); size >= 1e21 || size < 1e-15 {
		return strconv.AppendFloat(text, v, 'g', -1, 64)
	}
	return strconv.AppendFloat(text, v, 'f', -1, 64)
}

// A Notation is a way of writing numbers. All of them take a typographic minus sign,
// and thousands set apart by a no-break space or an apostrophe.
type Notation uint8

// The notations, by how they write one and a half thousand.
const (
	Plain  Notation = iota // 1500.0
	Point                  // also 1,500.0
	Comma                  // 1500,0 or 1.500,0
	Strict                 // as Plain, but takes no 1.500, which may be either
)

func (n Notation) decimalMark() byte {
	if n == Comma {
		return ','
	}
	return '.'
}

// Respell writes a plain number so that this notation gives it the same value.
func (n Notation) Respell(plain string) string {
	if n == Comma {
		return strings.Replace(plain, ".", ",", 1)
	}
	return plain
}

// typographic gives every separator that can only mean thousands one spelling.
var typographic = strings.NewReplacer("\u00a0", "'", "\u202f", "'", "’", "'")

// Parse reads s if it is a number in this notation.
func (n Notation) Parse(s string) (value float64, ok bool) {
	if n == Strict {
		if value, ok = Plain.Parse(s); !strings.Contains(s, ".") {
			return value, ok
		}
		other, both := Comma.Parse(s)
		return value, ok && (!both || other == value)
	}
	if value, ok = Parse(s); ok && (n != Comma || !strings.Contains(s, ".")) {
		return value, true
	}
	if s == "" || s[len(s)-1]-'0' > 9 || s[0] < utf8.RuneSelf && unicode.IsLetter(rune(s[0])) {
		return 0, false
	}
	if rest, negative := strings.CutPrefix(s, "−"); negative {
		s = "-" + rest
	}
	whole, fraction, hasFraction := strings.Cut(s, string(n.decimalMark()))
	if i := strings.IndexAny(whole, ".,'\u00a0\u202f’"); i >= 0 {
		whole = typographic.Replace(whole)
		separator := whole[i]
		digits := whole[skipSign(whole, 0):]
		if n == Plain && separator == ',' || !inThousands(digits, separator) && (separator != ',' || !inLakhs().MatchString(digits)) {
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
