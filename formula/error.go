package formula

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// An Error is a mistake in a formula, and its place.
type Error struct {
	Text   string
	Offset int // in bytes
	Reason string
}

// Error gives the reason, then the text around the mistake with a mark under it.
func (e *Error) Error() string {
	const context = 36 // characters on each side
	before, after := []rune(e.Text[:e.Offset]), []rune(e.Text[e.Offset:])
	if len(before) > context {
		before = append([]rune("..."), before[len(before)-context:]...)
	}
	if len(after) > context {
		after = append(after[:context], []rune("...")...)
	}
	return fmt.Sprintf("character %d of the formula: %s\n  %s\n  %s^", 1+utf8.RuneCountInString(e.Text[:e.Offset]), e.Reason,
		strings.Map(visible, string(before)+string(after)), strings.Repeat(" ", columns(before)))
}

// visible keeps the excerpt on one line, and free of what a terminal would obey.
func visible(r rune) rune {
	switch {
	case unicode.IsSpace(r):
		return ' '
	case !unicode.IsPrint(r):
		return utf8.RuneError
	}
	return r
}

// columns returns the width of text on a terminal.
func columns(text []rune) (total int) {
	for _, r := range text {
		switch kind := width.LookupRune(visible(r)).Kind(); {
		case unicode.Is(unicode.Mn, r):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			total += 2
		default:
			total++
		}
	}
	return total
}
