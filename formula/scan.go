package formula

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

type kind int

const (
	end kind = iota
	number
	word
	quoted
	symbol // any other character, or **
)

type token struct {
	kind   kind
	text   string
	offset int
}

var patterns = [...]*regexp.Regexp{
	number: regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`),
	word:   regexp.MustCompile(`^[\pL_][\pL\pM\p{Nd}_.]*`),
	quoted: regexp.MustCompile("^`[^`]+`"),
	symbol: regexp.MustCompile(`^\*\*`),
}

// scan returns the first token of text at or after offset.
func scan(text string, offset int) token {
	rest := strings.TrimLeftFunc(text[offset:], unicode.IsSpace)
	offset = len(text) - len(rest)
	if rest == "" {
		return token{end, "", offset}
	}
	for kind := number; kind <= symbol; kind++ {
		if match := patterns[kind].FindString(rest); match != "" {
			return token{kind, match, offset}
		}
	}
	_, size := utf8.DecodeRuneInString(rest)
	return token{symbol, rest[:size], offset}
}
