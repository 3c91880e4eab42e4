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
func LevelKey(text string) string { return string(AppendLevelKey(make([]byte, 0, 64), text)) }

// AppendLevelKey appends what [LevelKey] returns.
func AppendLevelKey(key []byte, text string) []byte { return appendKey(key, text, false) }

// NameKey is LevelKey for the names of columns, where x and X or id and ID are alike too.
func NameKey(text string) string { return string(appendKey(make([]byte, 0, 64), text, true)) }

func appendKey(key []byte, text string, isName bool) []byte {
	text = Normalize(strings.ReplaceAll(strings.TrimSpace(text), "\r\n", "\n"))
	if n := len(text); n > 1 && text[n-1] == '.' && text[n-2] != '.' {
		text = text[:n-1]
	}
	if whole, ok := strings.CutSuffix(text, ".0"); ok && IsDigits(whole[skipSign(whole, 0):]) {
		return append(key, whole...)
	}
	if !strings.ContainsFunc(text, func(r rune) bool { return unicode.ToLower(r) != r }) {
		return append(key, text...)
	}
	for text != "" {
		token := text[:tokenLength(text)]
		if text = text[len(token):]; isName && hasUsualCase(token) || isWord(token) {
			key = appendMapped(key, token, fold)
		} else {
			key = append(key, token...)
		}
	}
	return key
}

// fold goes by the capital, for the two forms of sigma.
func fold(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }

func appendMapped(to []byte, text string, mapping func(rune) rune) []byte {
	for _, r := range text {
		to = utf8.AppendRune(to, mapping(r))
	}
	return to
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
	lower := appendMapped(make([]byte, 0, 64), token, unicode.ToLower)
	switch n := utf8.RuneCountInString(token); {
	case n < 2 || strings.ContainsFunc(token, unicode.IsDigit) || inPairs(lower):
		return false
	case n == 2:
		return hasUsualCase(token) && strings.Contains(shortWords, " "+string(lower)+" ")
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
func inPairs(token []byte) bool {
	for len(token) >= 2 && token[0] == token[1] {
		token = token[2:]
	}
	return len(token) == 0
}

// IsDigits reports whether text is digits and nothing else.
func IsDigits(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
}
