// Package words splits text in any script into words, pairs of words and pieces of words.
//
// Saved models and exported code depend on exactly these rules.
package words

import (
	"iter"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A Splitter keeps its memory from one text to the next. The zero value is ready for use.
type Splitter struct{ plain []byte }

// Split calls word with each word of a text and each two that follow one another, and calls piece with every four
// characters in a row of a word that has a space at each end. There are at most len(text) + 1 calls.
// Their bytes last until the next text is split.
//
// A word is a run of letters and digits, with their marks, composed and in lower case. In a script without spaces each
// character is a word, and has no pieces.
func (s *Splitter) Split(written string, word, piece func([]byte)) {
	s.plain = appendPlain(s.plain[:0], written)
	text := s.plain
	previous, start, alone := 0, 0, false // 0 is no place, since the text begins with a space
	for at, r := range runes(text) {
		if start > 0 && (r == ' ' || alone && !unicode.IsMark(r)) {
			word(text[start:at])
			if previous > 0 {
				word(text[previous:at])
			}
			if !alone {
				pieces(text[start-1:at+1], piece)
			}
			previous, start = start, 0
		}
		if start == 0 && r != ' ' {
			start, alone = at, Unspaced(r)
		}
	}
}

// appendPlain appends a text's words with a space at each end, and one between any two unless neither has spaces in its script.
func appendPlain(words []byte, text string) []byte {
	const zeroWidthSpace = '\u200b'
	inWord, wasAlone := false, false
	for _, r := range norm.NFC.String(text) {
		switch {
		case unicode.IsLetter(r) || unicode.IsNumber(r):
			alone := Unspaced(r)
			if alone != wasAlone || !alone && !inWord {
				words = append(words, ' ')
			}
			words = utf8.AppendRune(words, unicode.ToLower(unicode.ToUpper(r))) // some capitals have two small forms
			inWord, wasAlone = true, alone
		case r > unicode.MaxASCII && inWord && unicode.IsMark(r):
			words = utf8.AppendRune(words, r)
		case r <= unicode.MaxASCII || r == zeroWidthSpace || !unicode.Is(unicode.Cf, r): // a joiner or soft hyphen ends no word
			inWord = false
		}
	}
	return append(words, ' ')
}

func pieces(padded []byte, piece func([]byte)) {
	var starts [4]int // of the last four characters
	n := 0
	for at := range runes(padded) {
		if n >= len(starts) {
			piece(padded[starts[n%len(starts)]:at])
		}
		starts[n%len(starts)] = at
		n++
	}
	if n >= len(starts) {
		piece(padded[starts[n%len(starts)]:])
	}
}

// runes ranges over bytes as over a string, with no copy.
func runes(text []byte) iter.Seq2[int, rune] {
	return func(yield func(int, rune) bool) {
		for at := 0; at < len(text); {
			r, size := utf8.DecodeRune(text[at:])
			if !yield(at, r) {
				return
			}
			at += size
		}
	}
}

// Unspaced reports whether a character is of a script that puts no spaces between words.
func Unspaced(r rune) bool {
	const firstThai, longVowel = '\u0e00', 'ー' // Unicode gives Japanese's long vowel no script
	return r >= firstThai && (r == longVowel ||
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}
