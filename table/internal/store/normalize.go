package store

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

// Normalize removes the differences that cannot be seen: composed against combining
// accents, full-width letters, no-break spaces and marks of no width.
func Normalize(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return text
	}
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Zs, r):
			return ' '
		case r == '\u200b' || r == '\ufeff' || r == '\u200e' || r == '\u200f':
			return -1
		}
		return r
	}, norm.NFC.String(width.Fold.String(text))))
}

// LevelKey is equal for spellings of one label or level: yes, Yes. and YES, or 1 and 1.0.
// Codes keep their differences: AA and Aa, mW and MW, 250.1 and 250.10.
func LevelKey(text string) string { return key(text, isWord) }

// NameKey is LevelKey for the names of columns, where x and X or id and ID are alike too.
func NameKey(text string) string {
	return key(text, func(token string) bool { return hasUsualCase(token) || isWord(token) })
}

func key(text string, ignoresCase func(token string) bool) string {
	text = Normalize(strings.ReplaceAll(strings.TrimSpace(text), "\r\n", "\n"))
	if n := len(text); n > 1 && text[n-1] == '.' && text[n-2] != '.' {
		text = text[:n-1]
	}
	if whole, ok := strings.CutSuffix(text, ".0"); ok && IsDigits(whole[skipSign(whole, 0):]) {
		return whole
	}
	if strings.ToLower(text) == text {
		return text
	}
	var folded strings.Builder
	for text != "" {
		token := text[:tokenLength(text)]
		if text = text[len(token):]; ignoresCase(token) {
			token = strings.ToLower(strings.ToUpper(token)) // upper first, for the two forms of sigma
		}
		folded.WriteString(token)
	}
	return folded.String()
}

// tokenLength measures the letters and digits that text starts with, or else its first character.
func tokenLength(text string) int {
	rest := strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	_, first := utf8.DecodeRuneInString(text)
	return max(len(text)-len(rest), first)
}

// isWord tells words, whose letter case means nothing, from codes.
func isWord(token string) bool {
	const shortWords = " an at by de do el go in is it ja la le no of ok on or si sí st to up да "
	lower := strings.ToLower(token)
	switch n := utf8.RuneCountInString(token); {
	case n < 2 || strings.ContainsFunc(token, unicode.IsDigit) || inPairs(lower):
		return false
	case n == 2:
		return hasUsualCase(token) && strings.Contains(shortWords, " "+lower+" ")
	default:
		return n > 4 || hasUsualCase(token) // McDonald, but not mPa or MBps
	}
}

// hasUsualCase reports whether a token is like word, Word or WORD.
func hasUsualCase(token string) bool {
	_, first := utf8.DecodeRuneInString(token)
	return !strings.ContainsFunc(token[first:], unicode.IsUpper) || !strings.ContainsFunc(token, unicode.IsLower)
}

// inPairs reports whether every letter is doubled, as in the genotype aabb.
func inPairs(token string) bool {
	for len(token) >= 2 && token[0] == token[1] {
		token = token[2:]
	}
	return token == ""
}

// IsDigits reports whether text is digits and nothing else.
func IsDigits(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
}
