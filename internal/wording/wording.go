// Package wording has what the command and the report do to text alike.
package wording

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Plural returns the form of a noun that follows the number n.
func Plural(n int, noun string) string {
	switch {
	case n == 1:
		return noun
	case strings.HasSuffix(noun, "s"):
		return noun + "es"
	default:
		return noun + "s"
	}
}

// Plain spells out the characters that a terminal would obey, or that would hide or reorder text.
func Plain(text string) string {
	return ReplaceControls(text, func(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") })
}

// ReplaceControls is [Plain] with another spelling.
func ReplaceControls(text string, spell func(control rune) string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			out.WriteString(spell(r))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Capital puts the first letter in upper case.
func Capital(phrase string) string {
	_, first := utf8.DecodeRuneInString(phrase)
	return strings.ToUpper(phrase[:first]) + phrase[first:]
}
