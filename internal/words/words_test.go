package words

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
)

func split(text string) (words, pieces []string) {
	new(Splitter).Split(text,
		func(word []byte) { words = append(words, string(word)) }, func(piece []byte) { pieces = append(pieces, string(piece)) })
	return words, pieces
}

func TestWordsPairsAndPieces(t *testing.T) {
	for _, c := range []struct{ text, words, pieces string }{
		{"", "", ""},
		{"?! \u0301", "", ""},
		{"I go, Home!", "i|go|i go|home|go home", " go | hom|home|ome "},
		{"a\r\nb\tc\xffd", "a|b|a b|c|b c|d|c d", ""},
		{"CAFE\u0301", "café", " caf|café|afé "},
		{"ΟΣ ος", "οσ|οσ|οσ οσ", " οσ | οσ "},
		{"co\u00adop", "coop", " coo|coop|oop "},
		{"हिंदी", "हिंदी", " हिं|हिंद|िंदी|ंदी "},
		{"最高。ルー", "最|高|最高|ル|高ル|ー|ルー", ""},
		{"新5G網", "新|5g|新 5g|網|5g 網", " 5g "},
		{"ดีมาก", "ดี|ม|ดีม|า|มา|ก|าก", ""},
	} {
		if words, pieces := split(c.text); strings.Join(words, "|") != c.words || strings.Join(pieces, "|") != c.pieces {
			t.Errorf("%q has the words %q and the pieces %q", c.text, words, pieces)
		}
	}
}

func TestAnyTextSplitsAlikeInBothFormsAndWithinTheBound(t *testing.T) {
	rng, letters := rand.New(rand.NewPCG(1, 1)), []rune("ab İß7 .\u0301\u0344\u0958\ufb2c\U0001d160\u200d\u200b한が語ก\u0e35")
	for range 5000 {
		runes := make([]rune, rng.IntN(8))
		for i := range runes {
			runes[i] = letters[rng.IntN(len(letters))]
		}
		text := string(runes)
		words, pieces := split(text)
		if len(words)+len(pieces) > len(text)+1 {
			t.Fatalf("%q has too many: %q and %q", text, words, pieces)
		}
		if others, _ := split(norm.NFD.String(text)); !slices.Equal(words, others) {
			t.Fatalf("%q has %q, and decomposed %q", text, words, others)
		}
	}
}
