package store

import (
	"math"
	"strconv"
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
func Format(v float64) string {
	if size := math.Abs(v); size >= 1e21 || size < 1e-15 {
		return strconv.FormatFloat(v, 'g', -1, 64)
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}
